"""What SiamBAN's loader does with an index that is valid JSON."""

import json

import pytest
from generate.scenes import save
from support import scan

BOX = [10, 10, 90, 60]


@pytest.mark.parametrize(
    ("video", "frames", "severity", "verdict"),
    [
        ("a\\b", {}, "error", "stops"),
        ("a", {"000002": [0, 0, 8e-200, 5e-200]}, "warning", "misreads"),
        ("a", {"000002": [0, 0, 8e200, 5e200]}, "warning", "misreads"),
        ("a", {"000002.jpg": BOX}, "warning", "loses-records"),
    ],
)
def test_the_finding_and_the_verdict(tmp_path, video, frames, severity, verdict):
    index = {video: {"00": {"000000": BOX, "000001": BOX, **frames}}}
    save(tmp_path / "train.json", json.dumps(index))
    options = {"format": "siamban", "images": "none"}
    assert [f.severity for f in scan(tmp_path, trainer="siamban", **options).findings] == [severity]
    assert [own.verdict for own in scan(tmp_path, **options).trainers] == [verdict]
