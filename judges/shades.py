"""How the test pictures show their objects. The fault builders and the runners share this."""

SHADES = {"cat": 250, "dog": 185}  # the grey level of each class
BRIGHT = 135  # above every background, and above the grey with which Ultralytics pads
NO_CLASS = "(no class)"  # the label of a box whose class id means nothing, or means background
