"""What Ultralytics, YOLOv5 and darknet stop on or lose, and the repairs."""

import pytest
from generate import yolo
from generate.scenes import save, scene
from PIL import Image
from support import clean, json_lines, movable_contents, scan

import dsclean

NAMES = "names: [ball, crate, kite]\n"
TRAIN, VAL = "train: images/train\n", "val: images/val\n"
ROOT = "path: HERE\n"
LABEL = "labels/train/0000.txt"
BOX, POLYGON = "0 0.5 0.5 0.2 0.4", "1 0.1 0.1 0.5 0.1 0.3 0.6"
CORNERS = "0 0.400000 0.300000 0.600000 0.300000 0.600000 0.700000 0.400000 0.700000"


@pytest.fixture
def park(tmp_path):
    folder = (tmp_path / "park").resolve()
    yolo.write(folder, [scene(n, "train" if n < 3 else "val") for n in range(5)])
    write(folder, "data.yaml", ROOT + TRAIN + VAL + NAMES)
    return folder


def write(park, name, text):
    save(park / name, text.replace("HERE", park.as_posix()).encode())


def set_all_rows(park, rows):
    for path in park.glob("labels/*/*.txt"):
        save(path, f"{rows}\n")


def causes(park, trainer=None, severity="error"):
    return sorted(f.cause for f in scan(park, trainer=trainer).findings if f.severity == severity)


def verdicts(park):
    return {verdict.trainer: verdict.verdict for verdict in scan(park).trainers}


def repaired(park, trainer, name):
    """Returns a file of the copy, which must be whole, have no error and stay as it is."""
    once, twice = park.parent / "once", park.parent / "twice"
    report = clean(park, once, trainer=trainer)
    assert report.errors
    assert not report.quarantined
    assert clean(once, twice, trainer=trainer).errors == []
    assert movable_contents(twice) == movable_contents(once)
    return movable_contents(once)[name].decode()


def test_all_three_load_a_sound_set(park):
    assert verdicts(park) == dict.fromkeys(["darknet", "ultralytics", "yolov5"], "loads")


@pytest.mark.parametrize(
    ("trainer", "before", "after"),
    [
        ("ultralytics", f"{TRAIN}valid: images/val\n{NAMES}", TRAIN + VAL + NAMES),
        ("ultralytics", f"Train: images/train\n{VAL}{NAMES}", TRAIN + VAL + NAMES),
        ("ultralytics", f"# park\n{TRAIN}{NAMES}", f"# park\n{VAL}{TRAIN}{NAMES}"),
        ("ultralytics", f"{TRAIN}val:  # later\n{NAMES}", f"{TRAIN}{VAL[:-1]}  # later\n{NAMES}"),
        (
            "ultralytics",
            "{train: images/train, nc: 3}",
            "{val: images/val, train: images/train, nc: 3}",
        ),
        (
            "ultralytics",
            f'train: images\\train\nval: "images\\\\val"\n{NAMES}',
            f'{TRAIN}val: "images/val"\n{NAMES}',
        ),
        ("ultralytics", f"path: .\n{TRAIN}{VAL}{NAMES}", f"path: COPY\n{TRAIN}{VAL}{NAMES}"),
        ("ultralytics", f"path: C:\\me\\\n{TRAIN}{VAL}{NAMES}", f"path: COPY\n{TRAIN}{VAL}{NAMES}"),
        (
            "ultralytics",
            f"train: park/images/train\n{VAL}{NAMES}",
            f"train: COPY/images/train\n{VAL}{NAMES}",
        ),
        ("ultralytics", f"{TRAIN}{VAL}{NAMES}nc:\n", f"{TRAIN}{VAL}{NAMES}nc: 3\n"),
        (None, f"{TRAIN}{VAL}{NAMES}nc: 80 # coco\n", f"{TRAIN}{VAL}{NAMES}nc: 3 # coco\n"),
        (
            "yolov5",
            f"path: .\n{TRAIN}validation: images\\val\n{NAMES}",
            f"path: COPY\n{TRAIN}{VAL}{NAMES}",
        ),
        (
            "yolov5",
            f"{ROOT}{TRAIN}{VAL}nc: 3\n",
            f'names: ["0", "1", "2"]\npath: COPY\n{TRAIN}{VAL}nc: 3\n',
        ),
        (
            "yolov5",
            ROOT + TRAIN + VAL + "names: {'0': a, 1: b, '2': c}",
            "path: COPY\n" + TRAIN + VAL + "names: {0: a, 1: b, 2: c}",
        ),
    ],
)
def test_keys_and_paths_are_repaired(park, trainer, before, after):
    write(park, LABEL, f"2{BOX[1:]}\n")
    write(park, "data.yaml", before)
    assert repaired(park, trainer, "data.yaml") == after


