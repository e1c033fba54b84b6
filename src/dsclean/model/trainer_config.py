"""What a trainer's own config says about its data. Every kind of config is read into this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from dsclean.storage import paths

T = TypeVar("T", covariant=True)


class Value(NamedTuple, Generic[T]):
    """A value and the place where it is written."""

    value: T
    file: str  # absolute
    line: int | None  # for a default, that of the table in which the key belongs
    key: str  # in full, such as model.bbox_head.num_classes
    is_default: bool = False  # the key is absent, so the trainer uses its own value


class DataPath(NamedTuple):
    own: Value[str]
    root: Value[str] | None = None  # the folder that `own` starts from, if a key gives one

    @property
    def written(self) -> str:
        """Return both parts together, with forward slashes."""
        own = self.own.value.replace("\\", "/")
        if self.root and self.root.value and not paths.is_absolute(own):
            own = self.root.value.replace("\\", "/").rstrip("/") + "/" + own
        return paths.resolve("", own) if "://" not in own else own


class ConfigSplit(NamedTuple):
    role: Literal["train", "val"]
    annotations: DataPath | None  # a file, a pattern, a list, or a YOLO folder of images
    images: DataPath | None = None
    label_list: DataPath | None = None
    names: Value[tuple[str, ...]] | None = None  # boxes are matched with these by their label
    needed: bool = True  # False if training can run without it


class Classes(NamedTuple):
    """The number of classes of a model, and how its trainer numbers them."""

    counts: tuple[Value[int], ...] = ()  # one for each head
    # A box's number is its place in the config's names or in the dataset's list, or its own id.
    numbering: Literal["names", "list", "ids"] = "list"
    extra: int = 0  # 1 if the count includes the background, -1 if ids start at 1
    must_be_exact: bool = False  # the trainer stops unless the count is the number of names
    skips_unnamed: bool = True  # it leaves out a box whose label is not in the names; or it stops
    by_id: Value[tuple[str, ...]] | None = None  # names for the ids, if the config has them


class PerClass(NamedTuple):
    """A value that must be `times` × (classes + `plus`), such as darknet's filters."""

    value: Value[int]
    classes: Value[int]
    times: int
    plus: int


class TrainerConfig(NamedTuple):
    file: str
    profile: str
    format: Value[str] | None = None
    splits: tuple[ConfigSplit, ...] = ()
    other_paths: tuple[DataPath, ...] = ()  # further keys that lead to the data
    bases: tuple[str, ...] = ()  # where relative paths start, if that is not the working folder
    classes: Classes = Classes()
    per_class: tuple[PerClass, ...] = ()
    task: Value[str] | None = None  # "masks", "keypoints" or "rotated"; None for boxes
    keypoints: tuple[int, int] | None = None  # the number of points, and of values for each
    max_boxes: Value[int] | None = None  # for each training image
    batch_size: Value[int] | None = None
    drops_last_batch: bool = False
    workers: Value[int] | None = None
    rules: Mapping[str, Mapping[str, Any]] = {}  # as in a profile: the memory models' parameters
    filters: Mapping[str, float] = {}  # fields of the loader's `Filters`
    copes: tuple[str, ...] = ()  # entries of the profile's table that this config makes harmless
    undefined: tuple[Value[str], ...] = ()  # names of datasets that the config does not define
    unchecked: tuple[str, ...] = ()  # what could not be worked out, and why

    def data_paths(self) -> Iterator[DataPath]:
        for split in self.splits:
            yield from filter(None, (split.annotations, split.images, split.label_list))
        yield from self.other_paths
