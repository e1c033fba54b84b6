"""Notes the folders of images that belong to no dataset."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dsclean.model.faults import Fault
from dsclean.report import Report
from dsclean.rules.sources import FEWEST_UNLABELLED, IMAGES_UNLABELLED
from dsclean.scanning.findings import make_evidence, with_more_evidence
from dsclean.scanning.result import Scan
from dsclean.storage import Tree, paths
from dsclean.text.wording import count

_SAMPLE = 20
_NOT_DATA = frozenset(
    {"assets", "doc", "docs", "figures", "icons", "screenshots", "static"}
    | {"output", "outputs", "predictions", "result", "results"}
)


def with_unlabelled_folders(
    results: Sequence[Scan | Report], searched: Tree | None
) -> Sequence[Scan | Report]:
    """Add the notes to the first dataset. Say nothing unless every dataset's images were read.

    `searched` is None if only one format was looked for. Other folders may then have labels.
    """
    scans = [own for own in results if isinstance(own, Scan)]
    first = scans[0]
    if len(scans) < len(results) or first.source.settings.split or not all(map(_is_whole, scans)):
        return results
    policy = first.policy
    faults = _faults(scans, searched) if policy.severity(IMAGES_UNLABELLED, None) != "off" else ()
    rulings = [r for fault in faults if (r := policy.rule_on(IMAGES_UNLABELLED, fault, None))]
    if not rulings:
        return results
    evidence = with_more_evidence(first.evidence, make_evidence(rulings, {}, policy))
    failing = ("error", "warning") if first.source.settings.strict else ("error",)
    new = [e.finding for e in evidence if e.finding.rule == IMAGES_UNLABELLED]
    report = replace(
        first.report,
        findings=[each.finding for each in evidence],
        _failing=[*first.report._failing, *(f for f in new if f.severity in failing)],
    )
    return [replace(first, evidence=evidence, report=report), *results[1:]]


def _is_whole(scan: Scan) -> bool:
    """Whether it is known which images are the dataset's."""
    is_stuck = any(finding.remedy is None for finding in scan.report.errors)
    reads_images = scan.source.settings.images != "none" and not scan.source.focus
    return reads_images and not is_stuck and not scan.source.format.derived


def _faults(scans: Sequence[Scan], searched: Tree | None) -> Iterator[Fault]:
    tree = searched or scans[0].source.tree
    used = {folder for scan in scans for folder in scan.folders}
    folders = {folder for scan in scans for folder in scan.plan.image_folders}
    folders.update(
        f for f in tree.walk() if searched and _NOT_DATA.isdisjoint(f.lower().split("/"))
    )
    free = [f for f in folders - used if paths.is_within_root(f) and tree.has_images(f)]
    if not free:
        return
    real = set(map(tree.store.real, used))  # a link may give a folder a second name
    names = {
        folder: list(filter(paths.is_image, tree.names(folder)))
        for folder in tree.without_aliases(free)
        if tree.store.real(folder) not in real
    }
    if sum(map(len, names.values())) < FEWEST_UNLABELLED:
        return
    samples = {
        folder: [paths.stem(name) for name in own[:_SAMPLE]] for folder, own in names.items()
    }
    unseen = {stem for stems in samples.values() for stem in stems}
    for scan in scans:
        unseen.difference_update(paths.stem(record.image or "") for record in scan.records())
    holders = used | {above for folder in used for above in paths.ancestors(folder)}
    sizes: Counter[str] = Counter()
    for folder, stems in samples.items():
        if 2 * sum(stem in unseen for stem in stems) > len(stems):
            tops = (f for f in reversed(paths.ancestors(folder)) if f not in holders)
            sizes[next(tops, folder)] += len(names[folder])
    for folder, size in sorted(sizes.items()):
        if size >= FEWEST_UNLABELLED:
            message = f"no annotation covers the {count(size, 'image')} in this folder"
            yield Fault(message, path=folder or ".", weight=size)
