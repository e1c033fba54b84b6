import json
import os

import pytest
from support import validate
from support.git import git


@pytest.fixture
def repository(tmp_path, tmp_path_factory, monkeypatch):
    settings = tmp_path_factory.mktemp("home") / "gitconfig"
    settings.write_text("[user]\nname = test\nemail = test@example.invalid\n")
    for name in [name for name in os.environ if name.startswith(("GIT", "PRE_COMMIT"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(settings.parent / "pre-commit"))
    monkeypatch.chdir(tmp_path)
    git("init", "-q", "-b", "main")
    return tmp_path


@pytest.fixture
def hook(cli):
    def run(*files):
        code, out, err = cli("hook", "--output-format", "json", *files)
        assert err == ""
        report = json.loads(out)
        validate(report, "report")
        errors = [f for f in report["findings"] if f["severity"] == "error"]
        assert code == bool(errors)
        return report["summary"]["records"], [(f["rule"], f["path"]) for f in errors]

    return run
