"""What users install."""

import os
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, SAMPLES, contents


def test_the_wheel_is_whole_and_runs_outside_the_checkout(tmp_path):
    pytest.importorskip("build")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    source = {path for path in contents(ROOT / "src/dsclean") if "__pycache__" not in path}
    assert set(contents(tmp_path / "site/dsclean")) == source >= {"py.typed"}
    script = "import dsclean, sys; print(dsclean.__file__, len(dsclean.scan(sys.argv[1]).errors))"
    done = subprocess.run(
        [sys.executable, "-c", script, SAMPLES / "voc"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == f"{tmp_path / 'site/dsclean/__init__.py'} 9"


def test_the_samples_stay_small_enough_for_hook_users_to_clone():
    sizes = [len(data) for path, data in contents(SAMPLES).items() if "__pycache__" not in path]
    assert sum(sizes) < 2_000_000
