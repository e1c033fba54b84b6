"""What only Windows' own Python can show. `make windows` runs these under Wine."""

import genericpath
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support import clean, contents, fix, found, run_cli, scan, set_boxes
from support.sample_copies import write_copy

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.storage import retries
from dsclean.storage.long_paths import system_path, unlimited, without_prefix
from dsclean.text.shell import command

pytestmark = [pytest.mark.everywhere, pytest.mark.skipif(os.name != "nt", reason="needs Windows")]


@pytest.mark.parametrize("name", list(FORMATS))
def test_the_copy_and_the_findings_equal_those_of_linux(name, tmp_path):
    if "DSCLEAN_LINUX_COPIES" not in os.environ:
        pytest.skip("only make windows has Linux's copies")
    theirs = contents(Path(os.environ["DSCLEAN_LINUX_COPIES"], name), logs=True)
    assert contents(write_copy(name, tmp_path), logs=True) == theirs != {}


def test_a_printed_command_gives_its_words_back():
    words = ["my data\\", "two ends\\\\", "plain\\", "a&b", "数据 集\\", "--out", "C:\\x y"]
    line = command(sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))", *words)
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.stdout.strip() == ascii(words)


def test_redirected_output_keeps_chinese_names(voc):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    voc.rename(voc.with_name("数据 集"))
    done = run_cli("scan", "数据 集\\", "--jobs", 0, cwd=voc.parent)
    assert 'dsclean clean "数据 集\\\\" --out "数据 集-clean"' in done.stdout


def test_fix_waits_for_a_program_that_has_the_file_open(voc, monkeypatch):
    with open(set_boxes(voc, 1, ("ball", 90, 10, 20, 50)), "rb") as held:
        monkeypatch.setattr(retries.time, "sleep", lambda _: held.close())
        fix(voc)
        assert held.closed
    assert scan(voc).errors == []


def test_read_only_files_are_fixed_and_stay_read_only(voc):
    edited, moved = set_boxes(voc, 1, ("ball", 90, 10, 20, 50)), voc / "JPEGImages/0002.jpg"
    moved.write_bytes(b"")
    before = contents(voc)
    for file in (edited, moved):
        file.chmod(stat.S_IREAD)
    fix(voc)
    assert (scan(voc).errors, os.access(edited, os.W_OK), moved.exists()) == ([], False, False)
    dsclean.undo_fix(voc)
    assert contents(voc) == before
    assert [os.access(file, os.W_OK) for file in (edited, moved)] == [False, False]


@pytest.mark.parametrize(
    ("path", "spelled"),
    [
        ("C:/a/../b", r"\\?\C:\b"),
        (r"\\host\share/b", r"\\?\UNC\host\share\b"),
        (r"\\?\C:\a/b", r"\\?\C:\a\b"),
    ],
)
def test_the_spelling_of_long_paths(path, spelled):
    assert unlimited(path) == system_path(path + "/." * 100) == spelled
    assert unlimited(without_prefix(spelled)) == spelled != without_prefix(spelled)


def without_links(path):
    os.stat(path)
    return unlimited(path)


@pytest.fixture
def path_limit(monkeypatch):
    """Call this to fail on long paths as Windows does by default. Wine has no such limit."""

    def limited(function):
        def call(*arguments, **options):
            for path in (os.fspath(a) for a in arguments if isinstance(a, str | Path)):
                if len(path) >= 260 and not path.startswith("\\\\?\\"):
                    raise OSError(None, "The system cannot find the path specified", path, 3)
            return function(*arguments, **options)

        return call

    def impose():
        names = "open stat lstat scandir listdir mkdir rmdir remove unlink rename replace link"
        for name in [*names.split(), "utime", "chmod"]:
            monkeypatch.setattr(os, name, limited(getattr(os, name)))
        monkeypatch.setattr("builtins.open", limited(open))
        for name in ("exists", "isdir", "isfile"):  # the ones for Windows do not call os.stat
            monkeypatch.setattr(os.path, name, getattr(genericpath, name))
        # Wine 8 fails where it should resolve the links in a long path. These tests have none.
        monkeypatch.setattr(os.path, "_getfinalpathname", limited(without_links))

    return impose


@pytest.mark.parametrize("root_length", [190, 270])
def test_paths_over_260_characters(voc, tmp_path, path_limit, root_length):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    (voc / "JPEGImages/0002.jpg").write_bytes(b"")
    for file in [*voc.glob("*/000[12].*")]:
        file.rename(file.with_stem(file.stem + "x" * 80))
    for file in [*voc.rglob("*.txt"), *voc.rglob("*.xml")]:
        for stem in (b"0001", b"0002"):
            file.write_bytes(file.read_bytes().replace(stem, stem + b"x" * 80))
    expected, before = found(clean(voc, tmp_path / "short")), contents(voc)
    assert [rule for rule, _ in expected] == ["box-inverted", "image-corrupt"]
    (above := tmp_path / ("d" * 60)).mkdir()
    deep = above / ("d" * (root_length - len(str(above)) - 1))
    os.rename(voc, unlimited(str(deep)))
    path_limit()
    assert found(clean(deep, f"{deep}-out")) == expected
    assert contents(Path(unlimited(f"{deep}-out"))) == contents(tmp_path / "short")
    assert (found(fix(deep)), scan(deep).errors) == (expected, [])
    dsclean.undo_fix(deep)
    assert contents(Path(unlimited(str(deep)))) == before
