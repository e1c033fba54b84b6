"""SiamBAN and pysot: a folder of square crops, and a JSON index of videos, tracks and frames."""
