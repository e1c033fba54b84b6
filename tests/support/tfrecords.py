"""Builds TFRecord shards, and reads them, with TensorFlow itself."""

import io
import struct

import numpy as np
import pytest
from generate.scenes import scene
from generate.tfrecord import features
from PIL import Image

COMPRESSIONS = ("", "GZIP", "ZLIB")
XMIN, YMIN, XMAX, YMAX = (f"image/object/bbox/{n}" for n in ("xmin", "ymin", "xmax", "ymax"))
TEXT, LABEL = "image/object/class/text", "image/object/class/label"


def api(seed, changes=()):
    return features(scene(seed)) | dict(changes)


def ssd(seed):
    values = api(seed)
    values["image/object/bbox/label_text"] = values.pop(TEXT)
    values["image/object/bbox/label"] = values.pop(LABEL)
    values["image/object/bbox/difficult"] = values.pop("image/object/difficult")
    return values | {"image/shape": [240, 320, 3], "image/format": [b"JPEG"]}


def fpn(seed, rows=None, size=(96, 48)):
    """The default rows hold y first, and fit no other way."""
    rows = [(4, 60, 30, 90, 1), (5, 6, 20, 21, 2), (7, 30, 40, 44, 3)] if rows is None else rows
    return {
        "img_name": [f"{seed}.jpg".encode()],
        "img_height": [size[1]],
        "img_width": [size[0]],
        "img": [Image.open(io.BytesIO(scene(seed).image)).resize(size).tobytes()],
        "gtboxes_and_label": [np.array(rows, np.int32).tobytes()],
        "num_objects": [len(rows)],
    }


def serialized(values):
    tf = pytest.importorskip("tensorflow")
    if isinstance(values, bytes):
        return values
    example = tf.train.Example()
    for name, items in values.items():
        kinds = {bytes: "bytes_list", int: "int64_list", float: "float_list"}
        kind = kinds[type(items[0])] if items else "float_list"
        getattr(example.features.feature[name], kind).value.extend(items)
    return example.SerializeToString(deterministic=True)


def write(path, records, compression=""):
    tf = pytest.importorskip("tensorflow")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(serialized(record))
    return path


def payloads(path, compression=""):
    tf = pytest.importorskip("tensorflow")
    return list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator())


def parsed(payload):
    """By TensorFlow's own parser, which also decodes the image."""
    tf = pytest.importorskip("tensorflow")
    types = {"bytes_list": tf.string, "int64_list": tf.int64, "float_list": tf.float32}
    spec = {
        name: tf.io.VarLenFeature(types[feature.WhichOneof("kind") or "float_list"])
        for name, feature in tf.train.Example.FromString(payload).features.feature.items()
    }
    values = {
        name: tensor.values.numpy().tolist()
        for name, tensor in tf.io.parse_single_example(payload, spec).items()
    }
    if "img" in values:
        shape = (*values["img_height"], *values["img_width"], 3)
        tf.reshape(tf.io.decode_raw(values["img"][0], tf.uint8), shape)
    elif "image/encoded" in values:
        tf.io.decode_image(values["image/encoded"][0])
    return values


def read(path, compression=""):
    return [parsed(payload) for payload in payloads(path, compression)]


def stored(values):
    """With floats as they come back from float32."""
    return parsed(serialized(values))


def offsets(data):
    found = [0]
    while found[-1] < len(data):
        found.append(found[-1] + 16 + struct.unpack_from("<Q", data, found[-1])[0])
    return found
