"""What the picture report holds. test_html_browser.py checks what a browser makes of it."""

import io
import os
import random

import lxml.html
import pytest
from generate import voc
from generate.scenes import Scene, encode, scene, truncated, with_header_size, with_orientation
from PIL import Image, ImageFile
from support import SAMPLES, clean, scan, writable_copy
from support.pages import Page

from dsclean.formats.registry import FORMATS
from dsclean.images import thumbnail as thumbnails
from dsclean.model.causes import Cause
from dsclean.model.images import ImageFacts
from dsclean.model.settings import Settings
from dsclean.output.commands import Run
from dsclean.output.html import contents, render_page
from dsclean.scanning.datasets import scan_datasets
from dsclean.storage.local import LocalStore
from dsclean.text.wording import percent


@pytest.fixture
def sample(page_of):
    return page_of(SAMPLES / "voc")


def marked(panel):
    return [box for box in panel["boxes"] if box[5]]


def with_boxes(seed, *boxes):
    one = scene(seed)
    one.boxes = list(boxes)
    return one


def test_the_top_gives_the_verdict_and_the_fate_of_every_record(sample):
    assert sample.text("//h1") == ["✕Not ready for training: 9 errors"]
    assert sample.text("//dt") == ["kept unchanged", "repaired", "quarantined"]
    assert sample.text("//dd/b") == ["15", "4", "5"]
    assert sorted(sample.text("//*[@id='rules']//a")) == sorted(rule for rule, _ in voc.PLANTED)


def test_clean_says_what_it_did(tmp_path):
    clean(SAMPLES / "voc", tmp_path / "out", html=tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_bytes())
    assert page.text("//h1") == ["✓Cleaned: 19 of 24 records kept"]


@pytest.mark.parametrize(
    ("images", "headline"),
    [("full", "Ready for training"), ("none", "No errors in what was checked")],
)
def test_good_data_gets_no_findings_and_no_command(page_of, tmp_path, images, headline):
    labels = tmp_path / "classes.txt"
    labels.write_text("ball\ncrate\nkite\n")
    page = page_of([scene(1), scene(2)], images=images, labels=labels)
    assert (page.text("//h1/span[2]"), page.commands()) == ([headline], [])


def test_a_clean_that_would_be_refused_is_said(page_of):
    page = page_of([with_boxes(1, ("ball", 400, 10, 450, 50))])
    assert "Cleaning would be refused: every record" in page.text("//*[@id='verdict']")[0]


@pytest.mark.parametrize("name", list(FORMATS))
def test_each_format_lists_its_findings_and_shows_images(page_of, name):
    page = page_of(SAMPLES / name)
    findings = scan(SAMPLES / name).findings
    assert [row["problem"] + row["rest"] for row in page.findings] == [f.message for f in findings]
    assert page.pictures["images"]


def test_a_repair_is_shown_before_and_after(sample):
    assert [marked(panel) for panel in sample.panels("box-overhang")] == [
        [[228, 51, 352, 106, "kite", "guilty"]],
        [[228, 51, 320, 106, "kite", "repaired"]],
    ]
    assert [len(panel["boxes"]) for panel in sample.panels("box-empty")] == [4, 3]


def test_a_leak_is_shown_side_by_side(sample):
    assert [(sample.name(p["member"]), len(p["boxes"])) for p in sample.panels("split-leak")] == [
        ("Annotations/0011.xml", 3),
        ("Annotations/0020.xml", 3),
    ]


def test_a_rotated_image_is_shown_in_both_frames(sample):
    shown = [(p["frame"], sample.image(p).size) for p in sample.panels("image-rotated")]
    assert shown == [([320, 240], (320, 240)), ([240, 320], (240, 320))]


def test_boxes_made_on_the_turned_image_are_drawn_on_it(page_of):
    one = with_boxes(1, ("ball", 10, 250, 50, 300), ("ball", 5, 5, 5, 5))
    one.image, one.size = with_orientation(one.image, 6), (240, 320)
    page = page_of([one])
    assert [page.image(panel).size for panel in page.panels("box-empty")] == [(240, 320)] * 2


def test_a_truncated_image_is_shown_as_far_as_it_decodes(sample):
    image = sample.image(sample.panels("image-corrupt")[0])
    red, _, blue = image.getpixel((300, 5))
    assert (blue - red > 30, image.getpixel((300, 235))) == (True, (128, 128, 128))
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize(
    ("image", "rule", "placeholder"),
    [
        (None, "image-missing", "Image missing"),
        (b"", "image-corrupt", "Empty file"),
        (b"<html>404</html>", "image-corrupt", "Not a readable image"),
        (b"version https://git-lfs.github.com/spec/v1", "image-not-fetched", "Image not fetched"),
        (with_header_size(scene(1).image, 47081, 47081), "image-too-large", "Too large to decode"),
    ],
    ids=["missing", "empty", "web-page", "lfs", "huge"],
)
def test_an_unusable_image_leaves_its_boxes_on_a_placeholder(page_of, image, rule, placeholder):
    one = scene(1)
    one.image = image
    [panel] = page_of([one, scene(2), scene(3)]).panels(rule)
    assert (panel["image"], panel["placeholder"], len(panel["boxes"])) == (None, placeholder, 3)


