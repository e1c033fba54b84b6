"""`python -m judges.runners MODULE FORMAT LOG`: runs a loader on one dataset after another.

The first line of output gives the version. After that, each line of input is the path of a dataset,
and each line of output is a JSON object: `{"stopped": traceback}`, or `{"images": [...]}` with a
`"score"` if the loader is an evaluator. What the loader itself prints goes to the file LOG.

MODULE has `VERSION`, and a function `load_FORMAT(root)` that returns the second kind of answer.
"""

import faulthandler
import importlib
import json
import os
import random
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import numpy as np

from judges.runners import offline

SECONDS_FOR_A_DATASET = 240
# A damaged number can make a loader ask for all the memory of the machine.
MEMORY_BYTES = 6 << 30


def send(answers: TextIO, answer: dict) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    print(json.dumps({**answer, "network": offline.attempts}), file=answers, flush=True)
    offline.attempts.clear()


def serve(load: Callable[[Path], dict], answers: TextIO) -> None:
    for line in sys.stdin:
        signal.alarm(SECONDS_FOR_A_DATASET)
        # So that flips and crops do not depend on the datasets that came before.
        random.seed(0)
        np.random.seed(0)
        try:
            answer = load(Path(line.rstrip("\n")))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            last_line = f"{type(error).__name__}: {' '.join(str(error).split())}"
            answer = {"stopped": traceback.format_exc(), "last_line": last_line}
        signal.alarm(0)
        send(answers, answer)


def serve_and_restart(load: Callable[[Path], dict], answers: TextIO) -> None:
    """Serve in a child process, so that a restart after a hard crash need not import again."""
    while True:
        if (child := os.fork()) == 0:
            serve(load, answers)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == 0:
            return
        how = f"killed by {signal.Signals(-code).name}" if code < 0 else f"ended with code {code}"
        send(answers, {"stopped": f"process {how}", "last_line": f"process {how}"})


def main(module_name: str, dataset_format: str, log: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    log_file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log_file, 1)
    os.dup2(log_file, 2)
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    offline.forbid_network()
    module = importlib.import_module(module_name)
    send(answers, {"version": module.VERSION})
    serve_and_restart(getattr(module, f"load_{dataset_format}"), answers)


main(*sys.argv[1:])
