import os
import sys

import pytest

from dsclean.cleaning.in_place.disk import signature
from dsclean.storage import LocalStore, mounts


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its mounts")
@pytest.mark.parametrize(
    ("kind", "is_trusted"),
    [("ext4", True), ("overlay", True), ("fuse.sshfs", False), ("cifs", False), ("nfs4", False)],
)
def test_a_new_inode_number_is_a_change_only_on_a_local_disk(
    tmp_path, monkeypatch, kind, is_trusted
):
    device, file, twin = tmp_path.stat().st_dev, tmp_path / "file", tmp_path / "twin"
    for path in (file, twin):
        path.write_text("same")
        os.utime(path, (1, 1))
    line = f"1 0 {os.major(device)}:{os.minor(device)} / /mnt rw - {kind} source rw\n"
    (tmp_path / "mountinfo").write_text(line)
    monkeypatch.setattr(mounts, "_MOUNTS", tmp_path / "mountinfo")
    monkeypatch.setattr(mounts, "_keeps_inodes", mounts._keeps_inodes.__wrapped__)
    store = LocalStore(str(tmp_path))
    assert (store.stamp("file")[:2] != store.stamp("twin")[:2]) == is_trusted
    assert (signature(str(file)) != signature(str(twin))) == is_trusted
