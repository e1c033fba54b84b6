"""The cache saves decodes, and never changes a result."""

import os
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import SAMPLES, contents, rules_of, scan

from dsclean.images import integrity


@pytest.fixture
def decodes(monkeypatch):
    seen, real = [], integrity.verify_jpeg
    monkeypatch.setattr(integrity, "verify_jpeg", lambda data: seen.append(data) or real(data))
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
