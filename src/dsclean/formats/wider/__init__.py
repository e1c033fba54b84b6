"""WIDER FACE: a text file for each split, in the official, RetinaFace or SCRFD dialect."""
