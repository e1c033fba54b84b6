"""The main loop of a worker process."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import time
from importlib import import_module
from typing import Any

from dsclean.workers import heartbeat

_HEARTBEAT_SECONDS = 0.2
_LARGE_BLOCK = 8 << 20


def serve(preload: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops us
    # What a library prints must not get mixed with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    answers.write(heartbeat.READY)
    # A user's loader may read its input, or fork. Its child must not hold the pipe open, or the
    # parent would never see that this process has ended.
    calls, nothing = os.fdopen(os.dup(0), "rb"), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, answers.fileno()))
    last_sent = time.monotonic()

    def send(kind: str, value: Any) -> None:
        nonlocal last_sent
        answers.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))
        answers.flush()
        last_sent = time.monotonic()

    def send_heartbeat() -> None:
        if time.monotonic() - last_sent > _HEARTBEAT_SECONDS:
            send("alive", None)

    gc.disable()
    heartbeat.beat = send_heartbeat
    for name in filter(None, preload.split(",")):
        import_module(name)
    # Records have no cycles. At the default of 700, collecting would take a tenth of the time.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    # Once glibc has freed a block of this size, it keeps smaller ones for reuse. Otherwise it
    # returns each large array to the system, and the next one pays for fresh pages.
    bytes(_LARGE_BLOCK)
    while True:
        try:
            function, arguments = pickle.load(calls)
        except (EOFError, pickle.UnpicklingError):
            return  # the parent is gone
        try:
            answer = "result", function(*arguments)
        except Exception as error:
            answer = "error", _portable(error)
        send(*answer)


def _portable(error: Exception) -> Exception:
    import traceback

    error.add_note(traceback.format_exc())
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(traceback.format_exc())
    return error
