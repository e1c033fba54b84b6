"""The file systems that are mounted, on Linux."""

from __future__ import annotations

import os
import sys
from functools import cache
from typing import NamedTuple

_MOUNTS = "/proc/self/mountinfo"
# The starts of the types that may give an unchanged file another inode number at any time.
_INVENTS_INODES = (
    *("fuse", "nfs", "cifs", "smb", "9p", "virtiofs", "drvfs", "vboxsf", "prl_fs", "fakeowner"),
    *("afs", "ceph", "lustre", "gpfs", "beegfs", "vfat", "msdos", "exfat"),
)


class Mount(NamedTuple):
    device: int
    root: str  # the folder of the file system that is mounted
    place: str
    type: str
    options: list[str]


def mounts() -> list[Mount]:
    """Return the mounts, or none on a system that does not list them."""
    if sys.platform == "win32":  # Wine shows the list of the Linux below it
        return []
    found = []
    try:
        with open(_MOUNTS, encoding="utf-8", errors="surrogateescape") as lines:
            for line in lines:
                own, _, shared = (part.split() for part in line.partition(" - "))
                major, minor = map(int, own[2].split(":"))
                options = shared[-1].split(",")
                found.append(Mount(os.makedev(major, minor), own[3], own[4], shared[0], options))
    except (OSError, ValueError, IndexError):
        pass
    return found


def trusted_inode(status: os.stat_result) -> int:
    """Return the file's inode number, or 0 if that could change while the file does not."""
    return status.st_ino if _keeps_inodes(status.st_dev) else 0


@cache
def _keeps_inodes(device: int) -> bool:
    types = (mount.type for mount in mounts() if mount.device == device)
    return sys.platform == "linux" and not any(own.startswith(_INVENTS_INODES) for own in types)
