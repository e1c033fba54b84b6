"""YOLO datasets and their faults: rows, polygons, keypoints, lists and data.yaml."""

from collections.abc import Callable

from judges.faults.files import (
    ELSEWHERE,
    ROOT,
    Edit,
    Files,
    append,
    change,
    move,
    prepend,
    put,
    recode,
    spellings,
    swap,
    text_faults,
    together,
)
from judges.faults.scene import CLASSES, VALIDATION, Record

YAML, LIST, LABEL = "data.yaml", "train.txt", "labels/train/odd.txt"
NAMES = "names: [cat, dog]"
DOG = "1 0.65 0.625 0.2 0.35"


def build(records: list[Record]) -> Files:
    files = {YAML: f"train: images/train\nval: images/val\n{NAMES}\n".encode()}
    for split, record in [*(("train", record) for record in records), ("val", VALIDATION)]:
        width, height = record.size
        rows = []
        for box in record.boxes:
            x, y, w, h = box.xywh
            values = [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]
            rows.append(row(CLASSES.index(box.label), *values))
        files[f"labels/{split}/{record.stem}.txt"] = "".join(rows).encode()
        if record.image is not None:
            files[f"images/{split}/{record.file_name}"] = record.image
    return files


def row(*values: float) -> str:
    return " ".join(f"{value:.6g}" for value in values) + "\n"


def each_row(how: Callable[..., str], only: str = "labels/") -> Edit:
    def edit(files: Files) -> None:
        for name in [name for name in files if name.startswith(only)]:
            rows = [how(*map(float, line.split())) for line in files[name].splitlines()]
            files[name] = "".join(rows).encode()

    return edit


def as_polygon(label: float, x: float, y: float, w: float, h: float) -> str:
    left, top, right, bottom = x - w / 2, y - h / 2, x + w / 2, y + h / 2
    return row(label, left, top, right, top, right, bottom, left, bottom)


def with_keypoints(label: float, x: float, y: float, w: float, h: float) -> str:
    return row(label, x, y, w, h, x - w / 4, y, 2, x + w / 4, y, 2)


def row_faults() -> dict[str, Edit]:
    rows = {
        **{f"x-{kind}": DOG.replace("0.65", text) for kind, text in spellings("0.65").items()},
        **{f"class-{text}": text + DOG[1:] for text in ("1.0", "0.5", "-1", "2", "dog", "01")},
        "row-commas": DOG.replace(" ", ","),
        "row-tabs": DOG.replace(" ", "\t"),
        "row-no-break-spaces": DOG.replace(" ", "\xa0"),
        "row-confidence": f"{DOG} 0.9",
        "row-end-comment": f"{DOG} # dog",
        "row-pixels": "1 130 100 40 56",
    }
    return {
        **{name: swap(LABEL, DOG, text) for name, text in rows.items()},
        **text_faults("label", LABEL),
        "rows-joined": swap(LABEL, "\n", " ", 1),
        "rows-all-confidence": each_row(lambda *values: row(*values, 0.9)),
        "label-upper-ext": move(LABEL, "labels/train/odd.TXT"),
        "label-double-ext": move(LABEL, "labels/train/odd.jpg.txt"),
        "label-beside-image": move(LABEL, "images/train/odd.txt"),
        "labels-all-beside-images": move("labels/", "images/"),
        "labels-folder-case": move("labels/", "Labels/"),
        "images-folder-case": together(move("images/", "Images/"), swap(YAML, "images", "Images")),
        "image-in-subfolder": together(
            move("images/train/odd", "images/train/more/odd"),
            move("labels/train/odd", "labels/train/more/odd"),
        ),
        "image-alone-in-subfolder": move("images/train/odd", "images/train/more/odd"),
    }


def polygon_faults() -> dict[str, Edit]:
    dog = "1 0.55 0.45 0.75 0.45 0.75 0.8 0.55 0.8"
    edits = {
        "sound": together(),
        "box-row": swap(LABEL, dog, DOG),
        "odd-count": swap(LABEL, dog, f"{dog} 0.55"),
        "point-outside": swap(LABEL, "0.75 0.45", "1.2 0.45"),
        "point-nan": swap(LABEL, "0.75 0.45", "nan 0.45"),
        "one-file-of-boxes": put(LABEL, f"0 0.25 0.25 0.3 0.3\n{DOG}\n"),
    }
    return {
        **{f"polygon-{kind}": together(each_row(as_polygon), edit) for kind, edit in edits.items()},
        "polygon-one-file": each_row(as_polygon, only=LABEL),
    }


