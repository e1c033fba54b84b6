import re
from importlib import import_module

import pytest
from generate.scenes import save, scene
from support import clean, found, scan

FOLDERS = {
    "coco": "{}",
    "yolo": "images/{}",
    "wider": "WIDER_{}/images",
    "siamban": "crop511/{}",
}


@pytest.mark.parametrize("name", FOLDERS)
@pytest.mark.parametrize("moved", [["train"], ["val"], ["train", "val"]])
def test_the_advice_for_images_one_folder_down_works(tmp_path, name, moved):
    data = tmp_path / name
    scenes = [scene(n, "train" if n < 12 else "val") for n in range(24)]
    import_module(f"generate.{name}").write(data, scenes)
    if name == "yolo":
        (data / "data.yaml").unlink()
    for split in moved:
        folder = data / FOLDERS[name].format(split)
        folder.rename(tmp_path / "aside")
        folder.mkdir()
        (tmp_path / "aside").rename(folder / (split if name == "siamban" else "unpacked"))
    [error] = scan(data).errors
    assert "move" in error.message
    split, root = re.search(r"(?:--split (\w+) )?--image-root (\S+)", error.message).groups()
    options = {"split": split, "image_root": root.strip("'\"")}
    assert split in moved
    assert scan(data, **options).ok
    assert not clean(data, tmp_path / "out", **options).quarantined


@pytest.mark.parametrize("names", [("train_9", "val_1"), ("train_28", "val")])
@pytest.mark.parametrize("name", ["voc", "yolo"])
def test_numbered_lists_that_are_not_folds_can_leak(make, name, names):
    data = make(name)
    folder, line = data / "ImageSets/Main", "{:04d}\n"
    if name == "yolo":
        folder, line = data, "./images/train/{:04d}.jpg\n"
    for old in [*folder.glob("*.txt"), *folder.glob("*.yaml")]:
        old.unlink()
    save(folder / f"{names[0]}.txt", "".join(map(line.format, [0, 1])))
    save(folder / f"{names[1]}.txt", "".join(map(line.format, [1, 2])))
    assert [rule for rule, _ in found(scan(data))].count("split-leak") == 1
