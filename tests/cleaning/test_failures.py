"""After any fault the source is intact, the output is whole or absent, and the next run works."""

import errno
import os
import signal
import subprocess
import sys
import textwrap

import pytest
from generate.scenes import save, scene
from support import clean, contents, found, json_lines, run_cli, scan, set_boxes

import dsclean
from dsclean import limits
from dsclean.cleaning import run as cleaning
from dsclean.cleaning import staging

pytestmark = pytest.mark.skipif(
    os.name == "nt", reason="injects faults with POSIX signals and links"
)

# Sends a signal to itself just before its Nth change to the file system.
SIGNAL_AT_STEP = """
import os, sys
from dsclean.cli import main
left, number = map(int, sys.argv[1:3])
def count(event, arguments):
    global left
    writes = event == "open" and isinstance(arguments[0], str) and arguments[2] & os.O_CREAT
    if (writes or event in ("os.mkdir", "os.rename")) and ".dsclean-" in str(arguments[0]):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), number)
sys.addaudithook(count)
sys.exit(main(sys.argv[3:]))
"""


@pytest.fixture
def source(voc):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    (voc / "JPEGImages/0002.jpg").unlink()
    return voc


def beside(folder):
    return sorted(path.name for path in folder.parent.iterdir())


@pytest.mark.parametrize("number", ["SIGKILL", "SIGINT", "SIGTERM"])
@pytest.mark.parametrize("step", [2, 6, 20, 31, 32])  # from the first folder to the rename
def test_killed_while_writing(source, tmp_path, step, number):
    before, out = contents(source), tmp_path / "out"
    words = [step, int(getattr(signal, number)), "clean", source, "--out", out, "--jobs", 0]
    done = subprocess.run(
        [sys.executable, "-c", SIGNAL_AT_STEP, *map(str, words)], capture_output=True, text=True
    )
    assert (done.returncode != 0, "Traceback" in done.stderr) == (True, False)
    assert (contents(source), out.exists()) == (before, False)
    assert number == "SIGKILL" or beside(source) == ["voc"]
    clean(source, out)
    assert (beside(source), scan(out).errors) == (["out", "voc"], [])


