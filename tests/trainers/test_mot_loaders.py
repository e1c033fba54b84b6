"""What TrackEval and FairMOT need of MOTChallenge files, and the repairs."""

import shutil

import pytest
from generate.mot import write_sequence
from generate.scenes import save, scene
from support import clean, contents, json_lines, replace_in, scan

from dsclean.formats.shared import sequences

GT, INFO, SEQMAP = "train/a/gt/gt.txt", "train/a/seqinfo.ini", "seqmaps/train.txt"
ROWS = "".join(
    f"{frame},{track},{track}0,5,20,30,1,1,1\n" for track in (1, 2) for frame in (1, 2, 3)
)
LAST = "3,2,20,5,20,30,1,1,1\n"
BOTH = ["trackeval", "fairmot"]


@pytest.fixture
def root(tmp_path):
    for name, seed in (("a", 0), ("b", 3)):
        write_sequence(tmp_path / "set/train" / name, [scene(seed + n) for n in range(3)])
        save(tmp_path / "set/train" / name / "gt/gt.txt", ROWS)
    save(tmp_path / "set" / SEQMAP, "name\na\nb\n")
    return tmp_path / "set"


def verdicts(root):
    return {own.trainer: own.verdict for own in scan(root).trainers}


def stopped_by(root):
    """The trainers that stop, after checking that the summary and --trainer agree."""
    found = [name for name in BOTH if verdicts(root)[name] == "stops"]
    assert found == [name for name in BOTH if scan(root, trainer=name).errors]
    return found


def cleaned(root, trainer):
    out = root.parent / trainer
    clean(root, out, trainer=trainer)
    assert scan(out, trainer=trainer).errors == []
    return contents(out)


def test_a_sound_set_loads(root):
    assert verdicts(root) == dict.fromkeys(BOTH, "loads")
    assert [scan(root, trainer=name).findings for name in BOTH] == [[], []]


@pytest.mark.parametrize(
    ("path", "old", "new", "stopped"),
    [
        (GT, ROWS, "\n" + ROWS + "\n", ["trackeval"]),
        (GT, ROWS, ROWS + " \n", BOTH),
        (GT, ROWS, "\ufeff" + ROWS, BOTH),
        (GT, LAST, "\ufeff" + LAST, BOTH),
        (GT, ",", " ", ["fairmot"]),
        (GT, ",", ";", ["fairmot"]),
        (GT, "\n", ",\n", ["fairmot"]),
        (GT, ",", "\t\t", BOTH),
        (GT, LAST, LAST.replace(",", " "), BOTH),
        (GT, LAST, LAST.replace(",", ";"), BOTH),
        (INFO, "[Sequence]", "\ufeff[Sequence]", ["trackeval"]),
        (INFO, "[Sequence]\n", "", ["trackeval"]),
        (INFO, "seqLength=3\n", "", ["trackeval"]),
        (INFO, "name=a\n", "name=a\nname=a\n", ["trackeval"]),
        (INFO, "imWidth=", "imWidth = ", ["fairmot"]),
        (INFO, "imWidth=320\nimHeight=240\n", "", ["fairmot"]),
        (SEQMAP, "b\n", "b\n\n", ["trackeval"]),
        (SEQMAP, "b\n", "b \n", ["trackeval"]),
    ],
)
def test_a_spelling_stops_only_its_trainers_and_is_repaired(root, path, old, new, stopped):
    sound = contents(root)
    replace_in(root / path, old, new, -1)
    assert stopped_by(root) == stopped
    assert [cleaned(root, trainer) for trainer in stopped] == [sound] * len(stopped)


def test_quirks_get_no_finding_by_default(root):
    save(root / GT, "\n" + ROWS.replace(",1,1\n", "\n").replace(",", " "))
    (root / INFO).unlink()
    assert (scan(root).findings, stopped_by(root)) == ([], BOTH)


@pytest.mark.parametrize("trainer", BOTH)
def test_an_absent_seqinfo_is_written_from_the_frames(root, trainer):
    (root / INFO).unlink()
    expected = b"[Sequence]\nname=a\nseqLength=3\nimWidth=320\nimHeight=240\nimExt=.jpg\n"
    assert cleaned(root, trainer)[INFO] == expected
    changes = json_lines(root.parent / trainer / "changes.jsonl")
    assert [change["action"] for change in changes] == ["write-seqinfo"]


@pytest.mark.parametrize("doubt", ["later row", "two values"])
def test_a_seqinfo_in_doubt_is_not_repaired(root, doubt):
    if doubt == "later row":
        replace_in(root / INFO, "seqLength=3\n", "")
        save(root / GT, ROWS + "4,2,20,5,20,30,1,1,1\n")
    else:
        replace_in(root / INFO, "frameRate=30\n", "frameRate=30\nframeRate=25\n")
    errors = scan(root, trainer="trackeval").errors
    assert [f.remedy == "repair" for f in errors if f.path == INFO] == [False]


