"""Stops the command line just before its nth change to a file, by a kill or by a full disk.

This file also runs as a server, which imports dsclean once and forks for each request. An audit
hook sees each change, so the product needs no code for these tests.
"""

import errno
import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import count

REACHED = "the step was reached"
_TAKE_SPACE = {"open", "os.mkdir", "os.link", "os.symlink"}
_CHANGES = {*_TAKE_SPACE, "os.rename", "os.remove", "os.rmdir", "os.chmod"}


@contextmanager
def stop_server():
    """Yield `run(how, step, "fix", folder, …)`, which returns the exit code and the output."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes) as server:

        def run(how, step, *words):
            print(json.dumps([how, step, *map(str, words)]), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield run


def _stop_at(how, step, folder):
    steps, is_full = count(1), False

    def hook(event, values):
        nonlocal is_full
        if event not in _CHANGES or not any(str(own).startswith(folder) for own in values[:2]):
            return
        if event == "open" and not values[2] & (os.O_WRONLY | os.O_RDWR):
            return
        if is_now := next(steps) == step:
            print(REACHED, flush=True)
        if is_now and how in ("SIGKILL", "SIGTERM"):
            os.kill(os.getpid(), getattr(signal, how))
        is_full = is_full or (is_now and how == "full")
        if is_full and (event in _TAKE_SPACE or (is_now and event == "os.rename")):
            raise OSError(errno.ENOSPC, "No space left on device")

    sys.addaudithook(hook)


def _serve():
    from importlib import import_module

    from dsclean.cli import main
    from dsclean.formats.registry import FORMATS

    # Otherwise each child would import these again.
    for name in FORMATS:
        for part in ("detect", "plan", "write"):
            import_module(f"dsclean.formats.{name}.{part}")
    for name in ("dsclean.cli.fix", "dsclean.trainers", "simplejpeg", "PIL.JpegImagePlugin"):
        import_module(name)
    for line in sys.stdin:
        how, step, *words = json.loads(line)
        with tempfile.TemporaryFile("w+") as output:
            if not (child := os.fork()):
                sys.stdout = sys.stderr = output
                _stop_at(how, step, os.path.realpath(words[1]))
                code = main([*words, "--jobs", "0", "--no-cache", "--max-quarantine", "1"])
                output.flush()
                os._exit(code)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            output.seek(0)
            print(json.dumps([code, output.read()]), flush=True)


if __name__ == "__main__":
    _serve()
