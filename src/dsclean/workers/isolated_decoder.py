"""Decodes images in a child process, after a worker has died on one of them."""

from __future__ import annotations

import os
from typing import cast

from dsclean.errors import WorkerDiedError
from dsclean.images.integrity import check_integrity
from dsclean.model.causes import Cause
from dsclean.model.images import DecodeResult
from dsclean.workers import heartbeat
from dsclean.workers.pool import Pool


class IsolatedDecoder(Pool):
    """Decodes one image at a time in a child process, so that a death names its image."""

    def __init__(self) -> None:
        super().__init__(1)

    def while_waiting(self) -> None:
        heartbeat.beat()

    def __call__(self, data: bytes, kind: str, test_blank: bool) -> DecodeResult:
        if not self._tickets:  # a child that cannot even start is not the image's fault
            self.submit(0, os.getpid)
            if isinstance(failure := self.next_done()[1], BaseException):
                raise failure
        self.submit(0, check_integrity, data, kind, test_blank)
        answer = self.next_done()[1]
        if isinstance(answer, WorkerDiedError):
            detail = f"stopped the decoder twice: retried alone, it {answer}"
            return DecodeResult(Cause.DECODER_CRASH, detail)
        if isinstance(answer, BaseException):
            raise answer
        return cast(DecodeResult, answer)
