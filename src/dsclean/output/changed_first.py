"""Orders findings so that those in the files of a pull request or a push come first."""

from __future__ import annotations

import json
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from dsclean.model.findings import Finding
from dsclean.storage import is_url, paths
from dsclean.storage.git import DIFF, git, git_line, pre_commit_refs
from dsclean.text.patterns import pattern

_SHOWN_BY_GITHUB = 10  # errors in one step
_MOST_FILES_BY_LINE = 20  # each takes a git command
_HUNK = pattern(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def changed_first(findings: Sequence[Finding], root: str) -> list[Finding]:
    """Return the findings on changed lines, then others in changed files, and then the rest.

    `root` is the folder that their paths start from. The order stays as it is if git cannot
    find the change without the network.
    """
    base = next(filter(None, _bases(root)), None) if findings and not is_url(root) else None
    if base is None:
        return list(findings)
    diff = partial(git, root, *DIFF, "--relative", offline=True)
    changed = set(os.fsdecode(diff("--name-only", "-z", base, "HEAD", "--") or b"").split("\0"))
    images = {paths.stem(path) for path in changed if paths.is_image(path)}
    counts = Counter(f.path for f in findings if f.path and f.path in changed and f.line)
    edges: dict[str | None, list[int]] = {}  # the starts and ends of a file's changed lines
    if counts.total() > _SHOWN_BY_GITHUB:
        for path, _ in counts.most_common(_MOST_FILES_BY_LINE):
            edges[path] = []
            for start, size in _HUNK.findall(diff("-U0", base, "HEAD", "--", path) or b""):
                edges[path] += int(start), int(start) + int(size or 1)

    def rank(finding: Finding) -> int:
        if finding.path and finding.path in changed:
            if finding.line is None or finding.path not in edges:
                return 0
            return 0 if bisect_right(edges[finding.path], finding.line) % 2 else 1
        # A finding on a changed image has the path of the image's annotation.
        return 1 if paths.stem(finding.record or "") in images else 2

    return sorted(findings, key=rank)


def _bases(folder: str) -> Iterator[str]:
    """Yield the commits that the change may start from, best first, or "" for an absent one."""
    ask = partial(git_line, folder, offline=True)

    def commit(name: object) -> str:
        return ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    if refs := pre_commit_refs():
        yield ask("merge-base", *refs)
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    if name.startswith("pull_request"):
        head = _from_event("pull_request", "head", "sha")
        if commit("HEAD^2") and commit("HEAD") != head:
            yield commit("HEAD^1")  # GitHub checks out the merge of the pull request into its base
        branch = f"origin/{os.environ.get('GITHUB_BASE_REF')}"
        for base in filter(None, map(commit, (_from_event("pull_request", "base", "sha"), branch))):
            yield ask("merge-base", base, "HEAD") or base
    elif name in ("push", "merge_group"):
        yield commit(_from_event("before") or _from_event("merge_group", "base_sha"))
        yield commit("HEAD^")


def _from_event(*keys: str) -> Any:
    """Return a value from the file in which GitHub describes the event, or None."""
    try:
        with open(os.environ["GITHUB_EVENT_PATH"], "rb") as file:
            value = json.load(file)
        for key in keys:
            value = value[key]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return value
