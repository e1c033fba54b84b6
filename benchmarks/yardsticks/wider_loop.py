"""Splits a WIDER FACE file's lines and converts them to integers."""

import sys


def convert(path: str) -> None:
    with open(path) as lines:
        for line in lines:
            if ".jpg" not in line:
                [int(word) for word in line.split()]


convert(sys.argv[1])
