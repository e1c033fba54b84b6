"""Limits on input, set well above real data. docs/limits.md lists them for users."""

MIB = 1 << 20
GIB = 1 << 30

IMAGE_BYTES = GIB
RECORD_FILE_BYTES = 16 * MIB  # one image's XML or label file
TEXT_FILE_BYTES = GIB  # a list or an index of lines
CONFIG_BYTES = 16 * MIB  # a label map, data.yaml or settings
LINE_CHARACTERS = MIB
XML_DEPTH = 256  # libxml2's own limit
LINK_VISITS = 16  # times that links may lead into one folder
DECODE_SECONDS = 120.0
TRIAL_START_SECONDS = 600.0  # for a worker to make the user's dataset
SIDE_FILE_BYTES = 64 * MIB  # the part of a side file that is searched
