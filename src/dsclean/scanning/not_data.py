"""Finds the folders of a repository that hold other people's code, or a trainer's output.

People often keep their data inside a clone of their trainer. So a clone is not passed over as a
whole: only its own tests and samples are.
"""

from __future__ import annotations

from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

CODE, OUTPUT = "code", "a trainer's output"

_CODE_FOLDERS = frozenset(
    {"site-packages", "dist-packages", "third_party", "thirdparty", "3rdparty"}
)
_SAMPLE_FOLDERS = frozenset(
    {"tests", "test_data", "testdata", "test_images", "fixtures", "assets"}
    | {"demo", "demos", "docs", "g3doc", "examples", "samples"}
)
_SAMPLE_STARTS = ("sample_", "example_", "demo_")
_PROJECT_FILES = ("setup.py", "pyproject.toml", "__init__.py")
_OUTPUT_FOLDERS = frozenset(
    {"wandb", "mlruns", "lightning_logs", "work_dirs", "YOLOX_outputs", "detection-results"}
)
# What Ultralytics and YOLOv5 write: runs/detect/predict2, runs/train/exp.
_TASK = pattern(r"detect|segment|pose|obb|classify|track|(?:train|val|test|predict)(?:-\w+)?")
_RUN = pattern(r"(?:exp|predict|track|train|val)-?\d*")


def find_not_data(tree: Tree) -> dict[str, str]:
    """Return each such folder with what it holds. None of them is inside another."""
    found: dict[str, str] = {}
    last = None
    for folder in tree.walk()[1:]:  # a folder's contents follow right after it
        if not (last and paths.is_under(folder, last)) and (kind := _kind(tree, folder)):
            found[last := folder] = kind
    return found


def _kind(tree: Tree, folder: str) -> str | None:
    above, _, name = folder.rpartition("/")
    if name in _OUTPUT_FOLDERS or (name == "runs" and _holds_runs(tree, folder)):
        return OUTPUT
    inner = tree.listing(folder).folders
    if "weights" in inner and _has(tree, folder, "args.yaml", "opt.yaml"):
        return OUTPUT
    if (
        name in _CODE_FOLDERS
        or "conda-meta" in inner
        or (inner and _has(tree, folder, "pyvenv.cfg"))
    ):
        return CODE
    if _is_named_as_samples(tree, above, name) and _is_in_code(tree, above):
        return CODE
    if name == "tests" and ".py" in tree.suffixes(folder):
        return CODE
    return None


def _is_named_as_samples(tree: Tree, above: str, name: str) -> bool:
    if name == "testing":  # beside `training`, it is a split
        return not any(other.startswith("train") for other in tree.listing(above).folders)
    return name in _SAMPLE_FOLDERS or name.startswith(_SAMPLE_STARTS)


def _is_in_code(tree: Tree, folder: str) -> bool:
    """Whether it is the top of a Python project below the root, or any folder of its modules."""
    if not folder or _has(tree, folder, *_PROJECT_FILES):
        return bool(folder)
    in_package = (_has(tree, up, "__init__.py") for up in paths.ancestors(folder) if up)
    return ".py" in tree.suffixes(folder) and any(in_package)


def _holds_runs(tree: Tree, folder: str) -> bool:
    tasks = (task for task in tree.subfolders(folder) if _TASK.fullmatch(paths.name(task)))
    return any(_RUN.fullmatch(run) for task in tasks for run in tree.listing(task).folders)


def _has(tree: Tree, folder: str, *names: str) -> bool:
    return any(tree.is_file(paths.join(folder, name)) for name in names)
