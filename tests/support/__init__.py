"""Builders and helpers that the tests share. The datasets themselves are drawn by `generate`."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
from generate.scenes import Scene, save
from generate.voc import xml

import dsclean
from dsclean.storage import Tree, open_store

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
LOGS = ("quarantine.jsonl", "changes.jsonl")


def scan(path, **options):
    """Without worker processes, which would take longer to start than the scan does."""
    return dsclean.scan(path, **{"jobs": 0, **options})


def clean(path, out, **options):
    return dsclean.clean(path, out, **{"jobs": 0, "max_quarantine": 1, **options})


def tree_of(folder):
    return Tree(open_store(str(folder)))


def fix(path, **options):
    return dsclean.fix(path, **{"jobs": 0, "max_quarantine": 1, **options})


def found(report):
    """The errors and warnings, as sorted (rule, record) pairs."""
    pairs = [(f.rule, f.record) for f in report.findings if f.severity != "note"]
    return sorted(pairs, key=str)


def rules_of(report):
    return [rule for rule, _ in found(report)]


def contents(folder, logs=False):
    files = {p.relative_to(folder).as_posix(): p for p in Path(folder).rglob("*") if p.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if logs or name not in LOGS}


def movable_contents(folder, logs=False):
    """As `contents`, without what depends on where a copy is: the absolute paths into it."""
    here = Path(folder).resolve().as_posix().encode()
    files = {name: data.replace(here, b"COPY") for name, data in contents(folder, logs).items()}
    if logs:
        lines = files["changes.jsonl"].splitlines(keepends=True)
        files["changes.jsonl"] = b"".join(line for line in lines if b'"set-path"' not in line)
    return files


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in [target, *filter(Path.is_dir, target.rglob("*"))]:
        folder.chmod(0o755)
    return target


def replace_in(path, old, new, count=1):
    old, new = (text.encode() if isinstance(text, str) else text for text in (old, new))
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, count))


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def validate(document, schema):
    text = (ROOT / "schemas" / f"{schema}.schema.json").read_text("utf-8")
    jsonschema.validate(document, json.loads(text))


def set_boxes(voc, number, *boxes, size=(320, 240)):
    """Replaces a record's XML in the `voc` fixture."""
    path = voc / "Annotations" / f"{number:04d}.xml"
    save(path, xml(Scene(f"{number:04d}", size, list(boxes), None)))
    return path


def words_of(command):
    """Split a printed command as this system's shell does."""
    if os.name == "nt":
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return shlex.split(command)


def run_cli(*words, **options):
    """The command line in a process of its own."""
    command = [sys.executable, "-m", "dsclean", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
