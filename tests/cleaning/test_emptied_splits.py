import pytest
from generate.scenes import save, scene
from support import clean

from dsclean.errors import CleanRefusedError


@pytest.mark.parametrize("names", ["gone\n", "gone\nlost\n"])
def test_a_train_list_is_never_emptied(voc, tmp_path, cli, names):
    save(voc / "ImageSets/Main/train.txt", names)
    with pytest.raises(CleanRefusedError, match="train would have nothing left"):
        clean(voc, tmp_path / "out")
    code, output, _ = cli("scan", voc, "--jobs", "0")
    assert code == 1
    assert "clean refuses" in output
    assert "dsclean clean" not in output


def test_backgrounds_alone_are_nothing_to_train_on(make, tmp_path):
    data = make("yolo")
    for image in data.glob("images/train/*"):
        save(image, b"no image")
    save(data / "images/train/sky.jpg", scene(30, objects=0).image)
    with pytest.raises(CleanRefusedError, match="train would have nothing left"):
        clean(data, tmp_path / "out")


def test_one_good_record_is_enough(voc, tmp_path):
    save(voc / "ImageSets/Main/train.txt", "gone\n0001\n")
    clean(voc, tmp_path / "out")
    assert (tmp_path / "out/ImageSets/Main/train.txt").read_text() == "0001\n"
