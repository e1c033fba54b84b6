"""Where tables and their images lie, and which tables are no dataset."""

import pytest
from generate.csv import HEADER, rows
from generate.scenes import save, scene
from support import clean, found, json_lines, scan, tree_of

from dsclean.formats.registry import FORMATS

SCENES = [scene(n, "train" if n < 4 else "test") for n in range(7)]


def workspace(root, table, images, scenes=SCENES):
    for one in scenes:
        save(root / images.format(one.split) / f"{one.name}.jpg", one.image)
    for split in ("train", "test"):
        own = (rows(one) for one in scenes if one.split == split)
        save(root / table.format(split), HEADER + "".join(own))
    return root


@pytest.mark.parametrize(
    ("table", "images"),
    [
        ("data/{}_labels.csv", "images"),
        ("data/{}_labels.csv", "images/{}"),
        ("data/{}_labels.csv", "data/images/{}"),
        ("annotations/{}_labels.csv", "images/{}"),
        ("data/annotations/{}_labels.csv", "data/images/{}"),
        ("images/{}_labels.csv", "images/{}"),
        ("{}.csv", "{}_images"),
        ("{}.csv", "dataset/JPEGImages"),
        ("{}/_annotations.csv", "{}"),
    ],
)
def test_images_are_found_from_the_folder_the_table_and_the_image(tmp_path, table, images):
    root = workspace(tmp_path / "set", table, images)
    report = scan(root)
    assert (report.format, report.records, found(report)) == ("csv", 7, [])
    report = scan(root / table.format("test"))
    assert (report.records, found(report)) == (3, [])
    tree = tree_of(tmp_path)
    assert FORMATS["csv"].locate(tree, f"set/{images.format('test')}/0005.jpg")
    assert tree.walked == []


@pytest.mark.parametrize("images", ["kites", "Training/kites/{}"])
def test_images_in_a_folder_of_any_name_are_found(tmp_path, images):
    report = scan(workspace(tmp_path, "annotations/{}_labels.csv", images))
    assert (report.records, found(report)) == (7, [])


def test_absent_test_images_are_not_taken_from_train(tmp_path):
    scenes = [scene(n, "train" if n < 3 else "test") for n in range(6)]
    for one in scenes[3:]:
        one.name, one.image = f"{int(one.name) - 3:04d}", None
    report = scan(workspace(tmp_path, "data/{}_labels.csv", "images/{}", scenes))
    assert [f.cause for f in report.findings] == ["image-absent"] * 3


@pytest.mark.parametrize("images", ["images", "images/{}"])
def test_a_table_of_the_whole_set_is_counted_once_and_kept_in_step(tmp_path, images):
    scenes = [scene(n, "train" if n < 4 else "test") for n in range(7)]
    scenes[1].boxes.append(("ball", 90, 10, 20, 50))
    scenes[5].image = b""
    root, out = workspace(tmp_path / "set", "data/{}_labels.csv", images, scenes), tmp_path / "out"
    save(root / "data/all_labels.csv", HEADER + "".join(map(rows, reversed(scenes))))
    report = clean(root, out, error=["image-duplicate", "split-leak"])
    assert (report.records, found(report)) == (
        7,
        [("box-inverted", "0001.jpg"), ("image-corrupt", "0005.jpg")],
    )
    whole, train, test = (
        set((out / f"data/{name}_labels.csv").read_text().splitlines())
        for name in ("all", "train", "test")
    )
    assert whole == train | test
    logged = [c for c in json_lines(out / "changes.jsonl") if c["path"] == "data/all_labels.csv"]
    assert [(c["action"], c["line"]) for c in logged] == [
        *(("drop-line", line) for line in (5, 6, 7)),
        ("set-box", 20),
    ]


def test_an_entry_that_differs_in_the_whole_set_is_checked_by_itself(tmp_path):
    root = workspace(tmp_path, "data/{}_labels.csv", "images")
    text = HEADER + "".join(map(rows, SCENES)) + "0002.jpg,320,240,ball,90,10,20,50,\n"
    save(root / "data/all_labels.csv", text)
    assert [(f.rule, f.path) for f in scan(root).findings] == [
        ("box-inverted", "data/all_labels.csv")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no-entries"),
        (HEADER, "no-entries"),
        ("<!DOCTYPE html>", "no-entries"),
        ("filename,xmin,ymin,xmax,ymax\n0004.jpg,1,2,30,40\n", "value-missing"),
        (f"{HEADER}<<<<<<< HEAD\n", "merge-conflict"),
    ],
)
def test_a_damaged_table_beside_a_sound_one_is_an_error(tmp_path, text, cause):
    save(workspace(tmp_path, "data/{}_labels.csv", "images") / "data/test_labels.csv", text)
    report = scan(tmp_path)
    assert [(f.cause, f.path) for f in report.findings] == [(cause, "data/test_labels.csv")]


OTHER_TABLES = {
    "results.csv": "epoch,train/box_loss,metrics/mAP50(B)\n1,1.2,0.3\n",
    "scored.csv": "filename,class,score,xmin,ymin,xmax,ymax\na.jpg,cat,0.9,1,2,30,40\n",
    "predictions.csv": "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,1,2,30,40\n",
    "out.csv": "a.jpg,1,2,30,40,cat,0.93\n",
    "out2.csv": "a.jpg,1,2,30,40,0.93\n",
    "out3.csv": "a.jpg,1,2,30,40,1.0,cat\n",
    "classes.csv": "cat,0\ndog,1\n",
    "train/_classes.csv": "filename, cat, dog, cow, pig, hen\na.jpg, 0, 1, 0, 0, 0\n",
    "train-annotations-bbox.csv": (
        "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax\n0a1,x,/m/01,1,0.1,0.5,0.1,0.5\n"
    ),
    "fractions.csv": "image,label,x1,y1,x2,y2\na.jpg,cat,0.1,0.1,0.5,0.5\n",
    "train.csv": 'image_id,width,height,bbox,source\nb6ab,1024,1024,"[8, 2, 56, 36]",usask\n',
    "x-rays/train.csv": "image_id,class_name,x_min,y_min,x_max,y_max\n50a4,Nodule,6,13,165,183\n",
    "train_labels.csv": "id,label\na.jpg,1\n",
    "colours.csv": "a.jpg,0.2,0.1,0.4,0.7,cat\n",
    "test.csv": "",
}


@pytest.mark.parametrize("path", OTHER_TABLES)
def test_another_table_is_no_dataset(tmp_path, path):
    save(tmp_path / path, OTHER_TABLES[path])
    save((tmp_path / path).with_name("a.jpg"), SCENES[0].image)
    csv = FORMATS["csv"]
    assert (csv.detect(tree_of(tmp_path)), csv.locate(tree_of(tmp_path), path)) == (None, None)
