"""Shapes in which the work could grow faster than the data. The tests count work, not time."""

from unittest import mock

import pytest
from generate import voc
from generate.scenes import Scene, scene

import dsclean
from dsclean.formats.voc import folders
from dsclean.rules import duplicates


@pytest.mark.parametrize("parent", ["clips", "images"])
def test_a_clip_does_not_look_at_every_other_clip(tmp_path, parent):
    clips = 80
    for number in range(clips):
        one, clip = scene(number, size=(48, 48)), tmp_path / parent / f"clip{number}"
        clip.mkdir(parents=True)
        (clip / f"{one.name}.xml").write_text(voc.xml(one))
        (clip / f"{one.name}.jpg").write_bytes(one.image)
    with mock.patch.object(folders, "sniff", wraps=folders.sniff) as sniff:
        report = dsclean.scan(tmp_path, jobs=0)
    assert (report.records, report.errors) == (clips, [])
    assert sniff.call_count < 10 * clips


@pytest.mark.parametrize(
    ("odd", "labels"), [(None, "the same"), (1, "different"), (11, "different")]
)
def test_a_group_of_copies_is_compared_in_parts(tmp_path, monkeypatch, odd, labels):
    monkeypatch.setattr(duplicates, "_FIRST_COMPARED", 3)
    monkeypatch.setattr(duplicates, "_COMPARED_AT_ONCE", 4)
    first = scene(0)
    boxes = [[("cat", 100 if n == odd else 5, 5, 200 + n, 200)] for n in range(12)]
    voc.write(tmp_path, [Scene(f"{n:02d}", first.size, boxes[n], first.image) for n in range(12)])
    (finding,) = [f for f in dsclean.scan(tmp_path, jobs=0).findings if f.rule == "image-duplicate"]
    assert finding.message.endswith(f"with {labels} labels")