def test_the_pixel_limit_holds_with_its_rule_turned_off(page_of, monkeypatch):
    monkeypatch.delattr(thumbnails, "_decode_what_is_there")
    rules = {"image-too-large": {"severity": "off", "max-pixels": 1000}}
    page = page_of([with_boxes(1, ("ball", 400, 10, 450, 50))], rules=rules)
    assert page.panels("box-outside")[0]["placeholder"] == "Too large to decode"


def test_an_image_that_crashed_the_decoder_is_not_decoded_again(tmp_path, monkeypatch):
    voc.write(tmp_path, [scene(1)])
    monkeypatch.setattr("dsclean.images.probe.Prober._examine", crashed)
    monkeypatch.delattr(thumbnails, "_decode_what_is_there")
    with scan_datasets(str(tmp_path), Settings(jobs=0)) as result:
        page = Page(render_page(result, Run(str(tmp_path))))
    assert page.panels("decoder-crash")[0]["placeholder"] == "Crashes the decoder"


def crashed(*_):
    return ImageFacts(Cause.DECODER_CRASH, "killed the decoder")


def test_no_image_is_read_under_images_none(page_of, monkeypatch):
    touched = []
    for name in ("read", "head"):
        original = getattr(LocalStore, name)
        monkeypatch.setattr(
            LocalStore, name, lambda s, path, n, f=original: touched.append(path) or f(s, path, n)
        )
    page = page_of(SAMPLES / "voc", images="none")
    [panel] = page.panels("box-outside")
    assert (panel["frame"], len(panel["boxes"]), page.pictures["images"]) == ([320, 240], 3, [])
    assert {path.rpartition(".")[2] for path in touched} & {"xml", "jpg"} == {"xml"}


def test_boxes_that_are_no_numbers_or_absurd_leave_valid_data(page_of):
    page = page_of([with_boxes(1, ("a", "nan", 1, 5, 5), ("b", 1e300, 1, 1e301, 5)), scene(2)])
    [panel] = page.panels("box-outside")
    assert panel["boxes"] == [[1e12, 1, 1e12, 5, "b", "guilty"]]
    assert panel["caption"].startswith(
        "1 box cannot be drawn, as a value is not a number (xmin=nan"
    )


def test_a_crop_is_shown_without_its_source_frame_box(page_of):
    panels = [p for own in page_of(SAMPLES / "siamban").pictures["panels"].values() for p in own]
    assert {len(panel["boxes"]) for panel in panels} == {0}
    assert all("the box is not drawn" in panel["caption"] for panel in panels)


def test_a_biased_quarantine_is_flagged(page_of):
    scenes = [with_boxes(seed, ("ball", 10, 10, 50, 50)) for seed in range(6)]
    scenes += [with_boxes(seed, ("kite", 10, 10, 50, 50)) for seed in range(6, 10)]
    for one in scenes[7:]:
        one.image = truncated(one.image)
    page = page_of(scenes)
    assert page.chart("Classes before and after cleaning") == [
        ["All classes", "10", "7", "30%"],
        ["kite ▲ hit hard", "4", "1", "75%"],
        ["ball", "6", "6", "–"],
    ]
    assert page.chart("Classes by split") == [
        ["Records", "10"],
        ["Records after cleaning", "7"],
        ["kite", "4"],
        ["ball", "6"],
    ]


def test_charts_split_at_the_users_thresholds(page_of):
    sides = [
        with_boxes(side, *[("ball", n, 9, n + side, 99) for n in range(side)]) for side in (2, 3, 4)
    ]
    rules = {"box-tiny": {"min-side": 3}, "too-many-boxes": {"max-boxes": 3}}
    page = page_of(sides, rules=rules)
    assert page.chart("Box sizes") == [
        ["under 2", "0"],
        ["2–3", "2"],
        ["↑ under 3: box-tiny"],
        ["3–5", "7"],
    ]
    assert page.chart("Boxes per image") == [
        ["2", "1"],
        ["3", "1"],
        ["↓ over 3: too-many-boxes"],
        ["4–5", "1"],
        ["over 5", "0"],
    ]


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [percent(part, 100_000) for part in (0, 1, 12_345, 99_999, 100_000)]
    assert shares == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]


