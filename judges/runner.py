"""Starts a runner and asks it to load datasets."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Self

CHECKOUT = Path(__file__).resolve().parent.parent


class RunnerError(Exception):
    """The runner itself failed, or its loader tried to use the network."""


class Runner:
    """One loader in a process of its own. `scratch` is a folder that it may fill."""

    def __init__(self, python: Path, module: str, dataset_format: str, scratch: Path) -> None:
        self.module, self.log = module, scratch / "log.txt"
        # Not the dataset's folder: a trainer is started from the user's project.
        project = scratch / "project"
        project.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        self.process = subprocess.Popen(
            [python, "-m", "judges.runners", module, dataset_format, self.log],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=project,
            encoding="utf-8",
            env={
                **os.environ,
                "PYTHONPATH": str(CHECKOUT),
                "PYTHONUTF8": "1",
                "PYTHONDONTWRITEBYTECODE": "",  # without bytecode, each start takes 20 s more
                "HOME": str(scratch),
                "MPLCONFIGDIR": str(python.parent.parent / "matplotlib"),  # its font list is slow
                "TMPDIR": str(scratch),
                "CUDA_VISIBLE_DEVICES": "",
                # Thread pools do not survive a fork.
                "OMP_NUM_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
                "MKL_NUM_THREADS": "1",
            },
        )
        try:
            self.version = self._answer()["version"]
        except RunnerError:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def load(self, dataset: Path) -> dict:
        """Return the loader's answer, with all that it printed under "log".

        Loaders write caches and rewrite images, so this one gets a copy. The copy takes the place
        of the dataset meanwhile, because a list may hold absolute paths.
        """
        aside = dataset.rename(dataset.with_name(f"{dataset.name}.aside"))
        try:
            shutil.copytree(aside, dataset, symlinks=True)
            print(dataset, file=self.process.stdin, flush=True)
            return self._answer()
        finally:
            shutil.rmtree(dataset, ignore_errors=True)
            aside.rename(dataset)

    def _answer(self) -> dict:
        line = self.process.stdout.readline()
        log = self.log.read_text("utf-8", "replace")
        self.log.write_text("")
        if not line:
            raise RunnerError(f"{self.module} ended:\n{log}")
        answer = json.loads(line)
        if answer["network"]:
            raise RunnerError(f"{self.module} tried to use the network: {answer['network']}")
        return {**answer, "log": log}
