import re

import pytest
from PIL import Image
from support import clean, contents, found, json_lines, replace_in, scan

XML, IDS = "Annotations/0001.xml", "ImageSets/Main/train.txt"
TF = "tf-object-detection"
# A trainer, the cause that it minds, and the edit that breaks a good file.
BREAKS = [
    ("mmdetection", "size-with-point", XML, "<width>320<", "<width>320.0<"),
    ("mmdetection", "field-value-refused", XML, "<difficult>0<", "<difficult>False<"),
    ("mmdetection", "list-syntax", IDS, "0001\n", "0001\n\n"),
    ("mmdetection", "list-syntax", IDS, "0001\n", "0001 \n"),
    ("mmdetection", "list-syntax", IDS, "0001\n", "0001\n# by a script\n"),
    ("torchvision", "list-syntax", IDS, "0001\n", "JPEGImages/0001.jpg\n"),
    ("detectron2", "list-syntax", IDS, "0001\n", "0001 1\n"),
    ("paddledet", "field-value-refused", XML, "<annotation>", "<annotation><id>a7</id>"),
    (TF, "filename-inexact", XML, "0001.jpg<", "0001<"),
    (TF, "filename-inexact", XML, ">0001.jpg<", ">C:\\pictures\\0001.jpg<"),
]


def verdicts(report):
    return {own.trainer: own.verdict for own in report.trainers}


def causes(report):
    return [finding.cause for finding in report.errors]


@pytest.mark.parametrize(("trainer", "cause", "path", "old", "new"), BREAKS)
def test_a_quirk_is_quiet_by_default_and_repaired_for_its_trainer(
    voc, tmp_path, trainer, cause, path, old, new
):
    good = contents(voc)
    replace_in(voc / path, old, new)
    default = scan(voc)
    assert (found(default), verdicts(default)[trainer]) == ([], "stops")
    assert causes(clean(voc, tmp_path / "out", trainer=trainer)) == [cause]
    assert contents(tmp_path / "out") == good


@pytest.mark.parametrize(
    "changes",
    [
        [("<xmin>", "<XMin>"), ("</xmin>", "</XMin>")],
        [("<object>", "<Object>"), ("</object>", "</Object>")],
        [("<annotation>", '<annotation xmlns="urn:boxes">')],
    ],
)
def test_tags_are_spelt_as_loaders_ask_for_them(voc, tmp_path, changes):
    good = contents(voc)
    for old, new in changes:
        replace_in(voc / XML, old, new, -1)
    assert causes(clean(voc, tmp_path / "out", trainer="mmdetection")) == ["tag-spelling"]
    assert contents(tmp_path / "out") == good


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_lxml_reads_the_copy_as_text(voc, tmp_path, encoding):
    from lxml import etree

    text = (voc / XML).read_text().replace("</annotation>", "<by>Zoë</by></annotation>")
    (voc / XML).write_text(f'<?xml version="1.0" encoding="{encoding}"?>\n{text}', encoding)
    assert clean(voc, tmp_path / "out", trainer=TF).quarantined == []
    assert etree.fromstring((tmp_path / "out" / XML).read_text("utf-8")).findtext("by") == "Zoë"


def test_folder_and_filename_are_written_for_the_converter(voc, tmp_path):
    root = voc.rename(tmp_path / "VOC2007")
    lines = (root / XML).read_text().splitlines(keepends=True)
    (root / XML).write_text("".join(n for n in lines if "<folder" not in n and "<filen" not in n))
    clean(root, tmp_path / "out", trainer=TF)
    for name in ("0001", "0002"):
        text = (tmp_path / "out" / "Annotations" / f"{name}.xml").read_text()
        assert "<folder>VOC2007</folder>" in text
        assert f"<filename>{name}.jpg</filename>" in text


def pair_list(voc, odd=None):
    lines = [f"JPEGImages/{n:04d}.jpg Annotations/{n:04d}.xml\n" for n in range(10)]
    lines[1] = odd or lines[1]
    (voc / "train.txt").write_text("".join(lines))
    return (voc / "train.txt").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "JPEGImages\\0001.jpg\tAnnotations\\0001.xml\n",
        "/elsewhere/JPEGImages/0001.jpg /elsewhere/Annotations/0001.xml\n",
        "old-name/JPEGImages/0001.jpg old-name/Annotations/0001.xml\n",
        "JPEGImages/0001.jpg,Annotations/0001.xml\n",
        "JPEGImages/0001.jpg\n",
        "JPEGImages/0001.jpg Annotations/0001.xml\n\n",
        "JPEGImages/0001.jpg Annotations/0001.xml\n#checked\n",
    ],
)
def test_a_list_of_pairs_is_repaired_for_the_trainer_that_reads_it(voc, tmp_path, line):
    good = pair_list(voc)
    pair_list(voc, line)
    assert scan(voc, trainer="mmdetection").errors == []
    assert causes(clean(voc, tmp_path / "out", trainer="paddledet")) == ["list-syntax"]
    assert (tmp_path / "out" / "train.txt").read_text() == good


@pytest.mark.parametrize("prefix", ["./", "voc/", "{root}/"])
def test_pairs_that_open_as_written_are_sound(voc, prefix):
    prefix = prefix.format(root=voc.as_posix())
    pair_list(voc, f"{prefix}JPEGImages/0001.jpg\t {prefix}Annotations/0001.xml\r\n")
    assert scan(voc, trainer="paddledet").errors == []


