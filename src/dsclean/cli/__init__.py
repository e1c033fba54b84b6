"""The command line. Exit codes: 0 fine, 1 errors in the data, 2 could not run."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from dsclean import workers
from dsclean.cli.parser import build_parser
from dsclean.errors import DscleanError, defect_words
from dsclean.text.wording import printable

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a terminal may lack a label's script
            stream.reconfigure(encoding=_encoding_for(stream), errors="backslashreplace")
    if argv is None:  # the process is ours: its many small objects hold no cycles
        gc.set_threshold(100_000)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy then imports sooner
        workers.may_fork = True
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["hook"]:
            if argv is None:
                import_module("dsclean.workers.early_decoder").start_for(words)
            words = import_module("dsclean.cli.hook").protect_file_names(words)
        arguments = build_parser(*words[:1]).parse_args(words)
        code: int = import_module(f"dsclean.cli.{arguments.command}").run(arguments)
    except KeyboardInterrupt:
        _complain("interrupted")
        return _INTERRUPTED
    except DscleanError as error:
        _complain(str(error))
        return 2
    except Exception as error:
        if os.environ.get("DSCLEAN_DEBUG"):
            raise
        _complain(defect_words(error))
        return 2
    if argv is None:
        gc.freeze()  # or Python looks through every object for cycles before it exits
    return code


def _encoding_for(stream: io.TextIOWrapper) -> str:
    """Choose UTF-8 on Windows, where files and pipes get a code page that lacks most scripts."""
    is_chosen = os.environ.get("PYTHONIOENCODING", "").partition(":")[0]
    return "utf-8" if os.name == "nt" and not is_chosen else stream.encoding


def _complain(message: str) -> None:
    with suppress(OSError):
        print(f"dsclean: {printable(message)}", file=sys.stderr)
