"""A URL of a local file is the same as its path."""

import pytest
from support import contents

from dsclean.storage import plain_location

pytestmark = pytest.mark.everywhere

STARTS = ["file://", "FILE://", "local://", "file://localhost", "File://LOCALHOST", "file:"]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    "words", [("clean", "--out"), ("scan", "--html"), ("scan", "--quarantine")]
)
def test_nothing_is_written_inside_the_source(voc, cli, start, words):
    voc = voc.rename(voc.with_name("my vöc"))
    before, url = contents(voc, logs=True), voc.as_uri().replace("file://", start)
    code, _, err = cli(words[0], url, "--jobs=0", words[1], voc / "inner")
    assert (code, "never written to" in err, contents(voc, logs=True)) == (2, True, before)


def test_a_real_percent_sign_in_a_name(tmp_path):
    (tmp_path / "top%20").mkdir()
    path = f"{tmp_path.as_posix()}/top%20/new.html"
    assert plain_location(f"file://{path}") == path


def test_other_locations_stay():
    for location in ("s3://bucket/a%20b", "a%20b", "file:name", "files/a"):
        assert plain_location(location) == location


def test_every_path_can_be_a_url(voc, cli, tmp_path):
    (voc / "dsclean.toml").write_text('[rules.box-tiny]\nmin-side = 999\nseverity = "warning"\n')
    (tmp_path / "names.txt").write_text("ball\ncrate\nkite\n")
    images, labels = (voc / "JPEGImages").as_uri(), (tmp_path / "names.txt").as_uri()
    options = "--image-root", images, "--labels", labels, "--out", (tmp_path / "out").as_uri()
    code, out, _ = cli("clean", voc.as_uri(), "--jobs=0", *options)
    assert (code, "box-tiny" in out, (tmp_path / "out/Annotations").is_dir()) == (0, True, True)
    assert "never written to" in cli("scan", voc, "--html", (voc / "a.html").as_uri())[2]
