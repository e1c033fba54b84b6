"""`dsclean.tf_dataset`: clean Examples for tf.data, with no copy written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Unpack

from dsclean import limits
from dsclean.api.left_out import guard_left_out
from dsclean.api.options import Options, Path, find_dataset
from dsclean.errors import DatasetError, StorageError, UsageError
from dsclean.model.exclusions import is_excluded
from dsclean.model.outcomes import Outcome
from dsclean.model.splits import is_selected, splits_of
from dsclean.report import Report
from dsclean.scanning.datasets import scan_location
from dsclean.scanning.open import Opened
from dsclean.scanning.result import Scan
from dsclean.storage import open_store
from dsclean.text.wording import count, printable

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Each call from Python into TensorFlow costs far more than a record does.
_BATCH_BYTES = 4 * limits.MIB
_BATCH_RECORDS = 256


def tf_dataset(
    path: Path | None = None,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Any:
    """A `tf.data.Dataset` of the serialized Examples that `clean` would write, in their order.

    The shards at `path` are scanned once, here. Each pass over the result reads them again,
    repairs what can be repaired and skips what is quarantined. Raises DatasetError if an error
    has no remedy, or if no record is left. If more than `max_quarantine` is left out, it raises
    DatasetError when that setting was given, and otherwise warns.
    """
    location, settings = find_dataset(path, options)
    tf = _tensorflow()
    with scan_location(
        location,
        settings,
        executor=executor,
        progress=progress,
        prefer=["tfrecord"],
        before_reading=_require_tfrecord,
    ) as scan:
        _require_usable(scan.report)
        guard_left_out(scan)
        examples = _clean_examples(scan)
    batches = tf.data.Dataset.from_generator(
        lambda: (tf.constant(batch, tf.string) for batch in _batches(examples())),
        output_signature=tf.TensorSpec([None], tf.string),
    )
    return batches.unbatch()


def _tensorflow() -> Any:
    try:
        import tensorflow
    except ImportError as error:
        raise UsageError(
            'tf_dataset needs TensorFlow: in a clone of dsclean, run pip install ".[tensorflow]"'
        ) from error
    return tensorflow


def _require_tfrecord(opened: Opened) -> None:
    source = opened.sources[0]
    if source.format.name != "tfrecord":
        raise UsageError(
            f"tf_dataset reads TFRecord shards, but this dataset is {source.format.title}; "
            "use dsclean.records for other formats"
        )


def _require_usable(report: Report) -> None:
    # A shard that was never fetched is only a warning, but training would go on without it.
    stuck = [finding for finding in report.errors if finding.remedy is None]
    stuck += [f for f in report.warnings if f.rule == "image-not-fetched" and f.record is None]
    if stuck:
        others = f" (and {len(stuck) - 1:,} more)" if stuck[1:] else ""
        raise DatasetError(printable(f"this has no safe remedy{others}: {stuck[0]}"), report)
    quarantined = len(report.quarantined)
    if quarantined >= report.records:
        message = (
            f"{quarantined:,} of {count(report.records, 'record')} would be skipped, for errors "
            f"such as {report.errors[0]}"
        )
        raise DatasetError(printable(message), report)


def _clean_examples(scan: Scan) -> Callable[[], Iterator[bytes]]:
    """Return a function that yields the clean Examples. It still works after the scan closes."""
    from dsclean.formats.tfrecord.plan import ShardPlan
    from dsclean.formats.tfrecord.write import class_ids, kept_frames

    assert isinstance(scan.plan, ShardPlan)

    store, split = scan.source.tree.store, scan.source.settings.split
    shards = [shard for shard in scan.plan.shards if is_selected(split, splits_of(shard.path))]
    if (scope := scan.source.settings.scope).narrows:  # the other shards were not checked
        named = (own for own in scope.splits if is_selected(split, (own.split.role,)))
        wanted = {path for own in named for path in own.files}
        shards = [shard for shard in scan.plan.shards if shard.path in wanted]
    shards = [shard for shard in shards if not is_excluded(shard.path, scope.excluded)]
    stamps = {shard.path: store.stamp(shard.path)[:2] for shard in shards}
    id_in_use = class_ids(store, scan.plan.shards)
    outcomes: dict[str, dict[int | str, Outcome]] = {shard.path: {} for shard in scan.plan.shards}
    for outcome in scan.outcomes.values():
        outcomes[outcome.record.path][outcome.record.at] = outcome

    def examples() -> Iterator[bytes]:
        current = open_store(store.root)  # a remote store remembers its listing
        for shard in shards:
            # Edits go by position, so on other content they would hit the wrong records.
            if current.stamp(shard.path)[:2] != stamps[shard.path]:
                raise StorageError(f"{shard.path} changed after its scan; call tf_dataset again")
            frames = kept_frames(current, shard, outcomes[shard.path], id_in_use, [])
            yield from (frame.payload for frame in frames if frame.payload is not None)

    return examples


def _batches(examples: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for example in examples:
        batch.append(example)
        size += len(example)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
