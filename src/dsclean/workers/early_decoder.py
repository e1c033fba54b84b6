"""Decodes in a child that loads NumPy and the decoder while this process loads the rest.

The hook decodes only a few images, so loading the decoder would be a third of its time.
"""

from __future__ import annotations

import atexit
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from dsclean import workers
from dsclean.errors import WorkerDiedError
from dsclean.storage import paths
from dsclean.workers.fork import can_fork
from dsclean.workers.pool import Pool

if TYPE_CHECKING:
    from dsclean.model.images import DecodeResult

_MOST_FILES = 100  # with more, the hook starts workers


def start_for(files: Sequence[str]) -> None:
    """Start the child if the hook is likely to decode the images of a few of these files."""
    is_needed = any(paths.is_image(file) or file.endswith((".xml", ".txt")) for file in files)
    if is_needed and len(files) <= _MOST_FILES and can_fork():
        pool = Pool(1, ["simplejpeg", "dsclean.images.integrity"])
        pool.warm_up(1)
        atexit.register(pool.close)
        workers.decode_in_child = partial(_decode, pool)


def _decode(pool: Pool, *arguments: Any) -> DecodeResult:
    """Do what `check_integrity` does. If the child dies, try the image again in one of its own."""
    from dsclean.images.integrity import check_integrity

    pool.submit(0, check_integrity, *arguments)
    answer = pool.next_done()[1]
    if isinstance(answer, WorkerDiedError):
        from contextlib import closing

        from dsclean.workers.isolated_decoder import IsolatedDecoder

        with closing(IsolatedDecoder()) as alone:
            return alone(*arguments)
    if isinstance(answer, BaseException):
        raise answer
    return cast("DecodeResult", answer)
