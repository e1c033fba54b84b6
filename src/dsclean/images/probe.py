"""Reads a record's image, and finds out its size, type and condition."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import xxhash

from dsclean import limits
from dsclean.errors import LimitError, StorageError
from dsclean.images.cache import DecodeCache
from dsclean.images.header import read_header
from dsclean.images.integrity import check_integrity
from dsclean.images.kinds import DamagedImageError
from dsclean.model.causes import Cause
from dsclean.model.images import FINGERPRINT_SIDE, DecodeResult, ImageFacts
from dsclean.model.records import Record
from dsclean.storage import Tree, paths
from dsclean.storage.dvc import is_waiting_in_dvc
from dsclean.text.encodings import LFS_POINTER

_HEAD = 32 << 10  # nearly every header fits


@dataclass(slots=True, eq=False, repr=False)
class Prober:
    tree: Tree
    depth: str  # "full" or "header"
    max_pixels: float  # nothing larger is decoded
    image_root: str | None = None
    decode: Callable[[bytes, str, bool, bool], DecodeResult] = check_integrity
    cache: DecodeCache | None = None
    fingerprints: bool = False  # to find look-alikes, for which even `digest_only` decodes
    _waiting: dict[bytes, DecodeResult] = field(default_factory=dict)  # for their fingerprints

    def probe(self, record: Record, *, digest_only: bool = False) -> ImageFacts | None:
        """Return the facts of the record's image, or None if the record has no image."""
        try:
            return self._read(record, digest_only)
        except MemoryError:
            raise StorageError(
                f"ran out of memory while checking {record.image or record.id}, which does not "
                "mean that the image is damaged; give dsclean more memory, use fewer --jobs, or "
                "pass --images header"
            ) from None

    def _read(self, record: Record, digest_only: bool) -> ImageFacts | None:
        if record.image_data is not None:
            return self._examine(record, record.image_data, digest_only)
        if record.image is None:
            return None
        if not self.may_read(record.image):
            return ImageFacts(Cause.PATH_OUTSIDE, "is outside the dataset")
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
            return ImageFacts(Cause.NO_PERMISSION, f"cannot be read: {error.strerror or error}")
        except LimitError as error:
            return ImageFacts(Cause.LIMIT_EXCEEDED, f"is not read: {error}")
        return self._examine(record, data, digest_only)

    def may_read(self, image: str) -> bool:
        if paths.is_absolute(image):
            return self.image_root is not None and paths.is_under(image, self.image_root)
        return not paths.climbs_out(image)

    def _examine(self, record: Record, data: bytes, digest_only: bool) -> ImageFacts:
        if data.startswith(LFS_POINTER):
            return ImageFacts(Cause.IMAGE_NOT_FETCHED, "is a Git LFS pointer: run git lfs pull")
        digest = xxhash.xxh3_128_digest(data) if self.depth == "full" and data else None
        if record.image_type == "raw" and self.fingerprints:
            return self._raw(record, data, digest)
        if (digest_only and not self.fingerprints) or record.image_type == "raw":
            return ImageFacts(digest=digest, decoded=True)
        try:
            header = read_header(data)
        except DamagedImageError as error:
            return ImageFacts(error.cause, str(error))
        if digest is None or not header.decodable or header.width * header.height > self.max_pixels:
            return header._replace(digest=digest)
        result = self.cache.get(digest) if self.cache else None
        if (
            result is None
            or (record.crop and result.blank is None)
            or (self.fingerprints and result.fingerprint is None)
        ):
            result = self.decode(data, header.kind, record.crop, self.fingerprints)
            if self.fingerprints:
                self._waiting[digest] = result
            elif self.cache:
                self.cache.add(digest, result)
        return ImageFacts(
            trouble=result.trouble,
            detail=result.detail,
            kind=header.kind,
            width=header.width,
            height=header.height,
            channels=header.channels,
            orientation=header.orientation,
            digest=digest,
            decoded=True,
            blank=record.crop and bool(result.blank),
            variety="" if result.trouble else result.variety or header.variety,
            orientation_in=header.orientation_in,
            is_partly_checked=result.is_partly_checked,
            fingerprint=result.fingerprint or b"",
        )

    def _raw(self, record: Record, data: bytes, digest: bytes | None) -> ImageFacts:
        from dsclean.images.alike.fingerprint import fingerprints
        from dsclean.images.alike.grey import raw_grey_pixels

        pixels = None
        if (size := record.size) and size.width * size.height * 3 == len(data):
            pixels = raw_grey_pixels(data, (int(size.width), int(size.height)), FINGERPRINT_SIDE)
        return ImageFacts(digest=digest, decoded=True, fingerprint=fingerprints([pixels])[0])

    def add_fingerprints(self, images: list[ImageFacts | None]) -> None:
        """Complete the facts of the images that were decoded since the last call.

        Taken in a row, fingerprints cost a third of what they do between decodes, because each
        decode empties the processor's caches.
        """
        if not self._waiting:
            return
        from dsclean.images.alike.fingerprint import fingerprints

        taken = fingerprints([result.pixels for result in self._waiting.values()])
        found = dict(zip(self._waiting, taken, strict=True))
        for digest, result in self._waiting.items():
            if self.cache:
                self.cache.add(digest, result._replace(fingerprint=found[digest], pixels=None))
        self._waiting.clear()
        for at, image in enumerate(images):
            if image and image.digest in found:
                images[at] = image._replace(fingerprint=found[image.digest])

    def _absent(self, image: str) -> ImageFacts:
        # To learn more, each worker would have to list the bucket. No real path is this long.
        if self.tree.store.remote or len(image) > 4096:
            return _missing()
        if other := self.tree.find(image):
            return _missing(paths.how_names_differ(image, other))
        if is_waiting_in_dvc(self.tree, image):
            return ImageFacts(Cause.IMAGE_NOT_FETCHED, "is tracked by DVC but absent: run dvc pull")
        folder, _, name = image.rpartition("/")
        if what := self.tree.listing(folder).others.get(name):
            if self.tree.store.real(image).count("/annex/objects/"):
                return ImageFacts(
                    Cause.IMAGE_NOT_FETCHED, "is in git-annex but absent: run git annex get"
                )
            return _missing(f"it is {what}")
        return _missing()


def _missing(hint: str = "") -> ImageFacts:
    return ImageFacts(Cause.IMAGE_ABSENT, "does not exist" + (f" ({hint})" if hint else ""))
