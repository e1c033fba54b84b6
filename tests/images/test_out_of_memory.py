"""When memory runs out, the scan fails and no image is blamed."""

import sys

import pytest
from generate.scenes import encode, save
from PIL import Image
from support import replace_in, run_cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")

LIMIT = 700 << 20


def limit_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT))


@pytest.mark.parametrize("jobs", [0, 1])
def test_a_valid_image_that_does_not_fit(voc, jobs):
    words = "scan", voc, "--jobs", jobs, "--no-cache"
    assert run_cli(*words, preexec_fn=limit_memory).returncode == 0
    large = encode(Image.new("RGB", (11_000, 11_000)), progressive=True, subsampling=0)
    save(voc / "JPEGImages/0001.jpg", large)
    done = run_cli(*words, preexec_fn=limit_memory)
    assert (done.returncode, done.stdout) == (2, "")
    assert "ran out of memory while checking JPEGImages/0001.jpg" in done.stderr


@pytest.mark.parametrize("jobs", [0, 1])
def test_an_annotation_that_does_not_fit(make, jobs):
    root = make("coco")
    path = next(root.rglob("*train*.json"))
    replace_in(path, '"bbox"', '"segmentation": [' + "[], " * 15_000_000 + '[]], "bbox"')
    done = run_cli("scan", root, "--jobs", jobs, preexec_fn=limit_memory)
    assert (done.returncode, done.stdout) == (2, "")
    assert "ran out of memory; give dsclean more memory" in done.stderr
