import pytest
from generate.scenes import truncated
from support import set_boxes


@pytest.fixture
def faulty(voc):
    """0001 needs a repair, and 0002 a quarantine."""
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    image = voc / "JPEGImages/0002.jpg"
    image.write_bytes(truncated(image.read_bytes()))
    return voc
