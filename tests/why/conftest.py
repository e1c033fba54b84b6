import json

import pytest
from support import validate

from dsclean.why.signatures import load_signatures


@pytest.fixture
def why(cli, tmp_path):
    """Explains a log, given as its text or as the name of a signature, and returns the JSON."""
    examples = {signature.name: signature.example for signature in load_signatures()}

    def run(log, dataset, *options):
        (tmp_path / "log").write_text(examples.get(log, log), "utf-8")
        words = ["--output-format", "json", "--jobs", "0", *options]
        code, out, err = cli("why", tmp_path / "log", dataset, *words)
        assert (code, err) == (0, "")
        validate(document := json.loads(out), "why")
        return document

    return run
