"""FTP, HTTP and chained URLs, against real servers."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import SAMPLES, clean, contents, movable_contents, scan, writable_copy
from support.servers import HOST, free_port, python_process, wait_for_port

import dsclean
from dsclean.storage import open_store

pytest.importorskip("fsspec")
pytestmark = pytest.mark.everywhere

NAMES = ("voc", "tfrecord", "coco", "yolo")


class Plain(SimpleHTTPRequestHandler):
    """As `python -m http.server`, which lists folders and ignores ranges."""

    def log_message(self, *_):
        pass


class Unlisted(Plain):
    def list_directory(self, path):
        self.send_error(403)


class Failing(Plain):
    def send_head(self):
        return self.send_error(503) if "0003.jpg" in self.path else super().send_head()


@contextmanager
def web(folder, handler=Plain):
    server = ThreadingHTTPServer((HOST, 0), partial(handler, directory=folder), False)
    server.request_queue_size = 64
    with server:
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://{HOST}:{server.server_port}"
        server.shutdown()


@contextmanager
def web_with_ranges(folder):
    port = free_port()
    code = (
        "import sys; from aiohttp import web; app = web.Application(); "
        "app.router.add_static('/', sys.argv[1], show_index=True); "
        f"web.run_app(app, host='{HOST}', port={port})"
    )
    with python_process("-c", code, folder):
        wait_for_port(port)
        yield f"http://{HOST}:{port}"


@contextmanager
def ftp(folder):
    pytest.importorskip("pyftpdlib")
    port = free_port()
    login = "-u", "ann", "-P", "word"
    with python_process("-m", "pyftpdlib", "-i", HOST, "-p", port, "-d", folder, *login):
        wait_for_port(port)
        yield f"ftp://ann:word@{HOST}:{port}"


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", HOST)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name in NAMES:
        writable_copy(SAMPLES / name, folder / name)
    (folder / "voc" / "a #1 & 50%25 行人.txt").write_text("an odd name")
    (folder / "voc" / "empty.txt").touch()
    shutil.make_archive(folder / "voc", "zip", folder, "voc")
    shutil.make_archive(folder / "flat", "zip", folder / "voc")
    shutil.make_archive(folder / "voc", "tar", folder, "voc")
    return folder


@pytest.fixture(scope="module", params=[web, web_with_ranges, ftp])
def server(request, served):
    with request.param(served) as url:
        yield url


@pytest.mark.parametrize("name", NAMES)
def test_a_folder_gives_the_findings_and_the_copy_of_a_local_one(server, served, name, tmp_path):
    remote, local = clean(f"{server}/{name}/", tmp_path / "a"), clean(served / name, tmp_path / "b")
    assert remote.findings == local.findings != []
    assert movable_contents(tmp_path / "a") == movable_contents(tmp_path / "b")


def test_one_tfrecord_in_worker_processes(server, served):
    shard = "tfrecord/train.record"
    assert scan(f"{server}/{shard}", jobs=1).findings == scan(served / shard).findings != []


def test_any_range_of_a_file(server, served):
    whole, store = (served / "voc.tar").read_bytes(), open_store(server)
    for start, end in [(5, 10), (0, 7), (9, len(whole) * 2), (len(whole), len(whole) + 5)]:
        assert store.read_range("voc.tar", start, end) == whole[start:end]


def test_a_missing_folder(server):
    with pytest.raises(dsclean.UsageError, match="does not exist"):
        scan(f"{server}/nothing")


def test_a_tfrecord_on_a_server_that_lists_no_folder(served):
    with web(served, Unlisted) as url:
        report = scan(f"{url}/tfrecord/train.record")
    assert (
        report.summary["records"] == scan(served / "tfrecord/train.record").summary["records"] > 0
    )


def test_a_failing_server_is_not_a_missing_image(served):
    with web(served, Failing) as url, pytest.raises(dsclean.StorageError, match="503"):
        scan(f"{url}/voc")


@pytest.mark.parametrize("scheme", ["http", "ftp"])
def test_a_server_that_is_down(scheme):
    with pytest.raises(dsclean.StorageError, match="could not read"):
        scan(f"{scheme}://{HOST}:{free_port()}/voc")


def test_a_path_in_an_annotation_does_not_lead_to_another_server(served):
    with web(served) as first, web(served) as second:
        store = open_store(f"{first}/voc")
        assert (store.kind(f"{first}/voc.zip"), store.kind(f"{second}/voc.zip")) == ("file", None)


@pytest.mark.parametrize(
    "url",
    [
        "zip://voc::{folder}/voc.zip",
        "zip::file://{folder}/flat.zip",
        "tar://voc::{folder}/voc.tar",
        "zip://voc::simplecache::{web}/voc.zip",
        "simplecache::{web}/voc",
    ],
)
def test_a_chained_url(served, url, tmp_path):
    with web(served) as address:
        report = clean(url.format(folder=served.as_posix(), web=address), tmp_path / "a")
    assert report.findings == clean(served / "voc", tmp_path / "b").findings
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_one_file_of_an_archive(served):
    file = "voc/Annotations/0003.xml"
    assert (
        scan(f"zip://{file}::{served.as_posix()}/voc.zip").findings == scan(served / file).findings
    )


@pytest.mark.parametrize("start", ["simplecache::file://", "dir://::"])
def test_a_chain_cannot_hide_a_local_folder_from_the_guards(voc, start):
    with pytest.raises(dsclean.UsageError, match="plain path"):
        clean(start + voc.as_posix(), voc / "copy")
