"""From a record to the facts about its image."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

import xxhash

from dsclean import limits, paths
from dsclean.errors import LimitError
from dsclean.images.header import DamagedImageError, read_header
from dsclean.images.jpeg import verify_jpeg
from dsclean.images.png import verify_png
from dsclean.model import ImageFacts, Record
from dsclean.storage import Tree
from dsclean.text import LFS_POINTER

_HEAD = 32 << 10  # nearly every header fits

# (bytes, kind, whether to test for a blank centre) -> (trouble, detail, blank)
Decode = Callable[[bytes, str, bool], tuple[str, str, bool]]


def decode(data: bytes, kind: str, test_blank: bool) -> tuple[str, str, bool]:
    """The one step that runs native decoders over a whole image, and so may crash or hang."""
    try:
        if kind == "jpeg":
            verify_jpeg(data)
        elif kind == "png":
            verify_png(data)
        if kind in ("jpeg", "png") and not test_blank:
            return "", "", False
        from dsclean.images import pillow

        if kind not in ("jpeg", "png"):
            pillow.verify_with_pillow(data, kind)
        return "", "", test_blank and pillow.has_blank_centre(data, kind)
    except DamagedImageError as error:
        return "corrupt", str(error), False


@dataclass(slots=True)
class Prober:
    tree: Tree
    depth: str  # "full" or "header"
    max_pixels: float  # nothing larger is decoded
    image_root: str | None = None
    decode: Decode = decode
    is_known_good: Callable[[bytes], bool] | None = None

    def probe(self, record: Record, *, digest_only: bool = False) -> ImageFacts | None:
        """None if the record has no image to look at."""
        if record.image_data is not None:
            return self._examine(record, record.image_data, digest_only)
        if record.image is None:
            return None
        if not self.may_read(record.image):
            return ImageFacts("outside")
        try:
            if self.depth == "header":
                head = self.tree.store.head(record.image, _HEAD)
                facts = self._examine(record, head, digest_only)
                if len(head) < _HEAD or not facts.trouble:
                    return facts
            data = self.tree.store.read(record.image, limits.IMAGE_BYTES)
        except FileNotFoundError:
            return self._absent(record.image)
        except OSError as error:
            return ImageFacts("unreadable", error.strerror or str(error))
        except LimitError as error:
            return ImageFacts("limit", str(error))
        return self._examine(record, data, digest_only)

    def may_read(self, image: str) -> bool:
        if paths.is_absolute(image):
            return self.image_root is not None and paths.is_under(image, self.image_root)
        return not paths.climbs_out(image)

    def _examine(self, record: Record, data: bytes, digest_only: bool) -> ImageFacts:
        if data.startswith(LFS_POINTER):
            return ImageFacts("not-fetched", "is a Git LFS pointer: run git lfs pull")
        digest = xxhash.xxh3_128_digest(data) if self.depth == "full" and data else None
        if digest_only or record.image_type == "raw":
            return ImageFacts(digest=digest, decoded=True)
        try:
            header = read_header(data)
        except DamagedImageError as error:
            return ImageFacts("corrupt", str(error))
        if digest is None or header.detail or header.width * header.height > self.max_pixels:
            return header._replace(digest=digest)
        trouble, detail, blank = "", "", False
        if not (self.is_known_good and self.is_known_good(cache_key(digest, record.crop))):
            trouble, detail, blank = self.decode(data, header.kind, record.crop)
        return ImageFacts(trouble, detail, *header[2:7], digest, True, blank)

    def _absent(self, image: str) -> ImageFacts:
        # Finding out more would have each worker list the bucket; and no real path is so long.
        if self.tree.store.remote or len(image) > 4096:
            return ImageFacts("missing")
        if other := self.tree.find(image):
            return ImageFacts("missing", paths.how_names_differ(image, other))
        if self._is_tracked_by_dvc(image):
            return ImageFacts("not-fetched", "is tracked by DVC but absent: run dvc pull")
        folder, _, name = image.rpartition("/")
        if what := self.tree.listing(folder).others.get(name):
            if self.tree.store.real(image).count("/annex/objects/"):
                return ImageFacts("not-fetched", "is in git-annex but absent: run git annex get")
            return ImageFacts("missing", f"it is {what}")
        return ImageFacts("missing")

    def _is_tracked_by_dvc(self, image: str) -> bool:
        """By a .dvc file for the image, or for a folder that has not been fetched in full."""
        if any(map(self._lacks_dvc_files, paths.ancestors(image)[:-1])):
            return True
        if self.tree.is_file(f"{image}.dvc"):
            return True
        if ".dvc" not in self.tree.suffixes(paths.parent(image)):
            return False
        base = image.removesuffix(paths.suffix(image))  # the extension may have been a guess
        return any(self.tree.is_file(f"{base}{suffix}.dvc") for suffix in paths.IMAGE_TYPES)

    def _lacks_dvc_files(self, folder: str) -> bool:
        if not self.tree.is_file(f"{folder}.dvc"):
            return False
        stated = re.search(rb"nfiles: *(\d{1,18})", self.tree.store.head(f"{folder}.dvc", _HEAD))
        return stated is None or self._files_under(folder) < int(stated[1])

    def _files_under(self, folder: str) -> int:
        inner = (f for f in self.tree.subfolders(folder) if not self.tree.is_link(f))
        return len(self.tree.names(folder)) + sum(map(self._files_under, inner))


def cache_key(digest: bytes, crop: bool) -> bytes:
    """A crop has passed one test more than other images."""
    return digest + b"c" if crop else digest
