"""Runs units here, in worker processes, or on any executor, and yields results in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from dsclean.errors import StorageError, UsageError, WorkerDiedError
from dsclean.model.settings import Settings
from dsclean.workers.cores import cores

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_DEATHS = 3  # of one unit, while its images were being decoded elsewhere
_WARM_WORKERS = 4
_MOST_AHEAD = 64  # times the capacity: finished results that may wait for a slow earlier one


class Runner(Protocol):
    capacity: int

    def submit(self, ticket: int, function: Callable[..., Any], *arguments: Any) -> None: ...

    def next_done(self) -> tuple[int, Any]:
        """Return a finished call's ticket, with its result or its exception."""

    def close(self) -> None: ...


class InProcess:
    capacity = 1

    def submit(self, ticket: int, function: Callable[..., Any], *arguments: Any) -> None:
        self._done = ticket, function(*arguments)

    def next_done(self) -> tuple[int, Any]:
        return self._done

    def close(self) -> None:
        """Do nothing, because no process was started."""


class OnExecutor:
    def __init__(
        self, executor: Executor, workers: int, check: Callable[[], None] | None = None
    ) -> None:
        self.capacity = 2 * workers
        self._executor, self._check = executor, check
        self._pending: dict[Future[Any], int] = {}

    def submit(self, ticket: int, function: Callable[..., Any], *arguments: Any) -> None:
        try:
            self._pending[self._executor.submit(function, *arguments)] = ticket
        except RuntimeError as error:
            raise StorageError(
                f"the executor takes no more work ({error}); start a new one"
            ) from error

    def next_done(self) -> tuple[int, Any]:
        from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait

        while not (done := wait(self._pending, 1, FIRST_COMPLETED).done):
            if self._check:
                self._check()
        future = min(done, key=self._pending.__getitem__)
        ticket = self._pending.pop(future)
        if future.cancelled():
            raise StorageError("the executor cancelled the work; check that it is still running")
        error = future.exception()
        # Dask may not be installed, so its KilledWorker is recognised by name.
        if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
            return ticket, WorkerDiedError("died")
        return ticket, error or future.result()

    def close(self) -> None:
        for future in self._pending:
            future.cancel()


@contextmanager
def open_runner(
    settings: Settings, executor: Executor | None, preload: Sequence[str]
) -> Iterator[Runner]:
    """Yield a runner. A child process imports the `preload` modules while it waits for work."""
    runner: Runner
    if executor is not None and not hasattr(executor, "submit"):
        raise UsageError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    if executor is None and settings.scheduler:
        from dsclean.workers.dask import connect

        with connect(settings.scheduler) as (on_cluster, workers, check):
            runner = OnExecutor(on_cluster, settings.jobs or workers, check)
            yield runner
        return
    if executor is not None:
        runner = OnExecutor(executor, settings.jobs or getattr(executor, "_max_workers", cores()))
    elif settings.jobs == 0:
        runner = InProcess()
    else:
        from dsclean.workers.pool import Pool

        runner = Pool(settings.jobs or cores(), preload)
        runner.warm_up(_WARM_WORKERS)
    try:
        yield runner
    finally:
        runner.close()


def run_in_order(
    runner: Runner, function: Callable[[int, Item, bool], Answer], units: Iterable[Item]
) -> Iterator[Answer]:
    """Yield `function(index, unit, is_retry)` for each unit. Retry one whose worker dies."""
    waiting = enumerate(units)
    running: dict[int, tuple[Item, int]] = {}  # with the number of deaths so far
    finished: dict[int, Answer] = {}
    turn = 0
    while True:
        while turn in finished:
            yield finished.pop(turn)
            turn += 1
        while len(running) < runner.capacity and len(finished) < _MOST_AHEAD * runner.capacity:
            if (upcoming := next(waiting, None)) is None:
                break
            running[upcoming[0]] = upcoming[1], 0
            runner.submit(upcoming[0], function, *upcoming, False)
        if not running:
            return
        index, answer = runner.next_done()
        unit, deaths = running.pop(index)
        if not isinstance(answer, BaseException):
            finished[index] = answer
            continue

        if not isinstance(answer, WorkerDiedError):
            raise answer
        if deaths >= _MOST_DEATHS:
            raise StorageError(
                f"a worker {answer} again and again, and no image is to blame; check the "
                "memory and the disk, or run with --jobs 0 to see the cause"
            )
        running[index] = unit, deaths + 1
        runner.submit(index, function, index, unit, True)
