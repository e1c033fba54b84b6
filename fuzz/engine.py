"""Fuzzes one target in this process, until the time is up or the process dies. run.py starts it."""

import os
import random
import re
import sys
import time
import traceback
from pathlib import Path
from unittest import mock

import atheris
from run import ROOT

# Coverage halves the speed of what it watches, so it is taken only of the parsers and splicers.
WATCHED = ("formats", "images", "text", "why", "config", "trainers.configs", "cleaning.in_place")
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


def keep_if_smallest(findings, kind, data):
    file = findings / f"{kind}.input"
    if not file.exists() or len(data) < file.stat().st_size:
        file.write_bytes(data)
        file.with_suffix(".txt").write_text(traceback.format_exc(), errors="replace")


def fuzz(target, folder, seconds):
    runs, started = 0, time.monotonic()
    # This is written after each run, so that it is right even if the process is killed.
    progress = os.open(folder / "progress", os.O_WRONLY | os.O_CREAT)

    def run_one(data):
        nonlocal runs
        runs += 1
        before = time.process_time()
        try:
            target(data)
            # The first runs pay for imports.
            assert runs < 100 or time.process_time() - before < SLOW_SECONDS, "slow"
        except Exception as error:
            keep_if_smallest(folder / "findings", kind_of(error), data)
        spent = time.monotonic() - started
        os.pwrite(progress, b"%12d %12.2f" % (runs, spent), 0)
        if spent >= seconds:
            os._exit(0)  # libFuzzer never returns

    flags = [f"-artifact_prefix={folder}/findings/", "-timeout=30", "-max_len=16384"]
    atheris.Setup([sys.argv[0], *flags, str(folder / "corpus")], run_one, custom_mutator=mutate)
    atheris.Fuzz()


def unwatched_modules():
    source = ROOT / "src"
    names = (".".join(p.relative_to(source).with_suffix("").parts) for p in source.rglob("*.py"))
    return [name for name in names if not name.removeprefix("dsclean.").startswith(WATCHED)]


def main(name, folder, work, seconds):
    # The context stays open, since dsclean imports most of its modules on first use.
    with atheris.instrument_imports(include=["dsclean"], exclude=unwatched_modules()):
        from targets import TARGETS

        # Each trainer's verdict costs a fifth of a tiny scan, and parses nothing.
        mock.patch("dsclean.scanning.run.find_candidates", lambda _: ()).start()
        target = TARGETS[name]
        for number, seed in enumerate(target.prepare(work)):
            (folder / "corpus" / str(number)).write_bytes(seed)
            if not number:
                target(seed)  # so that most imports are done before the clock starts
        fuzz(target, folder, seconds)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]))
