import pytest
from generate import coco, mot
from generate.scenes import save, scene
from support import clean, set_boxes


def notices(data, **options):
    return "\n".join(clean(data, data.parent / "out", **options).notices)


@pytest.mark.parametrize(
    ("name", "image", "side_file", "line"),
    [
        ("coco", "train/0001.jpg", "train.txt", "C:\\sets\\train\\{}.jpg"),
        ("coco", "train/0001.jpg", "ids.txt", "{}"),
        ("voc", "JPEGImages/0001.jpg", "train_labels.csv", "{}.jpg,320,240,ball"),
    ],
)
@pytest.mark.parametrize("stem", ["0001", "0002"])
def test_a_file_that_names_a_quarantined_image(make, name, image, side_file, line, stem):
    data = make(name)
    save(data / image, b"no image")
    save(data / side_file, line.format(stem) + "\r\n")
    assert (f"out of date: {side_file}" in notices(data)) == (stem == "0001")


@pytest.mark.parametrize(("sequence", "is_outdated"), [("yard", True), ("lane", False)])
def test_frames_are_told_apart_by_their_sequence(tmp_path, sequence, is_outdated):
    data = tmp_path / "mot"
    for number, name in enumerate(("yard", "lane")):
        mot.write_sequence(data / "train" / name, [scene(2 * number), scene(2 * number + 1)])
    save(data / "train/yard/img1/000001.jpg", b"no image")
    save(data / "mot.train", f"MOT/images/train/{sequence}/img1/000001.jpg\n")
    assert ("out of date: mot.train" in notices(data)) == is_outdated


def test_a_name_that_two_splits_use_counts_only_in_its_own_list(tmp_path):
    scenes = [scene(0), scene(1), scene(2, "val")]
    scenes[2].name, scenes[1].image = "0001", b"no image"
    coco.write(data := tmp_path / "coco", scenes)
    for split in ("train", "val"):
        save(data / f"{split}.txt", "0001.jpg\n")
    assert "out of date: train.txt (it names" in notices(data)


def test_a_table_repeats_repaired_boxes_and_a_list_does_not(voc):
    set_boxes(voc, 1, ("ball", 90, 20, 30, 60))
    save(voc / "boxes.csv", "0001.jpg,ball,90,20,30,60\n")
    save(voc / "seen.lst", "0001.jpg\n")
    assert "out of date: boxes.csv (it names" in notices(voc)


@pytest.mark.parametrize(("ending", "leads_back"), [("/train.record", True), ("-old/a", False)])
def test_a_path_into_the_source(make, ending, leads_back):
    data = make("tfrecord")
    save(data / "pipeline.config", f'input_path: "{data.as_posix()}{ending}"\n')
    assert ("Paths in pipeline.config still lead" in notices(data)) == leads_back


def test_the_index_of_a_rewritten_shard(tmp_path, make):
    data = make("tfrecord")
    (data / "train.record").write_bytes((data / "train.record").read_bytes()[:-9])
    for name in ("train.record.idx", "val.record.idx"):
        save(data / "indexes" / name, "0 100\n")
    assert "1 index file (indexes/train.record.idx) no longer fits" in notices(data)


@pytest.mark.parametrize("extra", ["", "drone\n"])
def test_classes_that_labels_has_replaced(make, tmp_path, extra):
    save(tmp_path / "names.txt", f"ball\ncrate\nkite\n{extra}")
    said = notices(make("yolo"), labels=tmp_path / "names.txt")
    assert ("differ from those in its data.yaml" in said) == bool(extra)
