"""A real Dask scheduler and workers, and other executors."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import pytest
from generate import tfrecord, voc
from support import SAMPLES, rules_of, scan
from support.photos import copy_of, photo
from support.servers import HOST, free_port, python_process, wait_for_port

import dsclean
from dsclean.formats.registry import FORMATS

# Dask finds its own address by opening a socket towards a public host, unless told it.
PRELUDE = f"""
import asyncio, os, sys, distributed.utils
distributed.utils._get_ip = lambda *_, **__: "{HOST}"
from distributed import Scheduler, Worker
async def serve(make):
    async with make() as server:
        await server.finished()
options = dict(host="{HOST}", dashboard=False, dashboard_address="{HOST}:0")
"""
SCHEDULER = PRELUDE + "asyncio.run(serve(lambda: Scheduler(port=int(sys.argv[1]), **options)))"
WORKER = (
    PRELUDE
    + """
if sys.argv[2] == "doomed":  # dies in the middle of a unit
    import dsclean.images.probe
    dsclean.images.probe.read_header = lambda data: os._exit(9)
asyncio.run(serve(lambda: Worker(sys.argv[1], nthreads=1, **options)))
"""
)


@pytest.fixture(autouse=True)
def _no_address_discovery(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("distributed.utils._get_ip", lambda *_, **__: HOST)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    pytest.importorskip("distributed")
    port, folder = free_port(), tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:
        stack.enter_context(python_process("-c", SCHEDULER, port, cwd=folder))
        wait_for_port(port)
        stack.enter_context(
            python_process("-c", WORKER, f"tcp://{HOST}:{port}", "sound", cwd=folder)
        )
        yield f"tcp://{HOST}:{port}"


@pytest.mark.parametrize("name", list(FORMATS))
@pytest.mark.everywhere
def test_results_are_those_of_a_local_run(address, name):
    assert dsclean.scan(SAMPLES / name, scheduler=address) == scan(SAMPLES / name)


@pytest.mark.parametrize("writer", [voc, tfrecord])
def test_look_alikes_are_found_there_too(address, tmp_path, writer):
    writer.write(tmp_path, [photo(0), photo(1), copy_of(photo(0))])
    report = dsclean.scan(tmp_path, scheduler=address)
    assert (report, rules_of(report)) == (scan(tmp_path), ["similar-leak"])


def test_also_when_a_worker_is_killed(address, tmp_path):
    from distributed import Client

    with python_process("-c", WORKER, address, "doomed", cwd=tmp_path) as doomed:
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        assert dsclean.scan(SAMPLES / "voc", scheduler=address) == scan(SAMPLES / "voc")
        assert doomed.wait(30) == 9


HANGING = """
import time, dsclean.images.integrity as integrity, dsclean.limits
dsclean.limits.DECODE_SECONDS, verify = 5, integrity.verify_jpeg
integrity.verify_jpeg = lambda data, _: time.sleep(600) if data.endswith(b"hang") else verify(data)
"""


def test_a_decoder_that_hangs_is_timed_out(voc, tmp_path, monkeypatch):
    with (voc / "JPEGImages/0003.jpg").open("ab") as image:
        image.write(b"hang")
    address = f"tcp://{HOST}:{(port := free_port())}"
    with python_process("-c", SCHEDULER, port, cwd=tmp_path):
        wait_for_port(port)
        (tmp_path / "sitecustomize.py").write_text(HANGING)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        with python_process("-c", WORKER, address, "sound", cwd=tmp_path):
            (finding,) = dsclean.scan(voc, scheduler=address).findings
    assert (finding.rule, finding.record) == ("decoder-crash", "Annotations/0003.xml")
    assert "hung" in finding.message


def test_an_unreachable_scheduler(cli):
    code, _, err = cli("scan", SAMPLES / "voc", "--scheduler", f"tcp://{HOST}:{free_port()}")
    assert (code, err.count("\n"), "cannot reach" in err) == (2, 1, True)


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in cli("scan", SAMPLES / "voc", "--scheduler", f"{HOST}:1")[2]


@pytest.mark.everywhere
def test_a_process_pool_is_used_and_left_open():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert dsclean.scan(SAMPLES / "voc", executor=pool) == scan(SAMPLES / "voc")
        assert pool.submit(abs, -1).result() == 1
    with pytest.raises(dsclean.StorageError, match="takes no more work"):
        dsclean.scan(SAMPLES / "voc", executor=pool)
