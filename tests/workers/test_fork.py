"""The command line forks its first workers. pytest has threads, so each test has a process."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = [
    pytest.mark.everywhere,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
]

START = """
import os, sys, threading, time
from dsclean import workers
from dsclean.workers.pool import Pool

workers.may_fork = True
pool = Pool(2)

def call(function, *arguments):
    pool.submit(0, function, *arguments)
    return pool.next_done()[1]

def is_forked():
    return call(eval, "hasattr(__import__('__main__'), 'pool')")
"""


def output_of(script):
    command = [sys.executable, "-c", START + textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout


def test_a_forked_worker_that_dies_is_replaced_and_prints_nothing():
    script = """
        print("once")
        pool.warm_up(1)
        print(is_forked(), call(os.write, 1, b"noise"), call(os._exit, 3), call(abs, -7))
        pool.close()
    """
    assert output_of(script) == "once\nTrue 5 died (exit code 3) 7\n"


def test_a_process_with_threads_does_not_fork():
    script = """
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
        pool.warm_up(1)
        print(is_forked())
        pool.close()
    """
    assert output_of(script) == "False\n"


def test_forked_workers_end_with_a_parent_that_is_killed():
    psutil = pytest.importorskip("psutil")
    script = """
        pool.warm_up(2)
        pool.submit(0, os.getpid)
        pool.submit(1, os.getpid)
        print(pool.next_done()[1], pool.next_done()[1], flush=True)
        os._exit(0)
    """
    ids = set(map(int, output_of(script).split()))
    _, alive = psutil.wait_procs([psutil.Process(n) for n in ids if psutil.pid_exists(n)], 5)
    assert len(ids) == 2
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []


def test_the_hook_decodes_in_a_child_and_outlives_it(voc):
    (voc / "JPEGImages/0001.jpg").write_bytes((voc / "JPEGImages/0001.jpg").read_bytes()[:-900])
    script = f"""
        from dsclean.cli import main
        sys.argv[1:] = ["hook", {str(voc / "Annotations/0001.xml")!r}]
        print(main(), "simplejpeg" in sys.modules)
        (child,) = workers.decode_in_child.args[0]._tickets
        child.stop()
        image = open({str(voc / "JPEGImages/0001.jpg")!r}, "rb").read()
        print(workers.decode_in_child(image, "jpeg", False, False).trouble)
    """
    lines = output_of(script).splitlines()
    assert "image-corrupt" in "".join(lines)
    assert lines[-2:] == ["1 False", "Cause.IMAGE_TRUNCATED"]
