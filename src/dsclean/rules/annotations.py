"""Faults in annotation files. Each format's reader finds them."""

from __future__ import annotations

from dsclean.model.causes import Cause
from dsclean.rules.registry import declare

declare(
    "annotation-unreadable",
    "error",
    "quarantine repair",
    """Malformed XML, JSON, row or Example, or an object with no name or coordinate.

    If a whole index is unreadable and no record can be recovered from it, `clean` refuses.
    A TFRecord feature of the wrong type is converted, where that changes no value.
    """,
    by_cause={Cause.NO_TRACKS: "warning", Cause.SEQINFO_UNUSABLE: "warning"},
    remedy_by_cause={Cause.VALUE_INVALID: "repair"},
)
declare(
    "annotation-encoding",
    "error",
    "repair quarantine",
    """Text that dsclean can read but the usual loaders cannot: GBK, Latin-1, UTF-16.

    The repair saves the file as UTF-8. An encoding that no file names is decided from the text of
    the whole dataset. Unless it is certain, `clean` refuses until you pass `--encoding`.

    A byte order mark is fine in XML and YAML. In JSON it is an error, because Python
    refuses it. In other text files only some loaders fail on it, so it is a warning.
    """,
    by_cause={
        Cause.BYTE_ORDER_MARK: "warning",
        Cause.STRAY_BYTE_ORDER_MARK: "warning",
        Cause.XML_IN_UTF16: "warning",
        Cause.ENCODING_DECLARED: "off",
    },
    never_quarantines=[Cause.UNKNOWN_ENCODING],
    refuses=[Cause.ENCODING_UNCERTAIN],
)
declare(
    "annotation-dialect",
    "warning",
    "repair quarantine",
    """A spelling that dsclean understands but the usual loaders do not.

    XML tags in another letter case or in a namespace are examples: a loader that asks for
    `object` finds nothing, and trains on the image as a background. It is repaired only where
    that is exact, as for numbers in quotes in COCO.
    """,
    by_cause={
        Cause.FEATURE_REFUSED: "off",
        Cause.SHARD_COMPRESSED: "off",
        Cause.NUMBER_IN_QUOTES: "error",
        Cause.LABEL_FILE_CASE: "error",
        Cause.LABEL_FILE_MISNAMED: "error",
        Cause.ROW_SYNTAX: "off",
        Cause.COLUMN_NAMES: "off",
        Cause.SEQINFO_SYNTAX: "off",
        Cause.TRACKS_NOT_GROUPED: "off",
        Cause.LAYOUT_NOT_READ: "off",
        Cause.DIALECT_NOT_READ: "off",
        Cause.BOXES_IN_POLYGON_SET: "off",
        Cause.ROWS_NOT_BOXES: "off",
        Cause.ROW_OUT_OF_RANGE: "off",
        Cause.CONFIG_KEY: "off",
        Cause.CONFIG_PATH: "off",
        Cause.SIZE_WITH_POINT: "off",
        Cause.ROTATED_BOX: "off",
        Cause.ROOT_SPELLING: "off",
        Cause.FIELD_TWICE: "off",
        Cause.ID_NOT_INTEGER: "off",
        Cause.CATEGORY_ID_ZERO: "off",
    },
)
declare(
    "annotation-missing",
    "error",
    "quarantine",
    """A split list names a record that does not exist.

    `clean` takes its line out of every list.
    """,
    by_cause={Cause.BACKGROUND_WITHOUT_FILE: "off", Cause.LEFTOVER_LIST: "warning"},
)
declare(
    "list-problem",
    "warning",
    "repair",
    """A split list that repeats lines, leaves records out, or cannot be used.

    The repairs drop repeated lines, and write a line as the trainer needs it. Only you can
    correct the other causes.
    """,
    by_cause={Cause.SPLIT_LIST_UNUSABLE: "error", Cause.LIST_SYNTAX: "off"},
    refuses=[Cause.NOT_LISTED, Cause.LIST_UNUSABLE, Cause.SPLIT_LIST_UNUSABLE],
)
declare(
    "file-unreadable",
    "error",
    "quarantine",
    "A file or folder that this user has no permission to read.",
)
declare(
    "limit-exceeded",
    "error",
    "quarantine",
    """A file past one of dsclean's limits on size or depth.

    The limits lie well above real data, and are listed in docs/limits.md.
    """,
)
declare(
    "path-outside",
    "error",
    "quarantine",
    """A path in an annotation that leads out of the dataset and its image root.

    The file is neither read nor copied. If the images do live elsewhere, pass `--image-root`,
    or scan the folder that holds both.
    """,
)
declare(
    "record-corrupt",
    "error",
    "quarantine",
    "A TFRecord frame that fails a checksum or is cut short. Gives the byte offset.",
)
declare(
    "count-mismatch",
    "error",
    "quarantine repair",
    """A count that disagrees with what follows.

    A WIDER FACE count against its rows, per-object lists of unequal length in a TFRecord, raw
    pixels against the declared size, or a sequence's lines against its frames. A TFRecord's class
    texts are completed from its class ids, or the reverse, where a label map gives them.
    """,
    by_cause={Cause.UNUSED_FRAMES: "warning"},
    remedy_by_cause={Cause.LIST_LENGTHS_DIFFER: "repair"},
)
declare(
    "key-malformed",
    "error",
    "repair quarantine",
    """A key in a SiamBAN index that its loader fails on.

    It is repaired where the crop exists under the proper key.
    """,
)
declare(
    "id-duplicate",
    "error",
    "repair quarantine",
    """A COCO id that is used twice or absent, or a track that appears twice in one frame.

    Annotation ids are renumbered. Records are never merged.
    """,
)
declare(
    "id-dangling",
    "error",
    "repair quarantine",
    """A COCO id that points to nothing, or a frame past the end of its sequence.

    An annotation whose image is not listed is dropped. An id that differs only by its quotes is
    repaired.
    """,
)
declare(
    "id-zero",
    "warning",
    "repair",
    """A COCO annotation with id 0.

    COCO's evaluation uses 0 for "no match", so this lowers the measured mAP.
    """,
)
declare(
    "filename-mismatch",
    "warning",
    "repair quarantine",
    """The annotation names another file than the image it is paired with.

    Converters that trust `<filename>` will open the wrong image, or none.
    """,
    by_cause={Cause.FILENAME_INEXACT: "off"},
)
declare(
    "entries-removed",
    "warning",
    "",
    """A change removes a large part of an index or a list.

    Only the hook reports this. It counts a file's records, boxes or lines, and warns if at least
    `min-share` of them and at least `min-removed` are gone. A failed export or a wrong merge is a
    common cause.
    """,
    options={"min_share": 0.25, "min_removed": 3},
)
