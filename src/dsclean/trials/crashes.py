"""Describes an exception of the user's code: its cause, its lines, and the files behind it."""

from __future__ import annotations

import errno
import os
import re
import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from dsclean.limits import MIB
from dsclean.model.causes import Cause
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import short
from dsclean.trials.attempts import Crash, Frame

_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_INSTALLED = pattern(r".*[/\\](?:site|dist)-packages[/\\]")
# PyTorch, OpenCV and C++ code have no exception type of their own for this.
_NO_MEMORY = pattern(
    r"(?:can't|cannot|failed to|unable to) allocate|bad_alloc|out of memory|insufficient memory",
    re.IGNORECASE,
)
_SHARED_LIBRARY = pattern(r"\blib[\w+-]+\.so\b")
_LIBRARY_BYTES = 512 * MIB
_CODE = (".py", ".pyc", ".so", ".pyd", ".dll", ".dylib")
_MOST_FILES = 3
_MOST_TEXT = 240
_LONGEST_PATH = 4096
_LARGEST_SAMPLE = 64  # keys; a larger dict is an index of the whole dataset


@cache
def _standard_library() -> str:
    return sysconfig.get_path("stdlib") + os.sep


def is_library(path: str) -> bool:
    return path.startswith(("<frozen ", _standard_library())) or bool(_INSTALLED.match(path))


def without_library_folder(path: str) -> str:
    return _INSTALLED.sub("", path).removeprefix(_standard_library())


def is_data_file(path: str) -> bool:
    """Whether a file that a sample opens can be part of the dataset."""
    return not (
        path.endswith(_CODE)
        or "__pycache__" in path
        or path.startswith(("/proc/", "/sys/"))
        or is_library(path)
    )


def foreign_frames(frames: Iterable[Frame]) -> tuple[Frame, ...]:
    """Leave out dsclean's own frames, and the line that starts the worker."""
    frames = list(frames)
    while frames and frames[-1].path == "<string>" and frames[-1].line == 1:
        frames.pop()
    return tuple(frame for frame in frames if not frame.path.startswith(_OWN_FOLDER))


def failing_frame(frames: Sequence[Frame]) -> Frame | None:
    """Return the innermost line of the user's own code, or else the innermost line."""
    own = (frame for frame in frames if not is_library(frame.path))
    return next(own, frames[0] if frames else None)


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {_text(error)}".removesuffix(": ")


def describe(error: BaseException) -> Crash:
    lines = [
        Frame(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    is_memory = any(map(_is_out_of_memory, _chain(error)))
    cause = Cause.SAMPLE_OUT_OF_MEMORY if is_memory else Cause.SAMPLE_RAISED
    return Crash(cause, type(error).__name__, _text(error), foreign_frames(reversed(lines)))


def files_behind(error: BaseException | None, opened: Sequence[str]) -> tuple[str, ...]:
    """Return the files that a failure is about, the most likely first."""
    in_variables: list[str] = []
    for link in _chain(error):
        if isinstance(link, OSError) and isinstance(link.filename, str | bytes | os.PathLike):
            return (os.fsdecode(link.filename),)
        for frame, _ in reversed(list(traceback.walk_tb(link.__traceback__))):
            if not in_variables and not frame.f_code.co_filename.startswith(_OWN_FOLDER):
                in_variables = [path for v in frame.f_locals.values() for path in _paths_in(v)]
    # A variable may hold only the last part of a path.
    files = list(dict.fromkeys(map(os.path.normpath, [*in_variables, *reversed(opened)])))
    whole = [one for one in files if not any(other.endswith(os.sep + one) for other in files)]
    return tuple(whole[:_MOST_FILES])


def mapped_bytes(error: BaseException, opened: Sequence[str]) -> int:
    """Return the room to add if the cap may have refused to map a file or a library, or else 0."""
    # Paddle loads MKL on first use. Its error names the library, but not the lack of memory.
    if any(_SHARED_LIBRARY.search(_text(link)) for link in _chain(error)):
        return _LIBRARY_BYTES
    is_mapping = any(
        (isinstance(link, OSError) and link.errno == errno.ENOMEM)
        or (_is_out_of_memory(link) and "mmap" in _text(link))
        for link in _chain(error)
    )
    files = {*opened, *files_behind(error, opened)} if is_mapping else ()
    return sum(os.path.getsize(file) for file in files if os.path.isfile(file))


def _text(error: BaseException) -> str:
    try:
        return short(" ".join(str(error).split()), _MOST_TEXT)
    except Exception:  # its own __str__ is broken
        return ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _is_out_of_memory(error: BaseException) -> bool:
    return (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or bool(_NO_MEMORY.search(_text(error)))
    )


def _paths_in(value: object) -> list[str]:
    """Return the path in a variable, or the paths in a dict that describes one sample."""
    with suppress(Exception):  # any method of the user's objects can fail
        if isinstance(value, dict) and len(value) <= _LARGEST_SAMPLE:
            found = [path for item in value.values() if (path := _as_path(item))]
            return found if len(found) <= _MOST_FILES else []
        if path := _as_path(value):
            return [path]
    return []


def _as_path(value: object) -> str | None:
    if not isinstance(value, str | os.PathLike):
        return None
    path = str(os.fsdecode(value))
    if len(path) > _LONGEST_PATH or not is_data_file(path):
        return None
    # An image that is absent is the likely cause, since OpenCV then only returns None.
    is_image = paths.is_image(path) and os.path.dirname(path) and ": " not in path
    return path if is_image or os.path.isfile(path) else None