def test_absent_names_come_from_a_names_file(park):
    write(park, "data.yaml", TRAIN + VAL)
    write(park, "classes.txt", "ball\ncrate\nkite\n")
    assert repaired(park, "ultralytics", "data.yaml").startswith('names: ["ball", "crate", "kite"]')


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (TRAIN + VAL, "config-key"),
        (f"{TRAIN}val: images/absent\n{NAMES}", "split-absent"),
        (f"{TRAIN}val: images/empty\n{NAMES}", "config-key"),
        (f"train: images\n{NAMES}", "config-key"),
        (f"{TRAIN}{VAL}{NAMES}channels: 4\n", "config-key"),
        (f"{TRAIN}{VAL}{NAMES}flip_idx: 1\n", "config-key"),
        (f"{TRAIN}{VAL}names: [ball, crate]\nnc: 3\n", "class-count-wrong"),
    ],
)
def test_clean_refuses_where_a_repair_has_no_evidence(park, tmp_path, config, cause):
    (park / "images" / "empty").mkdir()
    write(park, LABEL, f"2{BOX[1:]}\n")
    write(park, "data.yaml", config)
    assert causes(park, "ultralytics") == [cause]
    with pytest.raises(dsclean.CleanRefusedError):
        clean(park, tmp_path / "out", trainer="ultralytics")


@pytest.mark.parametrize(
    "config",
    [
        f"path: ../HOME/park\n{TRAIN}{VAL}",
        f"{TRAIN}validation: images/val\n",
        "train: ../images/train\nval: ../images/val\ntest: ../images/test\n",
    ],
)
def test_what_ultralytics_can_follow_is_no_error(park, config):
    write(park, "data.yaml", config.replace("HOME", park.parent.name) + NAMES)
    assert causes(park, "ultralytics") == []


def test_an_unfinished_config_beside_a_sound_one_is_no_error(park):
    write(park, "old.yaml", f"train: images\n{NAMES}")
    assert causes(park, "ultralytics") == []


def test_a_quirk_gets_a_verdict_and_no_finding(park):
    write(park, "data.yaml", f"{ROOT}{TRAIN}validation: images/val\n{NAMES}")
    assert scan(park).findings == []
    assert verdicts(park) == {"darknet": "loads", "ultralytics": "loads", "yolov5": "stops"}


def test_no_path_key_is_only_a_warning_for_yolov5(park, tmp_path):
    write(park, "data.yaml", TRAIN + VAL + NAMES)
    report = scan(park, trainer="yolov5")
    assert (report.errors, [f.cause for f in report.warnings]) == ([], ["config-path"])
    clean(park, tmp_path / "out", trainer="yolov5", error="config-path")
    assert (tmp_path / "out/data.yaml").read_text().startswith("path: ")


def listing(prefix, end="\n"):
    return "".join(f"{prefix}{number:04d}.jpg{end}" for number in range(3))


@pytest.mark.parametrize(
    "lines",
    [
        listing("images/train/"),
        listing(".\\images\\train\\"),
        listing("/content/park/images/train/"),
        listing("./park/images/train/"),
        listing("images\\train\\", " \n"),
        listing("./images/train/", "\n\ufeff").removesuffix("\ufeff"),
    ],
)
def test_a_list_is_repaired_for_ultralytics(park, lines):
    write(park, "data.yaml", f"train: train.txt\n{VAL}{NAMES}")
    write(park, "train.txt", lines)
    assert repaired(park, "ultralytics", "train.txt") == listing("./images/train/")


def test_a_list_that_loses_every_record_stops_the_trainer(park):
    write(park, "data.yaml", f"{ROOT}train: train.txt\n{VAL}{NAMES}")
    write(park, "train.txt", listing("images/train/"))
    assert verdicts(park) == {"darknet": "loads", "ultralytics": "stops", "yolov5": "stops"}


@pytest.mark.parametrize(
    ("lines", "prefix"),
    [
        ("# all\r\n" + listing("images\\train\\", " \r\n") + "\r\n", ""),
        ("\ufeff" + listing("D:\\park\\images\\train\\", "\r\n"), "COPY/"),
    ],
)
def test_a_list_is_repaired_for_darknet(park, lines, prefix):
    (park / "data.yaml").unlink()
    write(park, "obj.data", "classes = 3\ntrain = train.txt\n")
    write(park, "train.txt", lines)
    assert "darknet-list-syntax" in causes(park, severity="warning")
    assert "no data.yaml" in scan(park, trainer="ultralytics").skipped[0]
    assert repaired(park, "darknet", "train.txt") == listing(f"{prefix}images/train/")


