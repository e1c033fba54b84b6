"""COCO datasets and their faults."""

import json
from collections.abc import Callable

from judges.faults.files import (
    ELSEWHERE,
    ROOT,
    Edit,
    Files,
    append,
    change,
    prepend,
    recode,
    swap,
    together,
)
from judges.faults.scene import CLASSES, Record

JSON = "annotations/instances_train.json"
ABSENT = object()
# Where the odd image, its dog and the dogs' category are in their lists.
ODD = {"images": 2, "annotations": 5, "categories": 1}


def build(records: list[Record]) -> Files:
    images, annotations = [], []
    for image_id, record in enumerate(records, 1):
        width, height = record.size
        images.append(
            {"id": image_id, "file_name": record.file_name, "width": width, "height": height}
        )
        for box in record.boxes:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": CLASSES.index(box.label) + 1,
                    "bbox": box.xywh,
                    "area": abs(box.xywh[2] * box.xywh[3]),
                    "iscrowd": 0,
                }
            )
    document = {
        "info": {"description": "pets"},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)],
    }
    pictures = {f"train/{r.file_name}": r.image for r in records if r.image is not None}
    return {JSON: json.dumps(document).encode(), **pictures}


def rewrite(how: Callable[[dict], object]) -> Edit:
    def edit(data: bytes) -> bytes:
        document = json.loads(data)
        how(document)
        return json.dumps(document).encode()

    return change(JSON, edit)


def assign(item: dict, fields: dict) -> None:
    item.update(fields)
    for key, value in fields.items():
        if value is ABSENT:
            del item[key]


def odd(table: str, **fields: object) -> Edit:
    return rewrite(lambda document: assign(document[table][ODD[table]], fields))


def every(table: str, **fields: object) -> Edit:
    return rewrite(lambda document: [assign(item, fields) for item in document[table]])


def convert(table: str, key: str, how: Callable) -> Edit:
    return rewrite(
        lambda document: [item.update({key: how(item[key])}) for item in document[table]]
    )


def image_ids(how: Callable) -> Edit:
    return together(convert("images", "id", how), convert("annotations", "image_id", how))


def category_ids(how: Callable) -> Edit:
    return together(convert("categories", "id", how), convert("annotations", "category_id", how))


def outline(document: dict) -> None:
    for item in document["annotations"]:
        x, y, w, h = item["bbox"]
        item["segmentation"] = [[x, y, x + w, y, x + w, y + h, x, y + h]]


def annotation_faults() -> dict[str, Edit]:
    fields = {
        "no-ann-id": {"id": ABSENT},
        "no-image-id": {"image_id": ABSENT},
        "no-category-id": {"category_id": ABSENT},
        "no-bbox": {"bbox": ABSENT},
        "no-area": {"area": ABSENT},
        "no-iscrowd": {"iscrowd": ABSENT},
        "ann-id-zero": {"id": 0},
        "ann-id-duplicate": {"id": 1},
        "ann-id-text": {"id": "a6"},
        "ann-id-quoted": {"id": "6"},
        "ann-id-null": {"id": None},
        "image-id-quoted": {"image_id": "3"},
        "image-id-unknown": {"image_id": 99},
        "category-undefined": {"category_id": 7},
        "category-negative": {"category_id": -1},
        "category-quoted": {"category_id": "2"},
        "category-point-zero": {"category_id": 2.0},
        "category-null": {"category_id": None},
        "area-zero": {"area": 0},
        "area-negative": {"area": -1},
        "area-quoted": {"area": "2240"},
        "area-null": {"area": None},
        "iscrowd-false": {"iscrowd": False},
        "iscrowd-quoted": {"iscrowd": "0"},
        "iscrowd-null": {"iscrowd": None},
        "bbox-empty": {"bbox": []},
        "bbox-null": {"bbox": None},
        "bbox-3": {"bbox": [110, 72, 40]},
        "bbox-5": {"bbox": [110, 72, 40, 56, 0]},
        "bbox-nested": {"bbox": [[110, 72, 40, 56]]},
        "bbox-quoted": {"bbox": ["110", "72", "40", "56"]},
        "bbox-with-null": {"bbox": [110, 72, None, 56]},
        "bbox-dict": {"bbox": {"x": 110, "y": 72, "w": 40, "h": 56}},
        "track-id-text": {"track_id": "dog-1"},
    }
    segmentations = {
        "flat": [110, 72, 150, 72, 150, 128],
        "odd": [[110, 72, 150, 72, 150, 128, 110]],
        "two-points": [[110, 72, 150, 128]],
        "empty": [],
        "empty-inside": [[]],
        "null": None,
    }
    return {
        **{name: odd("annotations", **values) for name, values in fields.items()},
        **{
            f"segmentation-{kind}": together(
                rewrite(outline), odd("annotations", segmentation=value)
            )
            for kind, value in segmentations.items()
        },
        "segmentation-sound": rewrite(outline),
        "segmentation-all-empty": every("annotations", segmentation=[]),
        "segmentation-all-empty-inside": every("annotations", segmentation=[[]]),
        "all-no-area": every("annotations", area=ABSENT),
        "all-no-iscrowd": every("annotations", iscrowd=ABSENT),
        "all-area-zero": every("annotations", area=0),
        "ann-ids-from-0": convert("annotations", "id", lambda number: number - 1),
        "ann-ids-for-each-image": convert("annotations", "id", lambda number: number % 2 + 1),
    }


