"""Worker processes that can be killed and replaced one at a time.

multiprocessing does not work here: it cannot start from a daemonic data-loader worker, needs a
`__main__` guard where it spawns, is unsafe to fork once TensorFlow has threads, and loses the
whole pool when one worker dies. These are plain subprocesses that exchange pickles over pipes.
Where it is safe, the first ones are forked.
"""

from __future__ import annotations

import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dsclean import limits
from dsclean import workers as workers_package
from dsclean.errors import WorkerDiedError
from dsclean.workers.heartbeat import READY

if TYPE_CHECKING:
    from subprocess import Popen

    from dsclean.workers.fork import ForkedProcess

_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from dsclean.workers.child import serve; "
    "serve(sys.argv[1])"
)
POLL_SECONDS = 0.25
SIGKILL = 9  # Windows has no signal.SIGKILL


def _spawn(preload: Sequence[str], environment: Mapping[str, str]) -> Popen[bytes]:
    import subprocess

    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, ",".join(preload), *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # decoders print their own warnings
        # NumPy only holds the decoder's output, and starting its threads takes time.
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **environment},
    )


class Worker:
    """Runs calls in order. Each answer is put on `answers` as (worker, kind, value)."""

    def __init__(
        self,
        answers: queue.SimpleQueue[tuple[Worker, str, Any]],
        preload: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        forked: ForkedProcess | None = None,
    ) -> None:
        self._process = forked or _spawn(preload, environment or {})
        self.last_heard = time.monotonic()
        self.hung_for: float | None = None
        self._calls: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._send, daemon=True).start()
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()

    def call(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._calls.put(pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL))

    def restart_clock(self) -> None:
        self.last_heard = time.monotonic()

    def kill_if_silent(self, seconds: float) -> None:
        if time.monotonic() - self.last_heard > seconds:
            self.hung_for = seconds
            self._process.kill()

    def stop(self) -> None:
        self._calls.put(None)
        self._process.kill()

    def wait(self) -> None:
        self._process.wait()

    def _send(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin as pipe:  # the listener reports a death
            while (message := self._calls.get()) is not None:
                pipe.write(message)
                pipe.flush()

    def _listen(self, answers: queue.SimpleQueue[tuple[Worker, str, Any]]) -> None:
        assert self._process.stdout is not None
        # A message that was cut short can fail in any way.
        with suppress(Exception), self._process.stdout as pipe:
            next(line for line in pipe if line.endswith(READY))
            while True:
                kind, value = pickle.load(pipe)
                self.last_heard = time.monotonic()
                if kind != "alive":
                    answers.put((self, kind, value))
        self.stop()
        if self.hung_for is not None:
            error = WorkerDiedError(f"hung for {self.hung_for:g} s")
        else:
            code = self._process.wait()
            error = WorkerDiedError(f"died (exit code {code})", code)
        answers.put((self, "error", error))


class Pool:
    """Holds up to `size` workers. Each runs one call, while the next waits in its pipe."""

    def __init__(self, size: int, preload: Sequence[str] = ()) -> None:
        self.capacity = 2 * size
        self._size, self._preload = size, preload
        self._answers: queue.SimpleQueue[tuple[Worker, str, Any]] = queue.SimpleQueue()
        self._tickets: dict[Worker, list[int]] = {}
        self._done: list[tuple[int, Any]] = []

    def warm_up(self, workers: int) -> None:
        """Lets workers import their libraries while the dataset is still being listed."""
        if workers_package.may_fork and not self._tickets:
            from dsclean.workers.fork import ForkedProcess, can_fork

            # All are forked first, because each `Worker` starts threads.
            wanted = min(workers, self._size) if can_fork() else 0
            for process in [ForkedProcess(",".join(self._preload)) for _ in range(wanted)]:
                self._tickets[Worker(self._answers, forked=process)] = []
        while len(self._tickets) < min(workers, self._size):
            self._tickets[Worker(self._answers, self._preload)] = []

    def submit(self, ticket: int, function: Callable[..., Any], *arguments: Any) -> None:
        if all(self._tickets.values()):
            self.warm_up(len(self._tickets) + 1)
        worker = min(self._tickets, key=lambda worker: len(self._tickets[worker]))
        if not self._tickets[worker]:
            worker.restart_clock()
        self._tickets[worker].append(ticket)
        worker.call(function, *arguments)

    def next_done(self) -> tuple[int, Any]:
        """Return a finished call's ticket, with its result or its exception."""
        while not self._done:
            for worker, tickets in self._tickets.items():
                if tickets:
                    worker.kill_if_silent(limits.DECODE_SECONDS)
            try:
                worker, _, value = self._answers.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self.while_waiting()
                continue
            if isinstance(value, WorkerDiedError):
                self._done += [(ticket, value) for ticket in self._tickets.pop(worker)]
                worker.wait()
            else:
                self._done.append((self._tickets[worker].pop(0), value))
        return self._done.pop(0)

    def while_waiting(self) -> None:
        """Do nothing. A pool inside a worker overrides this to tell its parent that it is alive."""

    def close(self) -> None:
        for worker in self._tickets:
            worker.stop()
        for worker in self._tickets:
            worker.wait()
