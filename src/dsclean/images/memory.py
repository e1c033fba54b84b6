"""Finds out whether a decoder may have failed for lack of memory.

Most decoders report a failed allocation in the same words as damaged data, and some crash.
"""

from __future__ import annotations

import mmap

from dsclean import limits

_BYTES_PER_PIXEL = {"jpeg2000": 40, "avif": 24}
_USUAL_BYTES_PER_PIXEL = 16
_DECODER_BYTES = 32 * limits.MIB  # for its code and its threads


def require_memory(kind: str, pixels: int) -> None:
    """Raise MemoryError unless this process can get the memory to decode such an image."""
    size = _DECODER_BYTES + pixels * _BYTES_PER_PIXEL.get(kind, _USUAL_BYTES_PER_PIXEL)
    try:
        mmap.mmap(-1, size, access=mmap.ACCESS_COPY).close()  # no page is touched, so it is quick
    except (OSError, OverflowError):
        raise MemoryError from None
