"""CPU quotas, in control groups laid out as the kernel's documentation says."""

import os

import pytest
from generate.scenes import save

from dsclean.workers.cores import cores

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no control groups")
V1 = "cgroup cgroup rw,cpu,cpuacct"
V2 = "cgroup2 cgroup2 rw"


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("kind", "root", "groups", "files", "expected"),
    [
        (V2, "/", "0::/", {"cpu.max": "200000 100000\n"}, 2),
        (V2, "/", "0::/", {"cpu.max": "250000 100000\n"}, 3),
        (V2, "/", "0::/", {"cpu.max": "1000 100000\n"}, 1),
        (V2, "/", "0::/", {"cpu.max": "max 100000\n"}, 64),
        (V2, "/", "0::/", {"cpu.max": "9900000 100000\n"}, 64),
        (V2, "/", "0::/", {"cpu.max": ""}, 64),
        (V2, "/", "0::/a/b", {"a/b/cpu.max": "max 1000", "a/cpu.max": "4000 1000"}, 4),
        (V2, "/", "0::/a", {"other/cpu.max": "4000 1000"}, 64),
        (V1, "/docker/1f", "3:cpu,cpuacct:/docker/1f\n0::/", v1(".", 150000), 2),
        (V1, "/", "4:memory:/m\n3:cpu,cpuacct:/job", v1("job", 300000) | v1(".", -1), 3),
        (V1, "/", "3:cpu,cpuacct:/", v1(".", -1), 64),
        (V1, "/", "nonsense", v1(".", 100000), 64),
    ],
)
def test_the_quota_limits_the_cores(tmp_path, monkeypatch, kind, root, groups, files, expected):
    mount = f"37 36 0:33 {root} {tmp_path} rw shared:9 - {kind}\n"
    for name, text in {**files, "mountinfo": mount, "cgroup": groups}.items():
        save(tmp_path / name, text)
    monkeypatch.setattr("dsclean.storage.mounts._MOUNTS", tmp_path / "mountinfo")
    monkeypatch.setattr("dsclean.workers.cores._GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert cores() == expected