def keypoint_faults() -> dict[str, Edit]:
    pose = together(each_row(with_keypoints), append(YAML, "kpt_shape: [2, 3]\nflip_idx: [1, 0]\n"))
    edits = {
        "sound": together(),
        "outside": swap(LABEL, "0.7 0.625 2", "1.2 0.625 2"),
        "hidden-as-minus-1": swap(LABEL, "0.7 0.625 2", "-1 -1 0"),
        "short-row": swap(LABEL, " 0.7 0.625 2", ""),
        "flip-short": swap(YAML, "[1, 0]", "[0]"),
        "flip-out-of-range": swap(YAML, "[1, 0]", "[2, 1]"),
        "no-flip": swap(YAML, "flip_idx: [1, 0]\n", ""),
        "shape-differs": swap(YAML, "[2, 3]", "[2, 2]"),
        "no-shape": swap(YAML, "kpt_shape: [2, 3]\nflip_idx: [1, 0]\n", ""),
    }
    return {f"keypoints-{kind}": together(pose, edit) for kind, edit in edits.items()}


def list_faults() -> dict[str, Edit]:
    lines = "".join(f"./images/train/{stem}.jpg\n" for stem in ("first", "second", "odd", "third"))
    listed = together(put(LIST, lines), swap(YAML, "images/train", LIST))
    odd = "./images/train/odd.jpg"
    edits = {
        **text_faults("list", LIST),
        "list-sound": together(),
        "list-absolute": swap(LIST, "./", f"{ROOT}/"),
        "list-no-dot": swap(LIST, odd, odd[2:]),
        "list-all-no-dot": swap(LIST, "./", ""),
        "list-backslash": swap(LIST, odd, odd.replace("/", "\\")),
        "list-all-backslash": swap(LIST, "/", "\\"),
        "list-other-machine": swap(LIST, odd, ELSEWHERE + odd[1:]),
        "list-all-other-machine": swap(LIST, "./", f"{ELSEWHERE}/"),
        "list-quoted": swap(LIST, odd, f'"{odd}"'),
        "list-twice": append(LIST, f"{odd}\n"),
    }
    return {name: together(listed, edit) for name, edit in edits.items()}


def yaml_faults() -> dict[str, Edit]:
    swaps = {
        "names-dict": (NAMES, "names: {0: cat, 1: dog}"),
        "names-quoted-keys": (NAMES, "names: {'0': cat, '1': dog}"),
        "names-from-1": (NAMES, "names: {1: cat, 2: dog}"),
        "names-gap": (NAMES, "names: {0: cat, 1: dog, 5: bird}"),
        "names-inverted": (NAMES, "names: {cat: 0, dog: 1}"),
        "names-string": (NAMES, "names: cat dog"),
        "names-numbers": (NAMES, "names: [7, 8]"),
        "names-empty": (NAMES, "names: []"),
        "names-tab": (NAMES, "names:\n\t0: cat\n\t1: dog"),
        "no-names": (NAMES, ""),
        "only-nc": (NAMES, "nc: 2"),
        "no-train": ("train: images/train\n", ""),
        "no-val": ("val: images/val\n", ""),
        "val-empty": ("val: images/val", "val:"),
        "valid-key": ("val:", "valid:"),
        "validation-key": ("val:", "validation:"),
        "train-list": ("images/train", "[images/train]"),
        "train-absent": ("images/train", "images/training"),
        "val-absent": ("images/val", "images/valid"),
        "backslash": ("/", "\\"),
        "parent": (" images/", " ../images/"),
        "parent-in-list": ("images/train", "[../images/train]"),
        "absolute": (" images/", f" {ROOT}/images/"),
        "other-machine": (" images/", f" {ELSEWHERE}/images/"),
    }
    lines = {
        "nc-differs": "nc: 3",
        "nc-quoted": "nc: '2'",
        "nc-point-zero": "nc: 2.0",
        "nc-empty": "nc:",
        "channels-1": "channels: 1",
        "channels-4": "channels: 4",
        "test-absent": "test: images/test",
        "test-number": "test: 0",
        "path-dot": "path: .",
        "path-empty": "path:",
        "path-relative": "path: ../datasets/pets",
        "path-absolute": f"path: {ROOT}",
        "path-other-machine": f"path: {ELSEWHERE}",
        "path-windows": "path: C:\\pets\\",
    }
    return {
        **{f"yaml-{kind}": swap(YAML, old, new) for kind, (old, new) in swaps.items()},
        **{f"yaml-{kind}": prepend(YAML, f"{line}\n") for kind, line in lines.items()},
        "yaml-bom": prepend(YAML, "\ufeff"),
        "yaml-utf16": recode(YAML, "utf-16"),
        "yaml-gbk-comment": together(prepend(YAML, "# 宠物\n"), recode(YAML, "gbk")),
        "yaml-two-documents": change(YAML, lambda data: data + b"---\n" + data),
    }


def faults() -> dict[str, Edit]:
    return row_faults() | polygon_faults() | keypoint_faults() | list_faults() | yaml_faults()
