import os
from importlib import import_module
from pathlib import Path

import pytest
from generate.scenes import scene
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("DSCLEAN_EXAMPLES", "25")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DSCLEAN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("DSCLEAN_DEBUG", raising=False)


@pytest.fixture(scope="session")
def corpus():
    """Real public datasets, which are not part of the project."""
    if not os.environ.get("DSCLEAN_CORPUS"):
        pytest.skip("DSCLEAN_CORPUS does not point to the real datasets")
    return Path(os.environ["DSCLEAN_CORPUS"])


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives (exit code, stdout, stderr)."""
    from dsclean.cli import main

    def run(*words):
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def stopped():
    """Runs the command line until its nth change to a file; see `support.stops`."""
    if not hasattr(os, "fork"):
        pytest.skip("this system cannot fork")
    from support.stops import stop_server

    with stop_server() as run:
        yield run


@pytest.fixture
def voc(tmp_path):
    """A good VOC set of 320×240 images: 0000 to 0009 in train, 0010 and 0011 in val."""
    from generate import scenes, voc

    voc.write(tmp_path / "voc", [scenes.scene(n, "train" if n < 10 else "val") for n in range(12)])
    return tmp_path / "voc"


@pytest.fixture
def make(tmp_path):
    """Writes a good set of four records in the named format."""

    def write(name):
        scenes = [scene(n, "train" if n < 3 else "val") for n in range(4)]
        import_module(f"generate.{name}").write(tmp_path / name, scenes)
        return tmp_path / name

    return write


@pytest.fixture
def reword(monkeypatch):
    """Call this to give all faults the same misleading words from then on."""
    from dsclean.model.faults import Fault

    def set_attribute(fault, name, value):
        words = "reworded; clean has no xmin at byte 7, which is damaged or missing"
        object.__setattr__(fault, name, words if name in ("message", "does") else value)

    return lambda: monkeypatch.setattr(Fault, "__setattr__", set_attribute, raising=False)
