"""The least that a full check can cost: on all cores, parse each XML and decode each JPEG."""

import os
import sys
from multiprocessing import Pool

import simplejpeg
from lxml import etree


def touch(paths: tuple[str, str]) -> None:
    with open(paths[0], "rb") as xml, open(paths[1], "rb") as image:
        etree.fromstring(xml.read())
        simplejpeg.decode_jpeg(image.read(), "GRAY", min_height=1, min_width=1, strict=True)


if __name__ == "__main__":
    root = sys.argv[1]
    names = [name[:-4] for name in os.listdir(f"{root}/Annotations")]
    pairs = [(f"{root}/Annotations/{name}.xml", f"{root}/JPEGImages/{name}.jpg") for name in names]
    with Pool() as pool:
        pool.map(touch, pairs, chunksize=64)
