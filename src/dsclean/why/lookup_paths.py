"""Looks up a file that the trainer did not find: does it exist, and under which root or name?"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from dsclean.model.findings import Evidence
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.result import Scan
from dsclean.storage import paths
from dsclean.text.wording import short
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.findings import suspect_of
from dsclean.why.logged_paths import LoggedPaths, shared_end
from dsclean.why.symptoms import PATH_RULES

_MEANS = "The loader asked for a file that is not there."
_TURNED_ON = ("filename-mismatch", "filename-inexact", "placeholder-row", "list-syntax")


def by_absent_file(case: Case) -> Blame:
    logged = [path.replace("\\", "/") for path in case.crash.literals.absent_files[:200]]
    if not logged or not any(map(_may_be_data, logged)):
        return Blame()
    scan = case.scan(ExtraSettings(_TURNED_ON))
    if found := _findings_for(logged, scan):
        return Blame([suspect_of(each) for each in found], means=_MEANS)
    for path in logged:
        if blame := _by_spelling(path, scan):
            return blame
    if folder := _absent_folder(logged[0], scan):
        return Blame(
            setup=f"The trainer looked for {short(logged[0], 300)}. This dataset has no folder "
            f"{folder} in any place, so a step that makes it was left out, or the "
            "config's path is wrong."
        )
    return Blame(ruled_out=[f"an annotation or a list that names {short(paths.name(logged[0]))}"])


def _may_be_data(path: str) -> bool:
    suffixes = (
        "",
        ".xml",
        ".txt",
        ".json",
        ".ini",
        ".record",
        ".records",
        ".tfrecord",
        ".tfrecords",
    )
    return paths.is_image(path) or paths.suffix(path) in suffixes


def _findings_for(logged: Sequence[str], scan: Scan) -> list[Evidence]:
    evidence = [each for each in scan.evidence if each.finding.rule in PATH_RULES]
    if re.fullmatch(r"[0 ]{7,}", paths.name(logged[0])):
        return [each for each in evidence if each.finding.rule == "placeholder-row"]
    named, names = LoggedPaths(list(logged), scan), set(map(paths.name, logged))
    folders = {paths.name(paths.parent(path)) for path in logged}

    def is_named(each: Evidence) -> bool:
        written = (text.replace("\\", "/") for text in each.values.get("written", ()))
        if not names.isdisjoint(map(paths.name, written)):
            return True
        if each.finding.rule in ("image-missing", "annotation-missing", "path-outside"):
            return each.key in named.records
        # A sequence gets one finding for all the frames that it lacks.
        sequence = (each.finding.record or "").rpartition("/")[0]
        return each.finding.rule == "count-mismatch" and paths.name(sequence) in folders - {""}

    layout = [e for e in evidence if e.kind and e.kind.name == "images-not-found"]
    return list(filter(is_named, evidence)) or (layout if named.records else [])


def _by_spelling(logged: str, scan: Scan) -> Blame | None:
    name, tree = paths.name(logged), scan.source.tree
    folded, stem = paths.fold(name), paths.stem(name)
    same = [path for path in tree.files() if paths.fold(paths.name(path)) == folded]
    if same := sorted(same, key=lambda path: -shared_end(path, logged)):
        # Each sequence has its gt.txt, so a common name needs its folders to match too.
        is_unique = not same[1:] or shared_end(same[0], logged) > shared_end(same[1], logged)
        if scan.source.format.name in ("mot", "sot"):
            is_unique &= shared_end(same[0], logged) >= len(paths.parts(same[0])) - 1
        if paths.name(same[0]) == name and is_unique and not os.path.exists(logged):
            return Blame(setup=_wrong_root(logged, same[0]))
    elif not paths.suffix(name) and (folder := _folder_like(logged, scan)):
        return Blame(setup=_wrong_root(logged, folder))
    alike = (r for r in scan.records() if r.image and paths.stem(r.image) == stem)
    if paths.is_image(name) and (record := next(alike, None)):
        return Blame([_spelt_otherwise(record, name)], means=_MEANS)
    return None


def _absent_folder(logged: str, scan: Scan) -> str | None:
    """Return the deepest folder of the path that the dataset lacks, if it has those below it."""
    known = {paths.name(folder) for folder in scan.source.tree.walk()}
    folders = logged.split("/")[-2::-1]
    if not folders or folders[0] not in known:
        return None
    lacking = [name for name in folders if name not in known]
    return next((name for name in lacking if re.search(r"(?i)label|anno|crop|image", name)), None)


def _folder_like(logged: str, scan: Scan) -> str | None:
    best = max(scan.source.tree.walk(), key=lambda folder: shared_end(folder, logged))
    return best if best and shared_end(best, logged) else None


def _wrong_root(logged: str, real: str) -> str:
    return (
        f"The trainer looked for {short(logged, 300)}. It exists, at {real} in the dataset, so the "
        "dataset's folder or the image folder in the trainer's config is wrong."
    )


def _spelt_otherwise(record: RecordFacts, name: str) -> Suspect:
    reason = f"the loader asks for {name}, but the image is {paths.name(record.image or '')}"
    return Suspect(record.id, record.key, record.path, record.line, reason, "")