def test_a_disk_that_fills_up(source, tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    done = run_cli("clean", source, "--out", tmp_path / "out", preexec_fn=cap)
    assert (done.returncode, done.stderr.count("\n"), "free some space" in done.stderr) == (
        2,
        1,
        True,
    )
    assert beside(source) == ["voc"]


def test_too_little_space_is_refused_before_any_work(source, tmp_path, monkeypatch):
    usage = staging.shutil.disk_usage(tmp_path)._replace(free=30_000)
    monkeypatch.setattr(staging.shutil, "disk_usage", lambda _: usage)
    with pytest.raises(dsclean.CleanRefusedError, match="--link"):
        clean(source, tmp_path / "out")
    assert clean(source, tmp_path / "out", link=True).repaired == 1


def test_a_mount_point_is_refused(source, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.setattr(os.path, "ismount", lambda path: path.endswith("out"))
    with pytest.raises(dsclean.CleanRefusedError, match="mount point"):
        clean(source, tmp_path / "out")


def test_a_second_run_to_the_same_folder_never_leaves_half_a_copy(source, tmp_path, monkeypatch):
    write = cleaning.write_copy

    def overtaken(*arguments):
        monkeypatch.setattr(cleaning, "write_copy", write)
        clean(source, tmp_path / "out")
        return write(*arguments)

    monkeypatch.setattr(cleaning, "write_copy", overtaken)
    with pytest.raises(dsclean.StorageError):
        clean(source, tmp_path / "out")
    assert (beside(source), scan(tmp_path / "out").records) == (["out", "voc"], 11)


@pytest.mark.parametrize(
    "path", ["Annotations/0001.xml", "Annotations/0005.xml", "JPEGImages/0005.jpg"]
)
@pytest.mark.parametrize("deleted", [False, True])
def test_a_source_that_changes_between_check_and_write(
    source, tmp_path, monkeypatch, path, deleted
):
    write, file = cleaning.write_copy, source / path

    def meddle(*arguments):
        status = file.stat()
        file.write_bytes(file.read_bytes()[::-1])
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        if deleted:
            file.unlink()
        return write(*arguments)

    monkeypatch.setattr(cleaning, "write_copy", meddle)
    with pytest.raises(dsclean.CleanRefusedError, match=f"{path} changed"):
        clean(source, tmp_path / "out")
    assert beside(source) == ["voc"]


def refuse(monkeypatch, code, *names):
    """Permission bits would not stop a test that runs as root."""

    def guard(real):
        def guarded(path, *rest, **options):
            if str(path).endswith(names) and ".dsclean-" not in str(path):
                raise OSError(code, os.strerror(code), path)
            return real(path, *rest, **options)

        return guarded

    for function in ("open", "scandir"):
        monkeypatch.setattr(os, function, guard(getattr(os, function)))


def test_unreadable_files(voc, tmp_path, monkeypatch):
    save(voc / "notes.md", "private")
    refuse(
        monkeypatch,
        errno.EACCES,
        "voc/Annotations/0003.xml",
        "voc/JPEGImages/0004.jpg",
        "voc/notes.md",
    )
    report = clean(voc, tmp_path / "out")
    assert found(report) == [("file-unreadable", f"Annotations/000{n}.xml") for n in (3, 4)]
    assert "notes.md" in [change["path"] for change in json_lines(tmp_path / "out/changes.jsonl")]
    assert scan(tmp_path / "out").errors == []


def test_an_unreadable_folder_is_never_passed_in_silence(voc, monkeypatch):
    refuse(monkeypatch, errno.EACCES, "ImageSets")
    assert [(f.rule, f.path) for f in scan(voc).findings] == [("file-unreadable", "ImageSets")]


def test_a_failing_disk_is_not_blamed_on_the_data(voc, monkeypatch):
    refuse(monkeypatch, errno.EIO, "0004.jpg")
    with pytest.raises(dsclean.StorageError, match=r"0004\.jpg"):
        scan(voc)


def test_a_closed_pipe_changes_neither_the_copy_nor_the_exit_code(source, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for words, code in ((["scan", source], 1), (["clean", source, "--out", tmp_path / "out"], 0)):
        done = subprocess.run(
            [sys.executable, "-m", "dsclean", *words], stdout=writer, stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr) == (code, b"")
    os.close(writer)
    assert scan(tmp_path / "out").records == 11


@pytest.fixture
def decoder_that(voc, tmp_path, monkeypatch):
    """Makes every worker's decoder run a statement when it meets record 0003."""

    def install(statement):
        script = f"""
            import os, signal, simplejpeg, time
            real, flag = simplejpeg.decode_jpeg, {str(tmp_path / "flag")!r}
            def decode(data, *more, **options):
                if data.endswith(b"poison"):
                    {statement}
                return real(data, *more, **options)
            simplejpeg.decode_jpeg = decode
        """
        save(tmp_path / "site/sitecustomize.py", textwrap.dedent(script))
        save(voc / "JPEGImages/0003.jpg", scene(3).image + b"poison")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return install


def test_an_image_that_kills_the_decoder_is_blamed_alone(voc, tmp_path, decoder_that):
    decoder_that("os.kill(os.getpid(), signal.SIGSEGV)")
    report = clean(voc, tmp_path / "out", jobs=2)
    assert (report.records, found(report)) == (12, [("decoder-crash", "Annotations/0003.xml")])


def test_a_decoder_that_the_system_kills_blames_no_image(voc, decoder_that):
    decoder_that("os.kill(os.getpid(), signal.SIGKILL)")
    with pytest.raises(dsclean.StorageError, match="ran out of memory"):
        scan(voc, jobs=1)


def test_a_worker_that_dies_once_blames_nobody(voc, tmp_path, decoder_that):
    decoder_that("os.path.exists(flag) or (os.mkdir(flag), os.kill(os.getpid(), signal.SIGKILL))")
    report = scan(voc, jobs=2)
    assert (report.records, report.findings, (tmp_path / "flag").exists()) == (12, [], True)


def test_an_image_that_hangs_the_decoder(voc, tmp_path, decoder_that, monkeypatch):
    decoder_that("time.sleep(600)")
    with (tmp_path / "site/sitecustomize.py").open("a") as script:
        script.write("import dsclean.limits; dsclean.limits.DECODE_SECONDS = 5")
    monkeypatch.setattr(limits, "DECODE_SECONDS", 5)
    assert [(f.record, "hung" in f.message) for f in scan(voc, jobs=1).findings] == [
        ("Annotations/0003.xml", True)
    ]


def test_workers_that_cannot_run_blame_nobody(voc, tmp_path, monkeypatch):
    save(tmp_path / "site/sitecustomize.py", "import os; os._exit(3)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    with pytest.raises(dsclean.StorageError, match="no image is to blame"):
        scan(voc, jobs=2)
