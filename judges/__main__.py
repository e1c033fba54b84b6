"""Runs real loaders on datasets with one fault each, and compares what they do with what dsclean
says. Prints each disagreement, then a table, and exits with 1 if there was any.

DSCLEAN_JUDGES_ENVS names the folder for the loaders' environments (default .venv-judges).
DSCLEAN_CORPUS names a folder of real datasets, which must load after `clean --trainer`.
"""

import argparse
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from judges import corpus, crops, environments, product
from judges.faults import faults_for
from judges.loaders import LOADERS, Loader
from judges.runner import Runner, RunnerError
from judges.table import table
from judges.trial import Tally, judge_fault


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m judges",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--only", action="append", metavar="GLOB", help="such as 'ultralytics/*' or '*/voc/list-*'")
    add("--seed", type=int, default=0, help="the first seed of the random damage (default 0)")
    add("--random", type=int, default=8, metavar="N", help="how many seeds to run (default 8)")
    add("--keep", type=Path, metavar="DIR", help="keep datasets, results and tracebacks in DIR")
    add("--markdown", action="store_true", help="print the table for docs/trainers.md")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists() and any(arguments.keep.iterdir()):
        parser.error(f"{arguments.keep} is not empty")
    return arguments


def trials_for(loader: Loader, arguments: argparse.Namespace) -> dict[str, Callable]:
    seeds = range(arguments.seed, arguments.seed + arguments.random)
    trials = {
        f"{loader.name}/{fault.name}": partial(judge_fault, fault)
        for fault in faults_for(loader, seeds)
    }
    for dataset in corpus.sets_for(loader):
        trials[f"{loader.name}/corpus-{dataset.name}"] = partial(corpus.judge_set, dataset)
    if loader.name == "paddledet/wider":
        trials[f"{loader.name}/trial-giant-crop"] = partial(crops.judge_trial, loader.environment)
    return {
        name: trial
        for name, trial in trials.items()
        if any(fnmatchcase(name, pattern) for pattern in arguments.only or ["*"])
    }


def judge_loader(
    loader: Loader, trials: dict[str, Callable], keep: Path | None
) -> tuple[str, Tally]:
    """Return the loader's version and its results."""
    tally, trainer = Tally(), product.profile(loader.trainer)
    python = environments.python_of(loader.environment)
    module = f"judges.runners.run_{loader.package}"
    with (
        tempfile.TemporaryDirectory(prefix="judges-") as scratch,
        Runner(python, module, loader.format, Path(scratch)) as runner,
    ):
        for name, trial in trials.items():
            folder = (keep or Path(scratch)).resolve() / name
            try:
                trial(name, trainer, runner, folder, tally)
            except RunnerError as error:
                raise RunnerError(f"{name}: {error}") from None
            except Exception as error:
                traceback.print_exc()
                tally.fail(name, f"EXCEPTION: {error!r}")
            if not keep:
                shutil.rmtree(folder)
        return runner.version, tally


def main() -> int:
    arguments = parse_arguments()
    work = {loader: trials for loader in LOADERS if (trials := trials_for(loader, arguments))}
    if not work:
        sys.exit("--only matches nothing; a name looks like ultralytics/yolo/label-bom")
    for name in sorted({loader.environment for loader in work}):
        environments.prepare(name)
    results, failed = [], False
    with ProcessPoolExecutor(min(len(work), os.cpu_count() or 1, 4)) as pool:
        judged = pool.map(partial(judge_loader, keep=arguments.keep), work, work.values())
        for loader, (version, tally) in zip(work, judged, strict=True):
            results.append((loader.name, version, tally.counts))
            for line in tally.failures:
                failed = True
                print(line, file=sys.stderr if arguments.markdown else sys.stdout, flush=True)
    print(table(sorted(results), arguments.markdown))
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RunnerError as error:
        sys.exit(str(error))
