"""The datasets that several cases use. Each is made once, in the work folder."""

from argparse import Namespace
from pathlib import Path

from benchmarks import data
from benchmarks.measure import run

CHANGED_FILES = [f"Annotations/{number:07d}.xml" for number in range(10)]
_GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]


def photos(options: Namespace) -> Path:
    def make(folder: Path) -> None:
        given = sorted(options.photos.rglob("*.jpg")) if options.photos else []
        images = [path.read_bytes() for path in given] or data.drawn_photos((1024, 768), 6.5)
        data.write_voc(folder, data.scenes(images, 10_000, 12))

    name = options.photos.name if options.photos else "drawn"
    return data.made(options.work / f"photos-{name}", make)


def tiny_images(options: Namespace, records: int) -> Path:
    return data.made(options.work / f"tiny-{records}", lambda f: _write_tiny(f, records))


def repository(options: Namespace, records: int) -> Path:
    """Return a git repository in which `CHANGED_FILES` are staged."""

    def make(folder: Path) -> None:
        _write_tiny(folder, records)
        for words in (["init"], ["add", "."], ["commit", "-qm", "data", "--no-verify"]):
            run([*_GIT, *words], folder)
        for name in CHANGED_FILES:
            with (folder / name).open("a") as file:
                file.write("\n")
        run([*_GIT, "add", "-u"], folder)

    return data.made(options.work / f"repository-{records}", make)


def shard(options: Namespace) -> Path:
    def make(folder: Path) -> None:
        data.write_tfrecord(folder, data.scenes(data.drawn_photos((640, 480), 8), 5000, 3))

    files = filter(Path.is_file, data.made(options.work / "tfrecord", make).rglob("*"))
    return max(files, key=lambda path: path.stat().st_size)


def coco_file(options: Namespace, *, polygons: bool) -> Path:
    def make(folder: Path) -> None:
        data.write_coco(folder, 118_000, 860_000, polygons=polygons)

    name = "coco-polygons" if polygons else "coco-boxes"
    return data.made(options.work / name, make) / "instances_train.json"


def wider_file(options: Namespace) -> Path:
    return options.wider or next(data.made(options.work / "wider", data.write_wider).iterdir())


def _write_tiny(folder: Path, records: int) -> None:
    data.write_voc(folder, data.scenes(data.drawn_photos((32, 32), 3), records, 2))
