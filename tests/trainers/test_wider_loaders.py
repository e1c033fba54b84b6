"""What BlazeFace and RetinaFace need of WIDER FACE files, and the repairs."""

import pytest
from generate.scenes import save, scene
from support import clean, contents, replace_in, scan

BLAZEFACE, RETINAFACE = "paddledet-blazeface", "retinaface"
INDEXES = {BLAZEFACE: "wider_face_split/wider_face_train_bbx_gt.txt", RETINAFACE: "train/label.txt"}
IMAGES = {BLAZEFACE: "WIDER_train/images", RETINAFACE: "train/images"}
NO_LANDMARKS = " -1" * 16
ENTRIES = {
    BLAZEFACE: "a/{0}.jpg\n1\n{0}0 20 30 40 0 0 0 0 0 0\n",
    RETINAFACE: "# a/{0}.jpg\n{0}0 20 30 40" + NO_LANDMARKS + "\n",
}


def write(root, trainer):
    save(root / INDEXES[trainer], "".join(map(ENTRIES[trainer].format, (1, 2, 3))))
    for n in (1, 2, 3):
        save(root / IMAGES[trainer] / f"a/{n}.jpg", scene(n + len(trainer)).image)
    return root / INDEXES[trainer]


def verdicts(root, **options):
    return {own.trainer: own.verdict for own in scan(root, **options).trainers}


@pytest.mark.parametrize(("own", "other"), [(BLAZEFACE, RETINAFACE), (RETINAFACE, BLAZEFACE)])
def test_a_trainer_of_another_dialect_gets_no_verdict_but_an_error(tmp_path, own, other):
    write(tmp_path, own)
    assert verdicts(tmp_path) == {own: "loads"}
    assert [f.cause for f in scan(tmp_path, trainer=other).errors] == ["dialect-not-read"]


def test_each_trainer_minds_only_the_file_that_it_reads(tmp_path):
    write(tmp_path, RETINAFACE)
    replace_in(write(tmp_path, BLAZEFACE), "a/", "a\\", -1)
    assert verdicts(tmp_path) == {BLAZEFACE: "stops", RETINAFACE: "loads"}


@pytest.mark.parametrize(
    ("trainer", "old", "new"),
    [
        (BLAZEFACE, "a/1", "\ufeffa/1"),
        (BLAZEFACE, "a/2.jpg", "a/2.jpg "),
        (BLAZEFACE, "a/2.jpg", " a/2.jpg"),
        (BLAZEFACE, "a/", "/home/data/a/"),
        (BLAZEFACE, "20 20 30", " 20 20 30"),
        (BLAZEFACE, "20 20 30", "20 20  30"),
        (BLAZEFACE, "20 20 30 40 ", "20 20 30 40\t"),
        (RETINAFACE, "# a/1", "\ufeff# a/1"),
        (RETINAFACE, "# a/1", "\n# a/1"),
        (RETINAFACE, "# a/2", "\n# a/2"),
        (RETINAFACE, "# a/2", "#a/2"),
        (RETINAFACE, "# a/2", "# a\\2"),
        (RETINAFACE, f"30 20 30 40{NO_LANDMARKS}\n", f"30 20 30 40{NO_LANDMARKS}\n\n"),
        (RETINAFACE, "20 20 30", " 20 20 30"),
        (RETINAFACE, NO_LANDMARKS, ""),
    ],
)
def test_a_spelling_stops_its_trainer_and_is_repaired(tmp_path, trainer, old, new):
    root = tmp_path / "set"
    index = write(root, trainer)
    sound = contents(root)
    replace_in(index, old, new, -1)
    assert (scan(root).errors, verdicts(root)) == ([], {trainer: "stops"})
    assert clean(root, tmp_path / "out", trainer=trainer).errors
    assert contents(tmp_path / "out") == sound


@pytest.mark.parametrize(("old", "new"), [("a/2", "\na/2"), ("0 0 0\n", "0  0 0 \n")])
def test_what_blazeface_reads_is_no_error(tmp_path, old, new):
    replace_in(write(tmp_path, BLAZEFACE), old, new)
    assert scan(tmp_path, trainer=BLAZEFACE).errors == []
    assert verdicts(tmp_path) == {BLAZEFACE: "loads"}


def test_an_extension_is_corrected_in_the_index_and_in_its_list(tmp_path):
    root = tmp_path / "set"
    index = write(root, BLAZEFACE)
    names = root / "wider_face_split/wider_train.txt"
    save(names, "a/1.jpg\na/2.jpg\na/3.jpg\n")
    sound = contents(root)
    image = root / IMAGES[BLAZEFACE] / "a/2.jpg"
    image.rename(image.with_suffix(".Jpg"))
    for path in (index, names):
        replace_in(path, "2.jpg", "2.Jpg")
    clean(root, tmp_path / "out", trainer=BLAZEFACE)
    assert contents(tmp_path / "out") == sound


def test_an_extension_that_only_the_old_loader_refuses_is_a_warning(tmp_path):
    replace_in(write(tmp_path, BLAZEFACE), "2.jpg", "2.JPG")
    image = tmp_path / IMAGES[BLAZEFACE] / "a/2.jpg"
    image.rename(image.with_suffix(".JPG"))
    findings = scan(tmp_path, trainer=BLAZEFACE).findings
    assert [(f.rule, f.severity) for f in findings] == [("name-unsafe", "warning")]


def test_a_crop_that_is_too_large_stops_blazeface(tmp_path):
    save(tmp_path / INDEXES[BLAZEFACE], "a/1.jpg\n1\n0 0 900 900 0 0 0 0 0 0\n")
    assert verdicts(tmp_path, images="none") == {BLAZEFACE: "stops"}
