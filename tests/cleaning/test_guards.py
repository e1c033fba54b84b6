"""clean does not remove most of a class or a split unless it is asked to."""

import pytest
from generate import voc
from generate.scenes import save, scene
from support import scan, words_of

import dsclean

pytestmark = pytest.mark.everywhere


def write(folder, *, members=10, broken=6, as_split=False, fault="image"):
    """Forty ordinary records, and a class or a split of which some records are `broken`."""
    scenes = [scene(n) for n in range(40)]
    for n in range(members):
        one = scene(100 + n, "val" if as_split else "train")
        one.boxes.append(("ball" if as_split else "bird", 5, 5, 30, 30))
        if n < broken and fault == "image":
            one.image = b"not an image"
        elif n < broken:
            one.boxes[-1] = "bird", 5, 5, 5, 5
        scenes.append(one)
    voc.write(folder, scenes)
    return folder


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, 'the class "bird" would lose 6 of its 10 records, mostly to image-corrupt'),
        ({"fault": "box"}, 'the class "bird" would lose 6 of its 10 records, mostly to box-empty'),
        ({"as_split": True}, 'the split "val" would lose 6 of its 10 records'),
    ],
)
def test_losing_most_is_refused_until_the_share_is_raised(tmp_path, options, words):
    source = write(tmp_path / "in", **options)
    with pytest.raises(dsclean.CleanRefusedError, match=words):
        dsclean.clean(source, tmp_path / "out", jobs=0)
    dsclean.clean(source, tmp_path / "out", jobs=0, max_quarantine=0.61)
    assert scan(tmp_path / "out").ok


@pytest.mark.parametrize("options", [{"broken": 5}, {"members": 9, "broken": 9}])
def test_half_of_a_class_or_a_small_class_is_not_guarded(tmp_path, options):
    report = dsclean.clean(write(tmp_path / "in", **options), tmp_path / "out", jobs=0)
    assert len(report.quarantined) == options["broken"]


def test_the_suggested_command_says_when_it_lifts_a_guard(tmp_path, cli):
    *_, why, line = cli("scan", write(tmp_path / "in"), "--jobs", 0)[1].splitlines()
    assert why.startswith('clean refuses, because the class "bird"')
    assert "lift this guard" in line
    words = words_of(line.partition(": dsclean ")[2])
    assert (words[words.index("--max-quarantine") + 1], cli(*words)[0]) == ("0.61", 0)


@pytest.mark.parametrize(("share", "broken", "lifts"), [(0.9, 6, False), (0.01, 1, True)])
def test_the_suggested_command_uses_the_configured_share(tmp_path, cli, share, broken, lifts):
    source = write(tmp_path / "in", broken=broken)
    save(source / "dsclean.toml", f"max-quarantine = {share}\n")
    out = cli("scan", source, "--jobs", 0)[1]
    assert ("--max-quarantine" in out, "lift this guard" in out) == (lifts, lifts)