def faults() -> dict[str, Edit]:
    chinese = swap(JSON, "pets", "宠物")
    return {
        **annotation_faults(),
        "image-no-id": odd("images", id=ABSENT),
        "image-id-duplicate": odd("images", id=2),
        "image-ids-from-0": image_ids(lambda number: number - 1),
        "image-ids-text": image_ids(lambda number: f"img{number}"),
        "image-ids-quoted": image_ids(lambda number: str(number + 10)),
        "image-ids-point-zero": image_ids(float),
        "image-ids-huge": image_ids(lambda number: number + 2**64),
        "image-ids-mixed": image_ids(lambda number: "odd" if number == 3 else number),
        "category-ids-from-0": category_ids(lambda number: number - 1),
        "category-ids-gap": category_ids(lambda number: number * 5),
        "category-ids-descending": category_ids(lambda number: 3 - number),
        "category-ids-quoted": category_ids(str),
        "category-id-duplicate": odd("categories", id=1),
        "category-no-name": odd("categories", name=ABSENT),
        "no-width": odd("images", width=ABSENT),
        "size-quoted": odd("images", width="200", height="160"),
        "size-point-zero": odd("images", width=200.0, height=160.0),
        "size-null": odd("images", width=None, height=None),
        "no-info": rewrite(lambda document: document.pop("info")),
        "no-categories": rewrite(lambda document: document.pop("categories")),
        "json-bom": prepend(JSON, "\ufeff"),
        "json-utf8": chinese,
        "json-utf16": recode(JSON, "utf-16"),
        "json-gbk": together(chinese, recode(JSON, "gbk")),
        "json-trailing-comma": swap(JSON, "}]}", "},]}"),
        "json-nul-padding": append(JSON, "\0" * 8),
        "json-truncated": change(JSON, lambda data: data[:-30]),
        "json-in-a-list": change(JSON, lambda data: b"[" + data + b"]"),
    }


def file_name_faults() -> dict[str, Edit]:
    names = {
        "absent": ABSENT,
        "absolute": f"{ROOT}/train/odd.jpg",
        "other-machine": f"{ELSEWHERE}/train/odd.jpg",
        "windows": "C:\\pets\\train\\odd.jpg",
        "stale-folder": "images/odd.jpg",
        "with-split": "train/odd.jpg",
        "dot": "./odd.jpg",
        "dot-backslash": ".\\odd.jpg",
        "case": "odd.JPG",
        "wrong-ext": "odd.png",
        "trailing-space": "odd.jpg ",
    }
    return {f"file-name-{kind}": odd("images", file_name=name) for kind, name in names.items()}
