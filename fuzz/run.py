"""Fuzzes dsclean's own parsers and splicers. Run by hand, on Linux or macOS:

    pip install atheris
    python fuzz/run.py voc-xml --seconds 180
    python fuzz/run.py voc-xml --replay FILE

The targets are in targets.py. The corpus, and the smallest input for each kind of failure, go to
a temporary folder whose name is printed. A failure does not end the run, but makes the exit code 1.
Turn each into a test in tests/test_fuzz_findings.py.
"""

import argparse
import os
import random
import re
import sys
import tempfile
import time
import traceback
from contextlib import nullcontext
from pathlib import Path

import atheris

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "sample_data"))

WATCHED = ("formats", "images", "text", "why")
SLOW_SECONDS = 2
WORD = re.compile(rb"[\w.+-]+")
ODD_WORDS = [
    *b'0 -1 1 2 0.5 999 1e308 1e999 -1e308 1e-320 nan NaN inf 1_0 1,5 null true [] {} "" .'.split(),
    *rb"../x /x a\b \ud800 \u0000 &#10; &amp; <![CDATA[7]]> <!--x--> <a/> *a &a".split(),
    *(word.encode() for word in ("", " ", "\0", "\r", "\n", "\x85", "\u2028", "²", "٣", "行人")),
    *(b"\xe9", b"9" * 20, b"9" * 400, b"9" * 4400),
]


def mutate(data, most, seed):
    """A whole scan is slow, so most changes keep the syntax and get past the first parser."""
    chance, words = random.Random(seed), list(WORD.finditer(data, 1))
    roll = chance.random()
    if roll < 0.35 or not words:
        return atheris.Mutate(data, most)
    if roll < 0.85:
        word = chance.choice(words)
        new = chance.choice(ODD_WORDS) if roll < 0.75 else chance.choice(words)[0]
        return (data[: word.start()] + new + data[word.end() :])[:most]
    lines = data[1:].splitlines(keepends=True)
    at = chance.randrange(len(lines))
    lines[at : at + 1] = chance.choice([[], [lines[at], chance.choice(lines)]])
    return (data[:1] + b"".join(lines))[:most]


def kind_of(error):
    place = traceback.extract_tb(error.__traceback__)[-1]
    detail = str(error).partition(" ")[0] if isinstance(error, AssertionError) else place.lineno
    return f"{type(error).__name__}-{Path(place.filename).stem}-{detail}"


def fuzz(name, target, seeds, folder, seconds):
    (folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (folder / "corpus" / str(number)).write_bytes(seed)
    smallest, runs, deadline = {}, 0, time.monotonic() + seconds

    def run_one(data):
        nonlocal runs
        runs += 1
        started = time.process_time()
        try:
            target(data)
            # The first runs pay for imports.
            assert runs < 100 or time.process_time() - started < SLOW_SECONDS, "slow"
        except Exception as error:
            kind = kind_of(error)
            if len(data) < smallest.get(kind, sys.maxsize):
                smallest[kind] = len(data)
                (folder / f"{kind}.input").write_bytes(data)
                (folder / f"{kind}.txt").write_text(traceback.format_exc(), errors="replace")
        if time.monotonic() > deadline:
            print(f"{name}: {runs:,} runs in {seconds} s; failures: {list(smallest)}", flush=True)
            os._exit(bool(smallest))  # libFuzzer never returns

    flags = [f"-artifact_prefix={folder}/", "-timeout=60", "-max_len=16384", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *flags, str(folder / "corpus")], run_one, custom_mutator=mutate)
    atheris.Fuzz()


def unwatched_modules():
    """Coverage is taken of the parsers alone, as it halves the speed of what it watches."""
    source = ROOT / "src"
    names = (".".join(p.relative_to(source).with_suffix("").parts) for p in source.rglob("*.py"))
    return [name for name in names if name.split(".")[1] not in WATCHED]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target")
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--replay", type=Path, help="run one saved input, and show its traceback")
    options = parser.parse_args()
    # The context stays open, since dsclean imports most of its modules on first use.
    watching = atheris.instrument_imports(include=["dsclean"], exclude=unwatched_modules())
    with nullcontext() if options.replay else watching:
        from targets import TARGETS

        if options.target not in TARGETS:
            parser.error(f"the targets are {', '.join(TARGETS)}")
        target = TARGETS[options.target]
        folder = Path(tempfile.mkdtemp(prefix=f"dsclean-fuzz-{options.target}-"))
        print(folder, flush=True)
        seeds = list(target.prepare(folder))
        if options.replay:
            target(options.replay.read_bytes())
        else:
            fuzz(options.target, target, seeds, folder, options.seconds)


if __name__ == "__main__":
    main()
