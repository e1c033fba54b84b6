"""Faults in the odd record that every format can hold: its boxes, its size and its name."""

from dataclasses import replace
from math import inf, nan

from judges.faults.scene import CAT, DOG, ODD, Box, Record, showing, with_dog


def box_faults() -> dict[str, Record]:
    at_edge = showing("odd", CAT, Box("dog", 160, 104, 200, 160))
    at_origin = showing("odd", Box("cat", 0, 0, 60, 48), DOG)
    return {
        "box-inverted": with_dog(left=DOG.right, right=DOG.left),
        "box-inverted-twice": replace(ODD, boxes=(CAT, Box("dog", 150, 128, 110, 72))),
        "box-no-width": with_dog(right=DOG.left),
        "box-all-zero": with_dog(left=0, top=0, right=0, bottom=0),
        "box-nan": with_dog(right=nan),
        "box-inf": with_dog(right=inf),
        "box-huge": with_dog(right=1e30),
        "box-outside": with_dog(left=230, right=270),
        "box-fractional": with_dog(left=110.25, right=149.75),
        "box-twice": replace(ODD, boxes=(CAT, DOG, DOG)),
        "box-small": showing("odd", CAT, Box("dog", 110, 72, 134, 100)),
        "box-at-edge": at_edge,
        "box-at-origin": at_origin,
        "box-overhang-1px": replace(at_edge, boxes=(CAT, Box("dog", 160, 104, 201, 160))),
        "box-overhang-25px": replace(at_edge, boxes=(CAT, Box("dog", 160, 104, 225, 160))),
        "box-negative-corner": replace(at_origin, boxes=(Box("cat", -20, -4, 60, 48), DOG)),
        "boxes-none": showing("odd"),
        "boxes-all-small": showing("odd", Box("cat", 20, 16, 50, 44)),
    }


def picture_faults() -> dict[str, Record]:
    names = {"space": "odd one", "dots": "odd.v1.2", "unicode": "żółw猫", "hidden": ".odd"}
    return {
        **{f"name-{kind}": replace(ODD, stem=stem) for kind, stem in names.items()},
        "image-thin": showing("odd", Box("cat", 100, 2, 400, 22), size=(1200, 24)),
        "image-tiny": showing("odd", Box("cat", 1, 1, 7, 7), size=(8, 8)),
    }


def size_faults() -> dict[str, Record]:
    sizes = {
        "zero": (0, 0),
        "negative": (-1, -1),
        "half": (100, 80),
        "double": (400, 320),
        "swapped": (160, 200),
    }
    return {f"size-{kind}": replace(ODD, size=size) for kind, size in sizes.items()}
