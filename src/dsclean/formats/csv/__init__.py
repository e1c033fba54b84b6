"""Tables with a row for each box: TensorFlow's *_labels.csv, and RetinaNet's form."""
