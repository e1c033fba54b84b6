"""Targets whose input is one file of a tiny dataset, and what must hold for any such input."""

import contextlib
import gzip
import io
import shutil
from importlib import import_module
from unittest import mock

from generate import scenes
from run import ROOT
from support import contents

import dsclean
from dsclean.config.load import load_settings
from dsclean.formats.tfrecord.framing import framed
from dsclean.model.records import Record
from dsclean.scanning.open import open_datasets

REFUSALS = dsclean.UsageError, dsclean.CleanRefusedError


def _trainers_of(name):
    profiles = sorted((ROOT / "src/dsclean/trainers/profiles").glob("*.toml"))
    return [path.stem for path in profiles if f"[loaders.{name}]" in path.read_text("utf-8")]


class Dataset:
    """The input replaces a file. The copy must have no error.

    The first byte chooses the file, and the trainer, since many edits are made only for one.
    """

    def __init__(self, name, *patterns, extra=None, seeds=()):
        self.name, self.patterns, self.extra, self.seeds = name, patterns, extra or {}, seeds
        self.trainers = [None, *_trainers_of(name)]
        self.options = {"jobs": 0, "cache": False, "images": "header", "format": name}

    def prepare(self, folder):
        self.root, self.out = folder / "dataset", folder / "out"
        chosen = [scenes.scene(n, "train" if n < 2 else "val", objects=1) for n in range(3)]
        chosen[0].boxes += [("kite", 90, 9, 30, 70), ("ball", 5, 5, 5, 9)]  # a repair and a drop
        import_module(f"generate.{self.name}").write(self.root, chosen)
        for name, content in self.extra.items():
            scenes.save(
                self.root / name, content(self.root / name) if callable(content) else content
            )
        self.files = [min(self.root.glob(pattern)) for pattern in self.patterns]
        for index, (pattern, file) in enumerate(zip(self.patterns, self.files, strict=True)):
            for source in sorted((ROOT / "sample_data" / self.name).glob(pattern)):
                yield bytes([index]) + self.seed(source.read_bytes())
            for choice in range(index, len(self.files) * len(self.trainers), len(self.files)):
                yield bytes([choice]) + self.seed(file.read_bytes())
        yield from (b"\0" + seed.encode() for seed in self.seeds)

    def seed(self, content):
        return content

    def content(self, data):
        return data

    def __call__(self, data):
        choice, index = divmod(int.from_bytes(data[:1]), len(self.files))
        file, trainer = self.files[index], self.trainers[choice % len(self.trainers)]
        original = file.read_bytes()
        file.write_bytes(self.content(data[1:]))
        try:
            self.check(self.options | ({"trainer": trainer} if trainer else {}))
        except Exception as error:
            error.add_note(f"The input is {file.relative_to(self.root)}, with trainer {trainer}.")
            raise
        finally:
            scenes.save(file, original)
            shutil.rmtree(self.out, ignore_errors=True)

    def check(self, options):
        try:
            dsclean.clean(self.root, self.out, max_quarantine=1, **options)  # it scans first
        except REFUSALS:
            assert not self.out.exists(), "refusal left a copy"
            return
        findings = dsclean.scan(self.out, **options).findings
        errors = [finding for finding in findings if finding.severity == "error"]
        assert not errors, f"{errors[0].rule} in the copy: {errors[0]}"


class Examples(Dataset):
    """The input is one Example. It gets right checksums, or nothing would reach the parser."""

    def seed(self, content):
        return content[12 : 12 + int.from_bytes(content[:8], "little")]

    def content(self, data):
        return b"".join(framed(data))


class Frames(Dataset):
    """The input is a whole shard, plain or compressed."""

    def prepare(self, folder):
        list(super().prepare(folder))
        shard = b"\0" + self.files[0].read_bytes()
        return [shard, shard[:1] + gzip.compress(shard[1:])]


class InPlace(Dataset):
    """A diff changes nothing, and an undo brings back every byte that fix changed."""

    def check(self, options):
        shutil.copytree(self.root, self.out)
        before, options = contents(self.out, logs=True), {"max_quarantine": 1, **options}
        with contextlib.suppress(*REFUSALS):
            dsclean.fix(self.out, diff=io.BytesIO(), **options)
            assert contents(self.out, logs=True) == before, "diff changed the source"
            dsclean.fix(self.out, **options)
            dsclean.undo_fix(self.out)
        after = contents(self.out, logs=True)
        after = {name: data for name, data in after.items() if not name.startswith(".dsclean/")}
        assert after == before, "undo left a change"


class FastPath(Dataset):
    """Also, the reader gives the same records when `switches` replace its fast path."""

    def __init__(self, name, *patterns, switches, **more):
        super().__init__(name, *patterns, **more)
        self.switches = switches

    def prepare(self, folder):
        seeds = list(super().prepare(folder))
        self.source = open_datasets(str(self.root), load_settings(None, self.options)).sources[0]
        return seeds

    def check(self, options):
        quick = self.read()
        with contextlib.ExitStack() as stack:
            for name, replacement in self.switches.items():
                stack.enter_context(mock.patch(f"dsclean.formats.{self.name}.{name}", replacement))
            full = self.read()
        assert quick == full, f"fast-path differs:\n{quick}\n{full}"
        super().check(options)

    def read(self):
        tree, settings = self.source.tree, self.source.settings
        try:
            units = self.source.format.plan(tree, settings, None).units()
            items = [item for own in units for item in own.read(tree.store, own.work, settings)]
        except REFUSALS as error:
            return str(error)
        return repr([_meaning(item) for item in items])


def _meaning(item):
    if not isinstance(item, Record):
        return item.cause, item.line
    boxes = [(*map(float, b.corners), b.label, b.line, bool(b.flagged)) for b in item.boxes]
    faults = sorted(str((fault.cause, fault.line)) for fault in item.faults)
    return item.id, item.image, item.line, item.size and item.size[:2], boxes, faults
