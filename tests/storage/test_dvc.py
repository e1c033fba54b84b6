"""Absent images that a DVC pipeline produces are not fetched, and not missing."""

import shutil

import pytest
from generate.scenes import save
from support import rules_of, scan


def lock(path, files=12, kind="outs"):
    return f"stages:\n  get:\n    {kind}:\n    - path: {path}\n      nfiles: {files}\n"


@pytest.mark.parametrize(
    "files",
    [
        {"voc/dvc.lock": lock("JPEGImages")},
        {"voc/dvc.lock": "get:\n  outs:\n  - path: ./JPEGImages/\n"},
        {"voc/dvc.yaml": "stages:\n  get:\n    outs: [JPEGImages]\n"},
        {"voc/dvc.yaml": "stages:\n  get:\n    outs:\n    - JPEGImages: {persist: true}\n"},
        {"dvc.lock": lock("voc/JPEGImages")},
        {"dvc.lock": lock("voc", 99)},
        {"dvc.lock": lock("JPEGImages"), "dvc.yaml": "stages:\n  get:\n    wdir: voc\n"},
    ],
)
def test_outputs_are_not_fetched(voc, tmp_path, files):
    shutil.rmtree(voc / "JPEGImages")
    for name, text in files.items():
        save(tmp_path / name, text)
    assert set(rules_of(scan(voc))) == {"image-not-fetched"}


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (lock("JPEGImages"), "image-not-fetched"),
        (lock("JPEGImages/0001.jpg"), "image-not-fetched"),
        (lock("JPEGImages", 11), "image-missing"),
        (lock("JPEGImages", kind="deps"), "image-missing"),
        (lock("JPEG"), "image-missing"),
        ("stages: [", "image-missing"),
        ("stages: {get: {do: 3}}", "image-missing"),
        ("stages: {get: {outs: [[], {}, 3]}}", "image-missing"),
    ],
)
def test_one_absent_image(voc, text, rule):
    (voc / "JPEGImages/0001.jpg").unlink()
    save(voc / "dvc.lock", text)
    assert rules_of(scan(voc)) == [rule]
