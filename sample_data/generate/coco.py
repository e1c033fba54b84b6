import json
from pathlib import Path

from generate.scenes import LABELS, Scene, save, scene, truncated

SURVIVES = b'"weather": "sunny"'
PLANTED = [
    ("box-not-a-number", "0001.jpg"),
    ("box-empty", "0002.jpg"),
    ("box-overhang", "0003.jpg"),
    ("id-duplicate", "0004.jpg"),
    ("size-invalid", "0005.jpg"),
    ("image-corrupt", "0006.jpg"),
    ("id-dangling", "0007.jpg"),
    ("polygon-invalid", "0008.jpg"),
    ("image-missing", "0009.jpg"),
    ("id-dangling", None),
]


def document(scenes: list[Scene]) -> dict:
    labels = list(dict.fromkeys([*LABELS, *(box[0] for one in scenes for box in one.boxes)]))
    images, annotations = [], []
    for number, one in enumerate(scenes, 1):
        size = {"width": one.size[0], "height": one.size[1]}
        images.append({"id": number, "file_name": f"{one.name}.jpg", **size, "weather": "sunny"})
        for label, x1, y1, x2, y2 in one.boxes:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": labels.index(label) + 1,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "area": (x2 - x1) * (y2 - y1),
                    "iscrowd": 0,
                }
            )
    categories = [{"id": number, "name": label} for number, label in enumerate(labels, 1)]
    return {"images": images, "annotations": annotations, "categories": categories}


def text(content: dict) -> str:
    """An entry to a line."""
    arrays = (
        f' "{key}": [\n' + ",\n".join(f"  {json.dumps(entry)}" for entry in entries) + "\n ]"
        for key, entries in content.items()
    )
    return "{\n" + ",\n".join(arrays) + "\n}\n"


def write(folder: Path, scenes: list[Scene]) -> None:
    for one in scenes:
        save(folder / one.split / f"{one.name}.jpg", one.image)
    for split in {one.split for one in scenes}:
        content = document([one for one in scenes if one.split == split])
        save(folder / "annotations" / f"instances_{split}.json", text(content))


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 13 else "val") for seed in range(16)]
    label, x1, y1, _, y2 = scenes[1].boxes[0]
    scenes[1].boxes[0] = label, x1, y1, float("nan"), y2
    scenes[2].boxes[1] = "ball", 150, 30, 170, 30
    label, x1, y1, _, y2 = scenes[3].boxes[2]
    scenes[3].boxes[2] = label, x1, y1, 340, y2
    scenes[5].size = 0, 0
    scenes[6].image = truncated(scenes[6].image)
    scenes[9].image = None
    write(folder, scenes)
    content = document(scenes[:13])
    annotations = content["annotations"]  # three for each scene
    annotations[4 * 3]["id"] = 1
    annotations[7 * 3]["category_id"] = 9
    annotations[8 * 3]["segmentation"] = [[10, 10, 40, 40]]
    annotations.append({**annotations[0], "id": 100, "image_id": 99})
    save(folder / "annotations" / "instances_train.json", text(content))