@pytest.mark.parametrize(
    ("end", "trainer", "becomes"),
    [
        ("", "trackeval", ",1,1"),
        (",1", "trackeval", ",1,1"),
        (",1,-1,0.5", "trackeval", ",1,1,0.5"),
        (",1,-1,-1,-1", "trackeval", ",1,1,-1,-1"),
        (",1", "fairmot", ",1,1,-1"),
        (",1,1", "fairmot", ",1,1,-1"),
    ],
)
def test_columns_are_added_if_the_dataset_has_one_class(root, end, trainer, becomes):
    replace_in(root / GT, ",1,1,1\n", f"{end}\n", -1)
    assert cleaned(root, trainer)[GT].decode() == ROWS.replace(",1,1,1\n", f"{becomes}\n")


@pytest.mark.parametrize("doubt", ["other class", "flag"])
def test_a_class_is_never_guessed(root, doubt):
    replace_in(root / GT, ",1,1,1\n", ",1\n", -1)
    if doubt == "flag":
        replace_in(root / GT, ",1\n", ",0\n")
    else:
        replace_in(root / "train/b/gt/gt.txt", LAST, "3,2,20,5,20,30,1,3,1\n")
    assert GT not in cleaned(root, "trackeval")


def test_mot15_needs_no_class_and_trackeval_needs_no_frames(root):
    for name in "ab":
        replace_in(root / f"train/{name}/gt/gt.txt", ",1,1\n", ",-1,-1,-1\n", -1)
        shutil.rmtree(root / f"train/{name}/img1")
    assert scan(root, trainer="trackeval").findings == []
    assert cleaned(root, "trackeval") == contents(root)


@pytest.mark.parametrize(
    "row", ["3,2,20,5,20,30,1,-1,1", "3,2,20,5,20,30,0,14,1", "3,-5,20,5,20,30,1,1,1"]
)
def test_a_refused_value_costs_only_its_frame(root, row):
    replace_in(root / GT, LAST, row + "\n")
    assert [(f.record, f.line) for f in scan(root, trainer="trackeval").errors] == [("a/3", 6)]
    masked = ROWS.replace(LAST, "").replace("3,1,10,5,20,30,1", "3,1,10,5,20,30,0")
    assert cleaned(root, "trackeval")[GT].decode() == masked


@pytest.mark.parametrize("end", ["0.9,1,1", "1,3,1"])
def test_a_box_that_trackeval_leaves_out_is_a_warning(root, end):
    replace_in(root / GT, LAST, f"3,2,20,5,20,30,{end}\n")
    assert [f.severity for f in scan(root, trainer="trackeval").findings] == ["warning"]
    assert verdicts(root)["trackeval"] == "loses-boxes"


@pytest.mark.parametrize(("row", "verdict"), [("3,2,", "misreads"), ("3,1,", "stops")])
def test_a_track_of_minus_one_is_taken_for_the_highest(root, row, verdict):
    replace_in(root / GT, row, "3,-1,")
    assert verdicts(root)["trackeval"] == verdict


def test_a_refused_value_is_found_late_in_a_long_sequence(root, monkeypatch):
    monkeypatch.setattr(sequences, "_FRAMES_PER_UNIT", 1)
    replace_in(root / GT, LAST, "3,2,20,5,20,30,1,-1,1\n")
    assert [f.record for f in scan(root, trainer="trackeval").errors] == ["a/3"]


def test_fairmot_gets_the_rows_by_track(root):
    save(root / GT, "".join(sorted(ROWS.splitlines(True))))
    assert verdicts(root) == {"trackeval": "loads", "fairmot": "misreads"}
    assert cleaned(root, "fairmot")[GT].decode() == ROWS


def test_a_seqmap_gets_its_heading_even_if_its_first_sequence_goes(root):
    save(root / SEQMAP, "a\nb\n")
    (root / "train/a/img1/000002.jpg").unlink()
    assert cleaned(root, "trackeval")[SEQMAP] == b"name\nb\n"


def test_files_in_other_places(root):
    (root / "train/b/img1").rename(root / "train/b/frames")
    assert stopped_by(root) == ["fairmot"]
    (root / GT).rename(root / "train/a/gt.txt")
    assert stopped_by(root) == BOTH


def test_a_box_may_leave_the_frame_but_not_dwarf_it(root):
    replace_in(root / GT, LAST, "3,2,900,5,20,30,1,1,1\n")
    assert scan(root, trainer="trackeval").findings == []
    replace_in(root / GT, "900,5,20,", "20,5,1e30,")
    assert [own.cause for own in scan(root).warnings] == ["box-huge"]


def test_a_carriage_return_ends_a_line_of_seqinfo(root):
    replace_in(root / INFO, "\nseqLength", "\n\rseqLength")
    assert scan(root, trainer="trackeval").errors == []
