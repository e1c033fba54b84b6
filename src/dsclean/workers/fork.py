"""Starts a worker as a copy of this process, which spares it the time to import dsclean.

That is safe only on Linux, and only while the process has one thread and holds nothing of a
user's program. So the command line allows it, and the Python API never does.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from dsclean import workers
from dsclean.workers.child import serve

_THREADS, _OPEN_FILES = "/proc/self/task", "/proc/self/fd"


def can_fork() -> bool:
    try:
        return sys.platform == "linux" and len(os.listdir(_THREADS)) == 1
    except OSError:
        return False


class ForkedProcess:
    """A worker with the parts of `subprocess.Popen` that the pool uses."""

    def __init__(self, preload: str) -> None:
        calls, to_child = os.pipe()
        from_child, answers = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            _become_worker(calls, answers, preload)
        os.close(calls)
        os.close(answers)
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self._exit_code: int | None = None
        self._waiting = threading.Lock()

    def kill(self) -> None:
        if self._exit_code is None:  # after that, the id may be another process's
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        with self._waiting:
            if self._exit_code is None:
                try:
                    self._exit_code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
                except ChildProcessError:  # whoever started us has set SIGCHLD to be ignored
                    self._exit_code = 0
            return self._exit_code


def _become_worker(calls: int, answers: int, preload: str) -> NoReturn:
    """Never return, because the code that called `fork` must go on only in the parent."""
    try:
        os.dup2(calls, 0)
        os.dup2(answers, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # decoders print their own warnings
        # If another worker's pipe stayed open here, it would not notice that the parent has ended.
        os.closerange(3, max(map(int, os.listdir(_OPEN_FILES))) + 1)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        workers.may_fork = False  # a decoder that is tried alone must start clean
        serve(preload)
    finally:
        os._exit(1)
