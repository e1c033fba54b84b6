"""The cache saves decodes, and never changes a result."""

import os
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import SAMPLES, contents, rules_of, run_cli, scan

from dsclean.images import integrity

pytestmark = pytest.mark.everywhere


@pytest.fixture
def decodes(monkeypatch):
    seen, real = [], integrity.verify_jpeg
    monkeypatch.setattr(
        integrity, "verify_jpeg", lambda *given: seen.append(given[0]) or real(*given)
    )
    return seen


def cache_file():
    (file,) = Path(os.environ["DSCLEAN_CACHE_DIR"]).glob("*.sqlite")
    return file


def test_a_rescan_decodes_nothing_unless_told_to(voc, decodes):
    counts = []
    for cache in (True, True, False):
        decodes.clear()
        scan(voc, cache=cache)
        counts.append(len(decodes))
    assert counts == [12, 0, 12]


def test_a_change_that_keeps_size_and_mtime_is_noticed(voc):
    scan(voc)
    image = voc / "JPEGImages/0001.jpg"
    status, data = image.stat(), image.read_bytes()
    image.write_bytes(data[:-1000] + bytes(1000))
    os.utime(image, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert rules_of(scan(voc)) == rules_of(scan(voc)) == ["image-corrupt"]


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_cache(seed):
    expected = scan(SAMPLES / "voc")
    chance, data = random.Random(seed), bytearray(cache_file().read_bytes())
    for _ in range(4**seed // 8):
        data[chance.randrange(len(data))] = chance.randrange(256)
    cache_file().write_bytes(data if seed else data[:5000])
    assert scan(SAMPLES / "voc") == scan(SAMPLES / "voc") == expected


def test_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    expected = scan(SAMPLES / "voc")
    holder = sqlite3.connect(cache_file())
    holder.execute("BEGIN EXCLUSIVE")
    assert scan(SAMPLES / "voc") == expected
    holder.close()
    (tmp_path / "file").touch()
    monkeypatch.setenv("DSCLEAN_CACHE_DIR", str(tmp_path / "file/cache"))
    assert scan(SAMPLES / "voc") == expected


def test_runs_that_share_a_cache():
    with ThreadPoolExecutor(3) as threads:
        reports = list(threads.map(lambda _: scan(SAMPLES / "voc", jobs=1), range(3)))
    assert reports == [scan(SAMPLES / "voc", cache=False)] * 3


def test_no_cache_is_kept_inside_the_dataset(voc, monkeypatch):
    monkeypatch.setenv("DSCLEAN_CACHE_DIR", str(voc / ".cache"))
    before = contents(voc)
    scan(voc)
    assert contents(voc) == before


NO_HOME = """
import os, pwd
for name in "HOME", "XDG_CACHE_HOME", "DSCLEAN_CACHE_DIR":
    os.environ.pop(name, None)
pwd.getpwuid = lambda user: {}[user]  # as for a container's user who is not in /etc/passwd
"""
NO_SQLITE = "import sys; sys.modules['_sqlite3'] = None"


@pytest.mark.parametrize("start", [NO_HOME, NO_SQLITE], ids=["no home", "no sqlite3"])
def test_a_machine_that_cannot_have_a_cache(voc, start, tmp_path, monkeypatch):
    if start is NO_HOME:
        pytest.importorskip("pwd")
    expected, work = run_cli("scan", voc, "--jobs", 1).stdout, tmp_path / "work"
    assert cache_file()  # which a worker will try to open
    work.mkdir()
    (tmp_path / "sitecustomize.py").write_text(start)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    (voc / "JPEGImages/0001.jpg").write_bytes((voc / "JPEGImages/0001.jpg").read_bytes() + b"new")
    done = run_cli("scan", voc, "--jobs", 1, cwd=work)
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, "")
    assert list(work.iterdir()) == []  # not even a folder named "~"


def test_an_upgrade_removes_only_the_old_caches(voc):
    scan(voc)
    own, version = cache_file(), "0" * 16
    own.rename(own.with_name(f"{own.name.rpartition('-')[0]}-{version}.sqlite"))
    kept = {"images-of-mine.sqlite": 90, f"images-11111111-{version}.sqlite": 20}
    gone = {f"images-{version}.sqlite": 0, f"images-22222222-{version}.sqlite": 40}
    for name, days in (kept | gone).items():
        own.with_name(name).touch()
        os.utime(own.with_name(name), (time.time() - days * 24 * 3600,) * 2)
    scan(voc)
    assert set(os.listdir(own.parent)) == {own.name, *kept}


def test_a_cache_that_is_only_read_counts_as_used(voc):
    scan(voc)
    os.utime(cache_file(), (1, 1))
    scan(voc)
    assert cache_file().stat().st_mtime > 1
