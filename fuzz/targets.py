"""What is fuzzed. A target has `prepare`, which returns its seeds, and is called with an input."""

from datasets import Dataset, Examples, FastPath, Frames, InPlace
from parsers import (
    CONFIG_FILES,
    OWN_FILES,
    Function,
    check_image,
    check_json,
    check_log,
    check_text,
    image_seeds,
    json_seeds,
    log_seeds,
    samples,
    text_seeds,
)


class AnyOf:
    """The input's first byte says which target gets the rest."""

    def __init__(self, *targets):
        self.targets = targets

    def prepare(self, folder):
        for index, target in enumerate(self.targets):
            (folder / str(index)).mkdir()
            yield from (bytes([index]) + seed for seed in target.prepare(folder / str(index)))

    def __call__(self, data):
        self.targets[int.from_bytes(data[:1]) % len(self.targets)](data[1:])


def nothing(*_):
    return None


WIDER_DIALECTS = [
    text.format("0--Playground/0000.jpg", "0--Playground/0001.jpg", " -1.0" * 16, " 20.5" * 16)
    for text in (
        "{0}\n90 9 -30 70 0 0 0 0 0 0\n5 5 0 9 0 0 0 0 0 0\n{1}\n9 9 40 40 0 0 0 0 0 0\n",
        "# {0}\n90 9 -30 70{2}\n# {1}\n9 9 40 40{3}\n",
        "# {0} 320 240\n90 9 30 70 1\n5 5 5 9\n# {1} 32 24\n9 9 40 40\n",
    )
]
TABLES = [
    "images/0000.jpg,90,9,30,70,kite\nimages/0000.jpg,5,5,5,9,ball\nimages/0001.jpg,,,,,\n",
    'filename;width;height;class;xmin;ymin;xmax;ymax\r\n"0000.jpg";32;24;"kite";90,5;9;30;70\r\n',
]

TARGETS = {
    "voc-xml": Dataset("voc", "Annotations/*.xml"),
    "voc-lists": Dataset(
        "voc",
        "ImageSets/Main/train.txt",
        "trainval.txt",
        "label_list.txt",
        extra={
            "trainval.txt": "JPEGImages/0000.jpg Annotations/0000.xml\n",
            "label_list.txt": "ball\ncrate\nkite\n",
        },
    ),
    "label-map": Dataset(
        "tfrecord", "*.pbtxt", extra={"label_map.pbtxt": samples("tfrecord/*.pbtxt")[0]}
    ),
    "images": Function(check_image, image_seeds),
    "wider": Dataset("wider", "*/*train_bbx_gt.txt", seeds=WIDER_DIALECTS),
    "tfrecord-frames": Frames("tfrecord", "train.record"),
    "tfrecord-examples": Examples("tfrecord", "train.record"),
    "siamban": Dataset("siamban", "train.json"),
    "text-and-json": AnyOf(Function(check_text, text_seeds), Function(check_json, json_seeds)),
    "coco": Dataset("coco", "annotations/*train.json"),
    "yolo": Dataset(
        "yolo",
        "labels/train/*.txt",
        "data.yaml",
        "train.txt",
        extra={
            "data.yaml": "train: train.txt\nval: [images/val]\nnc: 3\nnames: [ball, crate, kite]\n",
            "train.txt": "./images/train/0000.jpg\n./images/train/0001.jpg\n",
        },
    ),
    "mot": Dataset("mot", "train/*/gt/gt.txt", "train/*/seqinfo.ini"),
    "sot": Dataset("sot", "train/*/groundtruth.txt", "train/*/absence.label", "train/list.txt"),
    "csv": Dataset(
        "csv",
        "annotations/train_labels.csv",
        "annotations/classes.csv",
        extra={"annotations/classes.csv": "ball,0\ncrate,1\nkite,2\n"},
        seeds=TABLES,
    ),
    "why": Function(check_log, log_seeds),
    "trainer-configs": AnyOf(*CONFIG_FILES),
    "own-files": AnyOf(*OWN_FILES),  # settings, profiles, decisions, baselines and fix's journal
    "fast-voc": FastPath("voc", "Annotations/*.xml", {"read.split_off_objects": nothing}),
    "fast-json": AnyOf(
        FastPath(
            "coco",
            "annotations/*train.json",
            {"read.usual_box": nothing, "ids.usual_ids": lambda entries, _: [None] * len(entries)},
        ),
        FastPath("siamban", "train.json", {"read.usual_frames": nothing}),
    ),
    "fix": AnyOf(
        InPlace("voc", "Annotations/*.xml", "ImageSets/Main/train.txt"),
        InPlace("yolo", "labels/train/*.txt"),
        InPlace("csv", "annotations/train_labels.csv"),
    ),
}