def test_the_page_is_the_same_wherever_and_however_it_is_made(page_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample = page_of(SAMPLES / "voc")
    elsewhere = writable_copy(SAMPLES / "voc", tmp_path / "voc")
    monkeypatch.chdir(elsewhere / "Annotations")
    assert page_of(elsewhere, jobs=2).data == sample.data


def test_absolute_paths_are_cut(page_of, tmp_path):
    voc.write(tmp_path / "set", [scene(seed) for seed in range(3)])
    os.rename(tmp_path / "set" / "JPEGImages", tmp_path / "photos")
    (tmp_path / "photos" / "0001.jpg").unlink()
    page = page_of(tmp_path / "set", image_root=tmp_path / "photos")
    assert page.findings[0]["problem"].startswith("…/photos/0001.jpg does not exist")
    assert tmp_path.name not in page.data.decode() + str(page.tables)


def test_pictures_leave_room_in_15_mb_for_the_longest_list(page_of):
    noise = (random.Random(seed).randbytes(480 * 480) for seed in range(70))
    images = (encode(Image.frombytes("L", (480, 480), pixels)) for pixels in noise)
    boxes = [("ball", 1, 1, 9, 9)]
    page = page_of([Scene(f"{n:04d}", (0, 0), boxes, image) for n, image in enumerate(images)])
    assert len(page.pictures["images"]) < 70
    assert len(page.data) + contents.LIST_BYTES < 15_000_000


def test_what_does_not_fit_is_left_out_fairly_and_said(page_of, monkeypatch):
    monkeypatch.setattr(contents, "PICTURE_BYTES", 40_000)
    monkeypatch.setattr(contents, "_LIST_BYTES_UNPACKED", 9000)
    scenes = [scene(seed) for seed in range(40)]
    for one in scenes:
        one.boxes.append(("ball", 5, 5, 5, 5))
    scenes[-1].size = 0, 0
    page = page_of(scenes)
    listed, pictured = len(page.findings), len(page.pictures["panels"])
    assert 1 < pictured < listed < 41
    assert len(page.panels("size-invalid")) == 1
    [said] = page.text("//*[@id='left-out']")
    assert f"{41 - listed} of 41 findings" in said and f"for {41 - pictured} findings" in said


def test_the_list_is_cut_to_the_room_that_the_pictures_leave(page_of, monkeypatch):
    monkeypatch.setattr(contents, "PICTURE_BYTES", 0)
    monkeypatch.setattr(contents, "LIST_BYTES", 1500)
    page = page_of(
        [
            with_boxes(seed, ("ball", 5, 5, 5, 5), ("ball", 9, 9, 60 + seed, 60))
            for seed in range(60)
        ]
    )
    assert 1 < len(page.findings) == len(page.records) < 60
    assert len(page.text("//*[@id='tables-data']")[0]) <= 1500


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("1", "PNG"), ("P", "GIF"), ("LA", "PNG"), ("RGBA", "WEBP"), ("CMYK", "JPEG"), ("F", "TIFF")],
)
def test_any_kind_of_pixels_makes_a_thumbnail(mode, kind):
    buffer = io.BytesIO()
    Image.new(mode, (960, 100)).save(buffer, kind)
    small = Image.open(io.BytesIO(thumbnails.thumbnail(buffer.getvalue(), 1e6).stored))
    assert (small.format, small.mode, small.size) == ("JPEG", "RGB", (480, 50))


def test_16_bit_pixels_are_not_clipped_to_white():
    deep = Image.new("I;16", (32, 32), 1000)
    deep.paste(Image.new("I;16", (16, 32), 9000))
    small = Image.open(io.BytesIO(thumbnails.thumbnail(encode(deep, "PNG"), 1e6).stored))
    assert [small.getpixel((x, 8))[0] for x in (4, 28)] == pytest.approx([255, 0], abs=3)


def test_raw_pixels_are_shown_only_at_a_size_that_fits_them():
    sizes = [(4, 2), (5, 2), (float("nan"), 2), (float("inf"), 2), (-4, -2), (1e6, 1e6)]
    shown = [bool(thumbnails.raw_thumbnail(bytes(24), *size, 1e6).stored) for size in sizes]
    assert shown == [True, False, False, False, False, False]


def test_a_notebook_gets_a_table_in_which_text_stays_text():
    report = scan(SAMPLES / "voc")
    report.notices.append("<img src=x>")
    root = lxml.html.fromstring(report._repr_html_())
    assert [cell.text for cell in root.xpath("//tbody/tr[1]/td")][:3] == ["box-empty", "error", "1"]
    assert (len(root.xpath("//tbody/tr")), root[-1].text) == (11, "<img src=x>")


def test_a_box_that_is_known_by_its_line_is_marked(page_of):
    [panel] = page_of(SAMPLES / "mot").panels("id-duplicate")
    assert [box[5] for box in marked(panel)] == ["guilty"]
