"""Detects shards by their names and their first bytes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.model.splits import splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.text.encodings import LFS_POINTER
from dsclean.text.patterns import pattern

_TAIL = r"(?:[-_.]\d+(?:-of-\d+)?)?(?:\.(?:gz|gzip|z|zz|zlib))?\Z"
_SURE_NAME = pattern(r"\.tf_?rec(?:ords?)?" + _TAIL, re.IGNORECASE)
_LIKELY_NAME = pattern(r"\.records?" + _TAIL, re.IGNORECASE)
_NUMBERED = pattern(r"\d-of-\d")
_SERIAL = pattern(r"[0-9a-f]{8,}|\d+")

# An Example starts with three nested messages. TensorBoard's logs have frames but no Examples.
_NESTED = rb"(?:\n[\x80-\xff]{0,4}[\0-\x7f]){3}"
_EXAMPLE_FRAME = pattern(
    rb".{4}\0{4}.{4}%b|.{12}%b(?:image/|img|gtboxes|num_objects)" % (_NESTED, _NESTED), re.DOTALL
)
_CONTROL = pattern(rb"[\0-\x08\x0e-\x1a]")
_CONFLICT = pattern(rb"^<{7}[ \r\n]", re.MULTILINE)
_HEAD_BYTES = 2048

# Files of these types are not opened to see whether they are shards.
_OTHER_TYPES = frozenset(paths.IMAGE_TYPES).union(
    re.findall(
        r"\S+",
        """
        .xml .json .jsonl .txt .csv .tsv .yaml .yml .toml .ini .cfg .config .pbtxt .names
        .label .md .rst .html .pdf .py .pyc .ipynb .sh .js .c .h .cpp .java .m .mat .npy
        .npz .pkl .pt .pth .h5 .pb .cache .dvc .zip .tar .mp4 .avi .mov
    """,
    )
)
_MISSES_OF_A_TYPE = 200
_MISSES = 1000
_FAMILIES_TRIED = 16
_REMOTE_COST = 10  # a request counts as this many local reads


def content_of(store: Store, path: str) -> str:
    """Return what the file starts with: "unreadable", or a result of `content_kind`."""
    try:
        return content_kind(store.head(path, _HEAD_BYTES))
    except OSError:
        return "unreadable"


def content_kind(head: bytes) -> str:
    """Return examples, binary, zeros, text, conflict (of git), pointer (of Git LFS) or empty."""
    from dsclean.formats.tfrecord.streams import expanded_start

    if not head:
        return "empty"
    if not head.strip(b"\0"):
        return "zeros"
    is_text = not _CONTROL.search(head)
    if (_CONFLICT.search if is_text else _CONFLICT.match)(head):
        return "conflict"
    if head.startswith(LFS_POINTER):
        return "pointer"
    if _EXAMPLE_FRAME.match(expanded_start(head, 64)):
        return "examples"
    # The first four bytes of a shard that was cut short can be anything.
    return "text" if is_text and (len(head) >= 16 or (head[4:] and head.isascii())) else "binary"


def family_of(path: str) -> str:
    """Return a key that is equal for the shards that one run of a converter wrote."""
    return _SERIAL.sub("#", path)


def detect(tree: Tree) -> str | None:
    misses: Counter[str] = Counter()
    cost, spent, doubtful = _REMOTE_COST if tree.store.remote else 1, 0, None
    for path in _candidates(tree):
        named = "rec" in path.lower() and _is_named(path)
        kind = "named" if named else family_of(paths.suffix(path))
        if misses[kind] >= _MISSES_OF_A_TYPE or (spent >= _MISSES and not named):
            continue
        content = content_of(tree.store, path)
        if content == "examples" or (content in ("binary", "zeros") and _SURE_NAME.search(path)):
            return path
        if named and (content != "text" or _is_named_for_a_split(path)):
            doubtful = doubtful or path
        misses[kind] += cost
        spent += cost
    # Beside loose images, an empty train.record is a leftover in a dataset of another format.
    return None if not doubtful or any(map(tree.has_images, tree.walk())) else doubtful


def has_shard_name(path: str) -> bool:
    return any(name.search(paths.name(path)) for name in (_SURE_NAME, _LIKELY_NAME, _NUMBERED))


def is_shard(tree: Tree, path: str) -> bool:
    """Return whether the file is a shard, even if it is damaged, not fetched, or deleted."""
    if paths.is_image(path):
        return False
    if _SURE_NAME.search(path):
        return True
    content = content_of(tree.store, path)
    if _LIKELY_NAME.search(path):
        return content != "text" or _is_named_for_a_split(path) or _is_beside_examples(tree, path)
    if content == "examples" or not _NUMBERED.search(paths.name(path)):
        return content == "examples"
    if any(content_of(tree.store, other) == "examples" for other in siblings(tree, path)[:4]):
        return True
    is_bare = not paths.suffix(path) and _is_named_for_a_split(path)
    return is_bare and content != "binary" and _is_beside_examples(tree, path)


def siblings(tree: Tree, path: str) -> list[str]:
    """Return the other files of the shard's family that are in its folder."""
    family = family_of(path)
    return [other for other in _beside(tree, path) if family_of(other) == family and other != path]


def _beside(tree: Tree, path: str) -> Iterator[str]:
    folder = paths.parent(path)
    names = (name for name in tree.peek(folder).files if paths.suffix(name) not in _OTHER_TYPES)
    return (paths.join(folder, name) for name in names)


def _is_beside_examples(tree: Tree, path: str) -> bool:
    one_of_each = {family_of(other): other for other in _beside(tree, path)}
    others = islice(one_of_each.values(), _FAMILIES_TRIED)
    return any(content_of(tree.store, other) == "examples" for other in others)


def _is_named_for_a_split(path: str) -> bool:
    """Return whether the file or its folder has a name such as train or val."""
    return bool(splits_of("/".join(path.split("/")[-2:])))


def shards_beside(tree: Tree, path: str) -> Iterator[str]:
    return _shards_among(tree, _beside(tree, path))


def all_shards(tree: Tree) -> list[str]:
    return files_without_aliases(tree, _shards_among(tree, _candidates(tree)))


def _shards_among(tree: Tree, files: Iterable[str]) -> Iterator[str]:
    numbered: set[str] = set()  # if one file of 00000-of-01024 is a shard, all of them are
    for path in files:
        if family_of(path) in numbered or is_shard(tree, path):
            if _NUMBERED.search(paths.name(path)):
                numbered.add(family_of(path))
            yield path


def _candidates(tree: Tree) -> Iterator[str]:
    for folder in tree.walk():
        if unknown := tree.suffixes(folder) - _OTHER_TYPES:
            yield from (path for path in tree.paths_in(folder) if paths.suffix(path) in unknown)


def _is_named(path: str) -> bool:
    return bool(_SURE_NAME.search(path) or _LIKELY_NAME.search(path))
