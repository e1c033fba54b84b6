"""A URL of a local file is the same as its path."""

import pytest
from support import contents

from dsclean.storage import plain_location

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