def test_an_image_is_renamed_in_its_list_too(park):
    (park / "images/train/0001.jpg").rename(park / "images/train/0001.jfif")
    write(park, "data.yaml", f"train: train.txt\n{VAL}{NAMES}")
    write(park, "train.txt", listing("./images/train/").replace("1.jpg", "1.jfif"))
    assert repaired(park, "ultralytics", "train.txt") == listing("./images/train/")
    log = json_lines(park.parent / "once" / "changes.jsonl")
    assert [(line["action"], line["rule"]) for line in log] == [
        ("rename-image", "name-unsafe"),
        ("set-path", "name-unsafe"),
    ]


def test_an_image_of_a_refused_type_is_renamed_only_if_it_is_converted(park, tmp_path):
    jpeg = park / "images/train/0001.jpg"
    Image.open(jpeg).save(jpeg.with_suffix(".ppm"))
    jpeg.unlink()
    assert causes(park, "ultralytics", "warning") == ["extension-not-read", "type-not-decodable"]
    clean(park, tmp_path / "out", trainer="ultralytics", convert_images=True)
    assert scan(tmp_path / "out", trainer="ultralytics").findings == []


@pytest.mark.parametrize(
    ("trainer", "others", "before", "after"),
    [
        ("ultralytics", POLYGON, f"{POLYGON}\r\n{BOX}\r\n", f"{POLYGON}\r\n{CORNERS}\r\n"),
        ("ultralytics", POLYGON, BOX, CORNERS),
        (None, POLYGON, "0 .5 .1 1.05 .1 .5 .65", "0 .5 .1 1.000000 .1 1.000000 0.150000 .5 .65"),
        ("yolov5", POLYGON, "0 0 0 1.004 0 0 1", "0 0 0 1 0 1 0.003984 0 1"),
        ("yolov5", BOX, "0 0.5 0.5 1.000001 0.2", "0 0.5 0.5 1.0 0.2"),
        ("yolov5", BOX, f"\ufeff{BOX}\n \n1{BOX[1:]}\n", f"{BOX}\n1{BOX[1:]}\n"),
        ("darknet", BOX, f"0.0{BOX[1:]}\n1.0{BOX[1:]}", f"{BOX}\n1{BOX[1:]}"),
    ],
)
def test_rows_are_repaired(park, trainer, others, before, after):
    set_all_rows(park, others)
    write(park, LABEL, before)
    assert repaired(park, trainer, LABEL) == after


@pytest.mark.parametrize(
    ("each", "seen", "hidden", "new"),
    [
        (3, ".5 .5 2", "-1 -1 0", "0 0 0"),
        (3, ".5 .5 2", "0 0 -1", "0 0 0"),
        (2, ".5 .5", "-1 -1", "-0.001 -0.001"),
    ],
)
def test_a_hidden_keypoint_stays_hidden(park, each, seen, hidden, new):
    write(park, "data.yaml", f"{TRAIN}{VAL}{NAMES}kpt_shape: [2, {each}]\n")
    set_all_rows(park, f"{BOX} {seen} {hidden}")
    assert repaired(park, "ultralytics", LABEL) == f"{BOX} {seen} {new}\n"


@pytest.mark.parametrize(("flips", "errors"), [("[1, 0]", 0), ("[]", 0), ("[0]", 1), ("[2, 1]", 1)])
def test_flip_idx_must_fit_the_keypoints(park, flips, errors):
    write(park, "data.yaml", f"{TRAIN}{VAL}{NAMES}kpt_shape: [2, 2]\nflip_idx: {flips}\n")
    set_all_rows(park, f"{BOX} .5 .5 .5 .6")
    assert causes(park, "ultralytics") == ["config-key"] * errors


def test_an_oriented_box_with_its_centre_outside_is_lost(park):
    write(park, LABEL, "0 .9 .1 1.3 .1 1.3 .5 .9 .5\n")
    assert causes(park, "ultralytics", "warning") == ["row-out-of-range"]


def test_darknet_needs_plain_boxes_and_a_file_for_each_image(park):
    set_all_rows(park, POLYGON)
    assert verdicts(park)["darknet"] == "misreads"
    (park / LABEL).unlink()
    assert causes(park, "darknet") == ["background-without-file"]
    assert causes(park, "ultralytics") == []


def test_folders_must_be_in_lower_case(park):
    for name in ("images", "labels"):
        (park / name).rename(park / name.title())
    write(park, "data.yaml", (TRAIN + VAL).replace("images", "Images") + NAMES)
    (error,) = scan(park, trainer="ultralytics").errors
    assert (error.cause, "in lower case" in error.message) == ("labels-misplaced", True)


def test_one_label_file_beside_its_image(park):
    (park / LABEL).rename(park / "images/train/0000.txt")
    assert causes(park, severity="warning") == ["labels-misplaced"]


def test_a_hidden_image_is_missed(park):
    for path in [*park.glob("*/train/0000.*")]:
        path.rename(path.with_name(f".{path.name}"))
    assert causes(park, "ultralytics", "warning") == ["hidden-name"]
