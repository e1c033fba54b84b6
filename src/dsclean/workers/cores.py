"""How many cores this process may use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil

from dsclean.storage import paths
from dsclean.storage.mounts import mounts

_GROUPS = "/proc/self/cgroup"


def cores() -> int:
    """A container sees all the host's cores, so its CPU quota counts too."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([own, *_quotas()])


def _quotas() -> Iterator[int]:
    for folder, is_version_2 in _group_folders():
        names = ["cpu.max"] if is_version_2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with suppress(OSError, ValueError):  # "max" stands for no quota, and so does -1
            quota, period = map(int, " ".join(_read(f"{folder}/{n}") for n in names).split())
            if quota > 0 and period > 0:
                yield ceil(quota / period)


def _group_folders() -> Iterator[tuple[str, bool]]:
    """Yield this process's control group and those above it, as each of them can set a quota."""
    try:
        lines = [line.split(":", 2) for line in _read(_GROUPS).splitlines()]
        groups = {name: group for _, names, group in lines for name in names.split(",")}
    except (OSError, ValueError):
        return
    for mount in mounts():
        is_version_2 = mount.type == "cgroup2"
        if is_version_2 or (mount.type == "cgroup" and "cpu" in mount.options):
            group = groups.get("" if is_version_2 else "cpu", "/")
            inner = paths.relative(group.lstrip("/"), mount.root.lstrip("/"))
            inner = "" if paths.climbs_out(inner) else inner
            for folder in (inner, *paths.ancestors(inner)):
                yield paths.join(mount.place, folder), is_version_2


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()
