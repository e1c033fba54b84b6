"""pycocotools loading and indexing a file. It checks nothing."""

import sys

from pycocotools.coco import COCO

COCO(sys.argv[1])
