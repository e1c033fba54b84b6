"""YOLO: a text file of normalised rows for each image, as Ultralytics and darknet read them."""
