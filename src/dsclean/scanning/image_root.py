"""Looks for images that are not where their annotations say, to advise an `--image-root`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError
from dsclean.model.records import DeclaredSize, Key, Record
from dsclean.model.splits import Splits
from dsclean.rules.dataset import ImageRoot, RecordFacts
from dsclean.storage import Tree, paths

_HEADER_BYTES = 64 << 10


def find_image_root(
    tree: Tree, reread: Callable[[Iterable[int]], Iterable[Record]], samples: Sequence[RecordFacts]
) -> ImageRoot | None:
    """Return the folder, in the dataset or beside it, that has most samples of each split.

    Names such as 1.jpg are in many datasets, so an image must also have the declared size.
    """
    keys = {sample.key for sample in samples}
    sizes = {r.key: r.size for r in reread({s.unit for s in samples}) if r.key in keys}
    top, root = tree.store.from_top()
    above, parent = Tree(top), paths.parent(root)
    beside = [paths.join(parent, name) for name in above.peek(parent).folders[:50]]
    inner = [paths.join(f, name) for f in [root, *beside] for name in above.peek(f).folders[:20]]
    for within, folders in ((tree, tree.walked), (above, [*beside, *inner])):
        found: dict[str, set[Key]] = {}
        for folder in folders:
            for sample in samples:
                if _fits(within, paths.join(folder, sample.image_name), sizes.get(sample.key)):
                    found.setdefault(folder, set()).add(sample.key)
        # The images may be divided among folders, such as images/train and images/val.
        for folder, own in [(folder, set(own)) for folder, own in found.items() if folder]:
            found.setdefault(paths.parent(folder), set()).update(own)
        enough = [folder for folder, own in found.items() if _serves_each_split(own, samples)]
        best = max(enough, key=lambda folder: (len(found[folder]), len(folder)), default=None)
        if best is not None:
            absolute = within.store.real(best)
            return ImageRoot(absolute, (best or ".") if within is tree else absolute)
    return None


def _serves_each_split(found: set[Key], samples: Sequence[RecordFacts]) -> bool:
    balance: Counter[Splits] = Counter()
    for sample in samples:
        balance[sample.splits] += 1 if sample.key in found else -1
    return min(balance.values()) > 0


def _fits(tree: Tree, image: str, declared: DeclaredSize | None) -> bool:
    if not tree.is_file(image):
        return False
    if declared is None or not declared.width * declared.height > 0:
        return True
    try:
        header = read_header(tree.store.head(image, _HEADER_BYTES))
    except (OSError, DamagedImageError):
        return True  # only the name can tell
    return sorted((header.width, header.height)) == sorted((declared.width, declared.height))
