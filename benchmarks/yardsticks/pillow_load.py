"""The script that people write themselves: one core, ElementTree, and Pillow's load()."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

root = Path(sys.argv[1])
for xml in (root / "Annotations").iterdir():
    ElementTree.parse(xml)
    with Image.open(root / "JPEGImages" / f"{xml.stem}.jpg") as image:
        image.load()
