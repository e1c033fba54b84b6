"""Loads a SiamBAN index with `json`, and looks at the size of each box, as its loader does."""

import json
import sys


def count_empty(path: str) -> int:
    with open(path) as file:
        videos = json.load(file)
    empty = 0
    for tracks in videos.values():
        for frames in tracks.values():
            for x1, y1, x2, y2 in frames.values():
                empty += x2 <= x1 or y2 <= y1
    return empty


print(count_empty(sys.argv[1]))
