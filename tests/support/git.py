"""Runs git and pre-commit in the working directory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import ROOT

PRE_COMMIT = [sys.executable, "-m", "pre_commit"]


def require_git():
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")


def git(*words, check=True):
    require_git()
    done = subprocess.run(["git", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def commit(*options, check=True):
    git("add", "-A")
    return git("commit", "-m", "change", *options, check=check)


def install_hook(monkeypatch, *stages, hook="dsclean"):
    """Use our own manifest, with the installed dsclean so that nothing is downloaded."""
    pytest.importorskip("pre_commit")
    manifests = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (manifest,) = (own for own in manifests if own["id"] == hook)
    config = {"repos": [{"repo": "local", "hooks": [{**manifest, "language": "system"}]}]}
    Path(".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    types = [f"--hook-type={stage}" for stage in ("pre-commit", *stages)]
    subprocess.run([*PRE_COMMIT, "install", *types], check=True, capture_output=True)
