"""cleanvision's search for exact and near duplicates, and none of its other checks."""

import sys

from cleanvision import Imagelab
from PIL import ImageFile

ImageFile.LOAD_TRUNCATED_IMAGES = True  # or one damaged image ends its run

if __name__ == "__main__":
    lab = Imagelab(data_path=f"{sys.argv[1]}/JPEGImages", verbose=False)
    lab.find_issues({"exact_duplicates": {}, "near_duplicates": {}}, verbose=False)
    for group in lab.info["exact_duplicates"]["sets"] + lab.info["near_duplicates"]["sets"]:
        print(*group, sep="\t")
