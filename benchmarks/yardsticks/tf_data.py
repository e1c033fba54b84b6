"""Batched tf.data with parse and decode, on all cores. Prints the seconds after start-up."""

import sys
import time

import tensorflow as tf

FEATURES = {"image/encoded": tf.io.FixedLenFeature([], tf.string)} | {
    f"image/object/bbox/{name}": tf.io.VarLenFeature(tf.float32)
    for name in ("xmin", "ymin", "xmax", "ymax")
}
dataset = (
    tf.data.TFRecordDataset(sys.argv[1], buffer_size=8 << 20)
    .batch(64)
    .map(lambda batch: tf.io.parse_example(batch, FEATURES)["image/encoded"], tf.data.AUTOTUNE)
    .unbatch()
    .map(lambda image: tf.shape(tf.io.decode_jpeg(image)), tf.data.AUTOTUNE)
    .batch(64)
    .prefetch(tf.data.AUTOTUNE)
)
next(iter(dataset))
start = time.perf_counter()
for _ in dataset:
    pass
print(time.perf_counter() - start)
