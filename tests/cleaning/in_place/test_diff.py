"""`--diff`, with `git apply` as its judge."""

import io
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from generate.scenes import save
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLES, clean, contents, replace_in
from support.git import git
from support.in_place import applied_diff, git_apply

from dsclean.cleaning.in_place.diff.lines import hunks
from dsclean.cleaning.in_place.diff.patch import patch_lines
from dsclean.cleaning.in_place.draft import Draft
from dsclean.cleaning.in_place.journal import Run
from dsclean.cli.fix import _for_a_terminal

XML = "Annotations/0001.xml"
SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "gbk": lambda text: ('<?xml version="1.0" encoding="gbk"?>\n' + text).encode("gbk"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_line_ends_and_encodings_through_a_pipe(faulty, tmp_path, spelling):
    for path in (faulty / XML, faulty / "Annotations/0002.xml"):
        save(path, SPELLINGS[spelling](path.read_text().replace("ball", "皮球")))
    clean(faulty, tmp_path / "out")
    words = [sys.executable, "-m", "dsclean", "fix", faulty, "--diff", "--jobs", "0"]
    done = subprocess.run(words, capture_output=True, check=True)
    git_apply(done.stdout, faulty)
    assert contents(faulty) == contents(tmp_path / "out")
    assert b"xmin=20" in done.stdout if spelling == "utf-16" else b"<xmin>20<" in done.stdout
    assert b"Nothing was changed" in done.stderr


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
@pytest.mark.parametrize("where", ["", "my data/voc"])
def test_in_a_repository_it_applies_at_the_top_and_in_the_dataset(
    faulty, tmp_path, algorithm, where
):
    top = tmp_path / "repository"
    inner = shutil.copytree(faulty, top / "my data/voc")
    git("init", "-q", f"--object-format={algorithm}", top)
    clean(faulty, tmp_path / "out")
    applied_diff(inner, top / where)
    assert contents(inner) == contents(tmp_path / "out")


def test_tfrecord_and_one_line_json_get_a_summary(tmp_path):
    shards, coco = (shutil.copytree(SAMPLES / n, tmp_path / n) for n in ("tfrecord", "coco"))
    index = coco / "annotations/instances_train.json"
    save(index, json.dumps(json.loads(index.read_text())))
    patch = applied_diff(shards).decode()
    assert "#   train.record#5: size-invalid: set-size: 0×0 -> 320×240\n" in patch
    assert "#   train.record#6: image-corrupt: quarantine: " in patch
    assert len(patch) < 3000  # only the bytes that differ
    patch = applied_diff(coco).decode()
    assert "size-invalid: set-size: 0×0 -> 320×240\n" in patch
    assert max(map(len, patch.splitlines())) < 300


def test_a_terminal_gets_no_control_character_and_no_binary_data(faulty):
    replace_in(faulty / "Annotations/0002.xml", "sunny", "\x9b31m")
    save(faulty / XML, (faulty / XML).read_text().encode("utf-16"))
    lines = list(_for_a_terminal(io.BytesIO(applied_diff(faulty))))
    assert lines[lines.index("GIT binary patch") + 1] == ""
    assert "-\t<weather>\\x9b31m</weather> <!-- not a VOC tag -->" in lines


def judge(old, new, name="file.txt", new_name=None):
    """Return the patch from `old` to `new`, after git has made exactly that change with it."""
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as folder:
        draft = Draft(Run(os.path.realpath(root), folder))
        if old is not None:
            Path(root, name).write_bytes(old)
        draft.remove(name) if new is None else draft.write(name, [new], new_name)
        if patch := b"".join(patch_lines(draft, [(name, "a\nnote")])):
            git_apply(patch, root)
        assert contents(root) == ({} if new is None else {new_name or name: new})
    return patch


@pytest.mark.parametrize("name", ["a b.txt", "猫 é.txt", "猫.txt", 'q"\\\t\n.txt', "\udce9.txt"])
@pytest.mark.parametrize("old", [b"", b"one\n", b"\0one"])
def test_any_name_for_any_kind_of_change(name, old):
    for new in (None, b"", b"two", b"\0two"):
        judge(old, new, name)
        judge(old, new or b"", name, f"new {name}")
    judge(old, old, name, f"new {name}")
    judge(None, old, name)


@given(st.integers(), st.sampled_from([5, 300, 3000]), st.sampled_from([2, 50]), st.booleans())
def test_random_edits_to_repetitive_files(seed, size, variety, is_binary):
    draw = random.Random(seed)

    def lines(number):
        end = b"\0" * 9 if is_binary else draw.choice([b"\n", b"\r\n"])
        return [b"-- %d%b" % (draw.randrange(variety), end) for _ in range(number)]

    new = list(old := lines(size))
    for _ in range(draw.randrange(1, 30)):
        at = draw.randrange(len(new) + 1)
        new[at : at + draw.choice([0, 1, 7, 250])] = lines(draw.choice([0, 1, 7, 250]))
    judge(b"".join(old), b"".join(new)[: draw.choice([None, -1])])


def test_a_removed_entry_does_not_put_the_rest_out_of_step():
    entries = [{"id": n, "bbox": [1, 2, 3, n], "flags": [0] * 6} for n in range(3000)]
    old, new = (json.dumps(own, indent=1).encode() for own in (entries, entries[:7] + entries[8:]))
    marks = [line[:1] for line in hunks(old, new)]
    assert (marks.count(b"-"), marks.count(b"+")) == (17, 0)


def test_a_large_binary_file_needs_only_the_bytes_that_differ():
    old = random.Random(0).randbytes(20 << 20)
    new = old[:1000] + b"new" + old[5000:-70_000] + old[-100:]
    assert len(judge(old, new)) < 1000
