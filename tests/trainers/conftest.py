import pytest
from support import replace_in


@pytest.fixture
def voc(voc):
    """With the optional fields too, so that every trainer loads it."""
    for path in voc.glob("Annotations/*.xml"):
        replace_in(path, "\t<filename>", "\t<folder>voc</folder>\n\t<filename>")
        optional = "<pose>Unspecified</pose><truncated>0</truncated>"
        replace_in(path, "<difficult>", f"{optional}<difficult>", -1)
    return voc
