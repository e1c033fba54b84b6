import pytest
from generate.scenes import save
from support import clean, scan

from dsclean.errors import CleanRefusedError

CONFLICT = "first\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n"


@pytest.mark.parametrize(
    ("name", "beside", "file"),
    [
        ("yolo", "data.yaml", "classes.txt"),
        ("yolo", "data.yaml", "obj.names"),
        ("yolo", "data.yaml", "data.yaml"),
        ("yolo", "0000.txt", "classes.txt"),
        ("mot", "gt.txt", "gt_val_half.txt"),
        ("mot", "seqinfo.ini", "seqinfo.ini"),
        ("sot", "groundtruth.txt", "meta_info.ini"),
        ("coco", "instances_val.json", "captions_train.json"),
        ("voc", "ImageSets", "train_labels.csv"),
    ],
)
def test_merge_markers_in_a_side_file_are_one_error(make, tmp_path, name, beside, file):
    data = make(name)
    path = min(data.rglob(beside)).with_name(file)
    save(path, (path.read_text() if path.exists() else "") + CONFLICT)
    errors = [(f.cause, f.path) for f in scan(data).errors]
    assert errors == [("merge-conflict", path.relative_to(data).as_posix())]
    with pytest.raises(CleanRefusedError, match="merge"):
        clean(data, tmp_path / "out")


def test_prose_code_and_other_splits_are_left_aside(voc):
    for name in ("README.txt", "convert.py", "train_labels.csv"):
        save(voc / name, CONFLICT)
    save(voc / "log.txt", ">>>>>>> epoch 1\n")
    assert scan(voc, split="val").ok
