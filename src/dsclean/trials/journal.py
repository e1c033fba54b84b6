"""A file in which a worker notes what it is doing, so that the parent can explain its death.

It has a JSON string for each file that the current sample opened, and faulthandler's traceback.
"""

from __future__ import annotations

import faulthandler
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from dsclean.text.patterns import pattern
from dsclean.trials.attempts import Frame
from dsclean.trials.crashes import foreign_frames, is_data_file

_FRAME = pattern(r'  File "(.*)", line (\d+) in ')
_ESCAPE = pattern(r"\\(?:x([89a-f][0-9a-f])|u([0-9a-f]{4})|U([0-9a-f]{8}))")
_DUMP_AT = 0.9  # of the time limit, so that the traceback is written before the parent kills
_MOST_OPENED = 100


class Journal:
    def __init__(self, path: str) -> None:
        self.opened: list[str] = []
        self._is_recording = False
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        faulthandler.enable(self._file, all_threads=False)
        sys.addaudithook(self._on_event)
        if hasattr(opencv := sys.modules.get("cv2"), "imread"):
            self._watch_imread(opencv)

    @contextmanager
    def recording(self, timeout: float) -> Iterator[None]:
        os.ftruncate(self._file, 0)
        self.opened, self._is_recording = [], True
        faulthandler.dump_traceback_later(timeout * _DUMP_AT, file=self._file)
        try:
            yield
        finally:
            self._is_recording = False
            faulthandler.cancel_dump_traceback_later()

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(arguments[0])

    def _watch_imread(self, opencv: Any) -> None:
        """OpenCV opens files in C++, where Python's audit hook sees nothing."""
        original = opencv.imread

        @wraps(original)
        def imread(*arguments: Any, **keywords: Any) -> Any:
            self._note(arguments[0] if arguments else keywords.get("filename"))
            return original(*arguments, **keywords)

        opencv.imread = imread

    def _note(self, file: object) -> None:
        if self._is_recording and isinstance(file, str | bytes | os.PathLike):
            path = str(os.fsdecode(file))
            if len(self.opened) < _MOST_OPENED and is_data_file(path):
                self.opened.append(path)
                with suppress(OSError):  # a full disk is not the sample's fault
                    os.write(self._file, f"{json.dumps(path)}\n".encode())


def read_journal(path: str) -> tuple[list[str], tuple[Frame, ...]]:
    """Return the files that the last sample opened, and the lines that it was running."""
    opened: list[str] = []
    frames: list[Frame] = []
    with suppress(OSError, ValueError), open(path, encoding="ascii", errors="replace") as lines:
        for line in lines:
            if line.startswith('"'):
                opened.append(json.loads(line))
            elif match := _FRAME.match(line):
                name = _ESCAPE.sub(lambda code: chr(int(code[0][2:], 16)), match[1])
                frames.append(Frame(name, int(match[2])))
            elif "most recent call first" in line:
                frames = []  # the main thread comes last
    return opened, foreign_frames(frames)