def test_a_trainer_that_would_skip_every_record_is_said_to_stop(voc):
    (voc / "train.txt").write_text(pair_list(voc).replace("/", "\\", 2))
    assert verdicts(scan(voc))["paddledet"] == "loses-records"
    (voc / "train.txt").write_text(pair_list(voc).replace("/", "\\"))
    assert verdicts(scan(voc))["paddledet"] == "stops"


@pytest.mark.parametrize("extension", [".jpeg", ".JPG"])
def test_an_image_is_renamed_with_all_that_names_it(voc, tmp_path, extension):
    pair_list(voc)
    good = contents(voc)
    (voc / "JPEGImages/0001.jpg").rename(voc / f"JPEGImages/0001{extension}")
    for path in (XML, "train.txt"):
        replace_in(voc / path, "0001.jpg", f"0001{extension}")
    assert scan(voc, trainer="paddledet").errors == []
    assert causes(clean(voc, tmp_path / "out", trainer="torchvision")) == ["extension-not-read"]
    assert contents(tmp_path / "out") == good
    actions = [change["action"] for change in json_lines(tmp_path / "out" / "changes.jsonl")]
    assert actions == ["rename-image", "set-filename", "set-lines"]


def test_a_renamed_image_is_converted_to_the_type_of_its_new_name(voc, tmp_path):
    Image.new("F", (320, 240), 0.5).save(voc / "JPEGImages/0001.tif")
    (voc / "JPEGImages/0001.jpg").unlink()
    replace_in(voc / XML, "0001.jpg", "0001.tif")
    clean(voc, tmp_path / "out", trainer="mmdetection", convert_images=True)
    with Image.open(tmp_path / "out/JPEGImages/0001.jpg") as image:
        assert (image.format, image.getpixel((5, 5))) == ("JPEG", 128)


def test_a_third_column_and_a_comment_of_two_words_do_no_harm(voc, tmp_path):
    good = pair_list(voc, "JPEGImages/0001.jpg Annotations/0001.xml 1\n# by a script\n")
    assert scan(voc, trainer="paddledet").errors == []
    replace_in(voc / "train.txt", "JPEGImages/0001", "JPEGImages\\0001")
    clean(voc, tmp_path / "out", trainer="paddledet")
    assert (tmp_path / "out/train.txt").read_text() == good


def test_a_number_that_int_accepts_is_sound(voc):
    replace_in(voc / XML, "<width>320<", "<width>+320<")
    replace_in(voc / XML, "<difficult>0<", "<difficult>+0<")
    assert scan(voc, trainer="mmdetection").errors == []


def test_an_xml_file_is_renamed_to_the_extension_that_loaders_add(voc, tmp_path):
    pair_list(voc)
    good = contents(voc)
    (voc / XML).rename(voc / "Annotations/0001.XML")
    replace_in(voc / "train.txt", "0001.xml", "0001.XML")
    assert found(scan(voc)) == scan(voc, trainer="paddledet").errors == []
    assert causes(clean(voc, tmp_path / "out", trainer="torchvision")) == ["layout-not-read"]
    assert contents(tmp_path / "out") == good


def test_only_some_loaders_ask_for_the_root_by_name(voc, tmp_path):
    good = contents(voc)
    replace_in(voc / XML, "annotation>", "Annotation>", -1)
    assert found(scan(voc)) == scan(voc, trainer="mmdetection").errors == []
    assert causes(clean(voc, tmp_path / "out", trainer="torchvision")) == ["root-spelling"]
    assert contents(tmp_path / "out") == good


@pytest.mark.parametrize("tag", ["name", "bndbox", "xmin"])
def test_a_field_that_is_there_twice_is_dropped_if_it_says_the_same(voc, tmp_path, tag):
    good = contents(voc)
    field = re.search(rf"<{tag}>.*?</{tag}>", (voc / XML).read_text(), re.DOTALL)[0]
    replace_in(voc / XML, field, field * 2)
    assert found(scan(voc)) == scan(voc, trainer="mmdetection").errors == []
    assert causes(clean(voc, tmp_path / "out", trainer="torchvision")) == ["field-twice"]
    assert contents(tmp_path / "out") == good


def test_a_coordinate_with_two_values_is_quarantined(voc, tmp_path):
    replace_in(voc / XML, "</xmin>", "</xmin><xmin>1</xmin>")
    assert clean(voc, tmp_path / "out", trainer="torchvision").quarantined == [XML]


@pytest.mark.parametrize("name", ["photo.jpg", "photo.jpeg"])
def test_an_image_gets_the_name_of_its_xml_file(voc, tmp_path, name):
    good = contents(voc)
    (voc / "JPEGImages/0001.jpg").rename(voc / "JPEGImages" / name)
    replace_in(voc / XML, "0001.jpg", name)
    own = verdicts(scan(voc))
    assert (own["detectron2"], own[TF]) == ("stops", "loads")
    clean(voc, tmp_path / "out", trainer="detectron2")
    assert contents(tmp_path / "out") == good


def test_an_image_is_never_renamed_over_another(voc, tmp_path):
    Image.new("RGB", (320, 240)).save(voc / "JPEGImages/0001.png")
    replace_in(voc / XML, "0001.jpg", "0001.png")
    report = clean(voc, tmp_path / "out", trainer="detectron2")
    assert report.quarantined == [XML]
    assert "another image has the name" in report.errors[0].message
