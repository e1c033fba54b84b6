"""Findings that need all datasets under a path. `scanning.in_step` and its neighbours make them."""

from dsclean.model.causes import Cause
from dsclean.rules.registry import declare

SOURCE_DIFFERS = "source-differs"
IMAGES_UNLABELLED = "images-unlabelled"
FEWEST_UNLABELLED = 5  # images in a folder

declare(
    SOURCE_DIFFERS,
    "warning",
    "repair quarantine",
    """A record that differs from the one it was made from, in another dataset.

    A converter has damaged it, or one side was edited afterwards. Make it again from its source.
    If it also has a faulty box, `clean` takes the source's boxes or quarantines the record, and
    never guesses. What `clean` does to a source, it also does to the record that was made from
    it. See [a whole repository](repositories.md#one-dataset-made-from-another).
    """,
    by_cause={Cause.SOURCE_CLEANED: "error", Cause.IMAGE_SHARED: "error"},
)
declare(
    IMAGES_UNLABELLED,
    "note",
    "",
    """A folder of images that no dataset has labels for. No trainer sees them.

    Folders with fewer than five images are not reported, nor are those whose images have the same
    names as labelled ones, such as masks, previews and copies.
    """,
)
