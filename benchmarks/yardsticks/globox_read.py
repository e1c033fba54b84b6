"""globox reading the annotations. It opens no image, and raises at the first bad file."""

import sys
from pathlib import Path

from globox import AnnotationSet

print(len(AnnotationSet.from_pascal_voc(Path(sys.argv[1]) / "Annotations")))
