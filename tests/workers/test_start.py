import os

import pytest
from support import scan

import dsclean


@pytest.mark.everywhere
def test_workers_survive_a_sitecustomize_that_prints(voc, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os; print('Welcome', flush=True); os.write(1, b'\\x80 no end'); print('buffered')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert dsclean.scan(voc, jobs=1) == scan(voc)
