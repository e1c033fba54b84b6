"""Hands samples to workers, and replaces each worker that dies or hangs."""

from __future__ import annotations

import os
import queue
import signal
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from dsclean import limits
from dsclean.errors import UsageError, WorkerDiedError
from dsclean.model.causes import Cause
from dsclean.report import Report
from dsclean.trials import worker as in_worker
from dsclean.trials.attempts import Attempt, Crash, Plan, Ready, Result
from dsclean.trials.crashes import files_behind
from dsclean.trials.findings import Tally
from dsclean.trials.journal import read_journal
from dsclean.workers.pool import POLL_SECONDS, SIGKILL, Worker
from dsclean.workers.progress import progress_bar

_IN_WORKER = "DSCLEAN_TRIAL_WORKER"
# One thread each, as in a DataLoader's worker. The stacks of more would count against the cap.
_ONE_THREAD = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def run_trial(plan: Plan, jobs: int, progress: bool) -> Report:
    if os.environ.get(_IN_WORKER):  # or each worker would start more workers, without end
        raise UsageError(
            "the dataset's file calls dsclean.trial when it is imported; move that call under "
            'if __name__ == "__main__"'
        )
    with ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="dsclean-trial-", ignore_cleanup_errors=True)
        crew = _Crew(plan, stack.enter_context(folder))
        stack.callback(crew.close)
        ready = crew.start_first()
        tally = Tally(plan, ready)
        advance = stack.enter_context(progress_bar(progress, ready.samples, "Loading", "samples"))
        for attempt, result, is_last in crew.results(jobs):
            tally.add(attempt, result)
            if is_last:
                advance(1)
        return tally.report(crew.killed_once)


@dataclass
class _Job:
    journal: str
    attempt: Attempt | None = None  # None while the worker makes the dataset


class _Crew:
    """Workers with one call each, so that a death always belongs to one attempt."""

    def __init__(self, plan: Plan, folder: str) -> None:
        self.killed_once: set[Attempt] = set()
        self._plan, self._folder = plan, folder
        self._answers: queue.SimpleQueue[tuple[Worker, str, Any]] = queue.SimpleQueue()
        self._jobs: dict[Worker, _Job] = {}
        self._started = 0

    def start_first(self) -> Ready:
        """The first worker starts alone, because making a dataset may write a cache file."""
        self._add_worker()
        self._first, answer = self._next_answer()
        ready = _require_ready(answer)
        self._samples = ready.samples
        return ready

    def results(self, jobs: int) -> Iterator[tuple[Attempt, Result, bool]]:
        """Yield each attempt with its result, and whether it is the last one of its sample."""
        fresh, again = map(Attempt, range(self._samples)), deque[Attempt]()
        left = self._samples
        self._assign(self._first, next(fresh))
        while left:
            while len(self._jobs) < min(jobs, left):
                self._add_worker()
            worker, answer = self._next_answer()
            job, following = self._jobs[worker], None
            if job.attempt is None:
                self._require_same_dataset(_require_ready(answer))
            elif isinstance(answer, WorkerDiedError):
                self._remove(worker)
                # When memory runs out, the system may kill a worker for what another one did.
                if answer.exit_code == -SIGKILL and job.attempt not in self.killed_once:
                    self.killed_once.add(job.attempt)
                    again.append(job.attempt)
                else:  # further repeats of this sample would each cost a new worker
                    self.killed_once.discard(job.attempt)
                    left -= 1
                    yield job.attempt, _result_of_death(answer, job.journal), True
                continue
            elif isinstance(answer, BaseException):
                raise answer
            else:
                if job.attempt.repeat + 1 < self._plan.repeats:
                    following = Attempt(job.attempt.sample, job.attempt.repeat + 1)
                else:
                    left -= 1
                yield job.attempt, answer, following is None
            if following := following or (again.popleft() if again else next(fresh, None)):
                self._assign(worker, following)
            else:
                self._remove(worker)

    def close(self) -> None:
        for worker in list(self._jobs):
            self._remove(worker)

    def _add_worker(self) -> None:
        environment = {
            **dict.fromkeys(_ONE_THREAD, "1"),
            _IN_WORKER: "1",
            # A dataset that lists its files in a set must get the same order in each worker.
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"),
        }
        self._started += 1
        worker = Worker(self._answers, environment=environment)
        job = self._jobs[worker] = _Job(os.path.join(self._folder, str(self._started)))
        worker.call(in_worker.start, self._plan, job.journal)

    def _assign(self, worker: Worker, attempt: Attempt) -> None:
        self._jobs[worker].attempt = attempt
        worker.restart_clock()
        worker.call(in_worker.load, attempt)

    def _remove(self, worker: Worker) -> None:
        del self._jobs[worker]
        worker.stop()
        worker.wait()

    def _next_answer(self) -> tuple[Worker, Any]:
        timeout = self._plan.timeout
        while True:
            if self._answers.empty():  # or a worker that has answered could look silent
                for worker, job in self._jobs.items():
                    starting = max(timeout, limits.TRIAL_START_SECONDS)
                    worker.kill_if_silent(starting if job.attempt is None else timeout)
            with suppress(queue.Empty):
                worker, _, answer = self._answers.get(timeout=POLL_SECONDS)
                # A removed worker still reports its end, and a killed one may have just answered.
                is_late = worker.hung_for and not isinstance(answer, WorkerDiedError)
                if worker in self._jobs and not is_late:
                    return worker, answer

    def _require_same_dataset(self, ready: Ready) -> None:
        if ready.samples != self._samples:
            raise UsageError(
                f"the dataset has {self._samples:,} samples in one worker and {ready.samples:,} in "
                "another; its function must make the same dataset each time"
            )


def _require_ready(answer: Ready | str | BaseException) -> Ready:
    if isinstance(answer, WorkerDiedError):
        raise UsageError(
            f"a worker {_how_it_ended(answer)} while it made the dataset, before any sample; "
            "check that the dataset can be made in a new Python process"
        )
    if isinstance(answer, BaseException):
        raise answer
    if isinstance(answer, str):
        raise UsageError(answer)
    return answer


def _how_it_ended(death: WorkerDiedError) -> str:
    if death.exit_code is not None and death.exit_code < 0:
        with suppress(ValueError):
            return f"was killed by {signal.Signals(-death.exit_code).name}"
    return str(death) if death.exit_code is None else f"exited with code {death.exit_code}"


def _result_of_death(death: WorkerDiedError, journal: str) -> Result:
    opened, frames = read_journal(journal)
    cause = Cause.SAMPLE_HUNG if death.exit_code is None else Cause.WORKER_DIED
    detail = "as happens when memory runs out" if death.exit_code == -SIGKILL else ""
    return Result(Crash(cause, _how_it_ended(death), detail, frames), files_behind(None, opened))
