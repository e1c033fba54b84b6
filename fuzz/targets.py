"""What is fuzzed. A target has `prepare`, which returns its seeds, and is called with an input."""

import json
import re
from pathlib import Path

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
from support.mat_files import write_mat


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

PYSOT_JSON = json.dumps(
    {
        "train-01": {
            "video_dir": "train/train-01",
            "init_rect": [5, 5, 20, 20],
            "img_names": [f"train/train-01/0000000{frame}.jpg" for frame in (1, 2)],
            "gt_rect": [[5, 5, 20, 20], [50, 50, -20, 20]],
            "absent": [1, 1],
        }
    }
)
DVC_LOCK = "stages:\n  get:\n    outs:\n    - {path: JPEGImages, md5: 1.dir, nfiles: 3}\n"


def mat_file(path):
    """Write the faces of the training split as a .mat file, which clean must edit too."""
    text = path.with_name("wider_face_train_bbx_gt.txt").read_text("utf-8")
    images = {
        entry[:4]: [list(map(int, row.split()[:4])) for row in entry.splitlines()[2:]]
        for entry in text.split("0--Playground/")[1:]
    }
    write_mat(path, {"0--Playground": images})


# With two at a time, three minutes for each of the 16 take 24 minutes.
TARGETS = {
    "voc": FastPath("voc", "Annotations/*.xml", switches={"read.split_off_objects": nothing}),
    "lists": AnyOf(
        Dataset(
            "voc",
            *("ImageSets/Main/train.txt", "trainval.txt", "label_list.txt"),
            extra={
                "trainval.txt": "JPEGImages/0000.jpg Annotations/0000.xml\n",
                "label_list.txt": "ball\ncrate\nkite\n",
            },
        ),
        Dataset("tfrecord", "*.pbtxt", extra={"label_map.pbtxt": samples("tfrecord/*.pbtxt")[0]}),
        Dataset(
            "voc", "dvc.lock", extra={"dvc.lock": DVC_LOCK, "JPEGImages/0001.jpg": Path.unlink}
        ),
    ),
    "coco": FastPath(
        "coco",
        "annotations/*train.json",
        switches={
            "read.usual_box": nothing,
            "ids.usual_ids": lambda entries, _: [None] * len(entries),
        },
    ),
    "yolo": Dataset(
        "yolo",
        *("labels/train/*.txt", "data.yaml", "train.txt"),
        extra={
            "data.yaml": "train: train.txt\nval: [images/val]\nnc: 3\nnames: [ball, crate, kite]\n",
            "train.txt": "./images/train/0000.jpg\n./images/train/0001.jpg\n",
        },
    ),
    "csv": FastPath(
        "csv",
        *("annotations/train_labels.csv", "annotations/classes.csv"),
        switches={"columns.Layout.plain_row": lambda *_: re.compile("(?!)")},
        extra={"annotations/classes.csv": "ball,0\ncrate,1\nkite,2\n"},
        seeds=TABLES,
    ),
    "wider": AnyOf(
        Dataset("wider", "*/*train_bbx_gt.txt", "*/*val_bbx_gt.txt", seeds=WIDER_DIALECTS),
        Dataset("wider", "*/*.mat", extra={"wider_face_split/wider_face_train.mat": mat_file}),
    ),
    "tfrecord-frames": Frames("tfrecord", "train.record"),
    "tfrecord-examples": Examples("tfrecord", "train.record"),
    "siamban": FastPath("siamban", "train.json", switches={"read.usual_frames": nothing}),
    "mot": Dataset(
        "mot",
        *("train/*/gt/gt.txt", "train/*/seqinfo.ini", "seqmaps/train.txt"),
        extra={"seqmaps/train.txt": "name\ntrain-01\n"},
    ),
    "sot": Dataset(
        "sot",
        *("train/*/groundtruth.txt", "train/*/absence.label", "train/list.txt", "*.json"),
        extra={
            "GOT-10k.json": PYSOT_JSON,
            "train/train-01/groundtruth.txt": "5,5,20,20\n50,50,-20,20\n",
        },
    ),
    "images": Function(check_image, image_seeds),
    "trainer-configs": AnyOf(*CONFIG_FILES),
    "own-files": AnyOf(*OWN_FILES),  # settings, profiles, decisions, baselines and fix's journal
    "text-json-logs": AnyOf(
        Function(check_text, text_seeds),
        Function(check_json, json_seeds),
        Function(check_log, log_seeds),
    ),
    "fix": AnyOf(
        InPlace("voc", "Annotations/*.xml", "ImageSets/Main/train.txt"),
        InPlace("yolo", "labels/train/*.txt"),
        InPlace("csv", "annotations/train_labels.csv"),
    ),
}
