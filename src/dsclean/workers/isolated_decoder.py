"""Decodes images in a child process: on Dask, and after a worker has died on one of them."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from importlib import import_module
from typing import cast

from dsclean.errors import WorkerDiedError
from dsclean.images.header import read_header
from dsclean.images.integrity import check_integrity
from dsclean.images.memory import require_memory
from dsclean.model.causes import Cause
from dsclean.model.images import DecodeResult
from dsclean.workers import heartbeat
from dsclean.workers.pool import SIGKILL, Pool

_threads = threading.local()


class IsolatedDecoder(Pool):
    """Decodes one image at a time in a child process, to find the one that causes a crash."""

    def __init__(self) -> None:
        super().__init__(1)

    def while_waiting(self) -> None:
        heartbeat.beat()

    def __call__(self, data: bytes, kind: str, test_blank: bool, keep_pixels: bool) -> DecodeResult:
        if not self._tickets:  # a child that cannot even start is not the image's fault
            self.submit(0, os.getpid)
            if isinstance(failure := self.next_done()[1], BaseException):
                raise failure
        self.submit(0, check_integrity, data, kind, test_blank, keep_pixels)
        answer = self.next_done()[1]
        if isinstance(answer, WorkerDiedError):
            # The system sends SIGKILL when memory runs out.
            if answer.exit_code == -SIGKILL or not self._has_memory_for(data):
                raise MemoryError
            detail = f"stopped the decoder twice: retried alone, it {answer}"
            return DecodeResult(Cause.DECODER_CRASH, detail)
        if isinstance(answer, BaseException):
            raise answer
        return cast(DecodeResult, answer)

    def _has_memory_for(self, data: bytes) -> bool:
        """Return whether a new child has enough memory. Without it, a decoder can crash."""
        header = read_header(data)
        self.submit(0, _load_decoders_and_reserve, header.kind, header.width * header.height)
        return self.next_done()[1] is None


def decode_with_time_limit(data: bytes, kind: str, *wanted: bool) -> DecodeResult:
    """Decode for a Dask worker, whose threads nobody can stop. Each thread keeps one child."""
    if not hasattr(_threads, "decoder"):
        _threads.decoder = IsolatedDecoder()
    with suppress(MemoryError):  # which a child that someone has killed also looks like
        result: DecodeResult = _threads.decoder(data, kind, *wanted)
        if result.trouble is not Cause.DECODER_CRASH:
            return result
    return cast(DecodeResult, _threads.decoder(data, kind, *wanted))


def _load_decoders_and_reserve(kind: str, pixels: int) -> None:
    for module in ("simplejpeg", "dsclean.images.pillow"):
        import_module(module)
    require_memory(kind, pixels)
