from pathlib import Path

from generate.scenes import (
    LABELS,
    Scene,
    resaved,
    save,
    scene,
    truncated,
    with_header_size,
    with_orientation,
)

SURVIVES = b"<weather>sunny</weather> <!-- not a VOC tag -->"
PLANTED = [
    (rule, f"Annotations/{number:04d}.xml")
    for rule, number in [
        ("box-inverted", 1),
        ("box-empty", 2),
        ("box-overhang", 3),
        ("box-outside", 4),
        ("size-invalid", 5),
        ("image-corrupt", 6),
        ("image-too-large", 7),
        ("image-rotated", 8),
        ("label-unknown", 9),
        ("image-wrong-type", 10),
        ("split-leak", 11),
    ]
]


def xml(one: Scene) -> str:
    lines = [
        "<annotation>",
        f"\t<filename>{one.name}.jpg</filename>",
        f"\t{SURVIVES.decode()}",
        "\t<size>",
        f"\t\t<width>{one.size[0]}</width>",
        f"\t\t<height>{one.size[1]}</height>",
        "\t\t<depth>3</depth>",
        "\t</size>",
    ]
    for label, *corners in one.boxes:
        lines += ["\t<object>", f"\t\t<name>{label}</name>", "\t\t<difficult>0</difficult>"]
        fields = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
        lines += ["\t\t<bndbox>", *(f"\t\t\t<{tag}>{value}</{tag}>" for tag, value in fields)]
        lines += ["\t\t</bndbox>", "\t</object>"]
    return "\n".join([*lines, "</annotation>", ""])


def write(folder: Path, scenes: list[Scene]) -> None:
    for one in scenes:
        save(folder / "Annotations" / f"{one.name}.xml", xml(one))
        save(folder / "JPEGImages" / f"{one.name}.jpg", one.image)
    for split in {one.split for one in scenes}:
        names = "".join(f"{one.name}\n" for one in scenes if one.split == split)
        save(folder / "ImageSets" / "Main" / f"{split}.txt", names)


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 19 else "val") for seed in range(24)]
    label, x1, y1, x2, y2 = scenes[1].boxes[1]
    scenes[1].boxes[1] = label, x2, y1, x1, y2
    scenes[2].boxes.append(("ball", 150, 30, 150, 30))
    label, x1, y1, x2, y2 = scenes[3].boxes[2]
    scenes[3].boxes[2] = label, x1, y1, 352, y2
    label, x1, y1, x2, y2 = scenes[4].boxes[2]
    scenes[4].boxes[2] = label, x1 * 2, y1, x2 * 2, y2
    scenes[5].size = 0, 0
    scenes[6].image = truncated(scenes[6].image)
    scenes[7].image = with_header_size(scenes[7].image, 47081, 47081)
    scenes[8].image, scenes[8].size = with_orientation(scenes[8].image, 6), (240, 320)
    scenes[9].boxes[1] = ("crtae", *scenes[9].boxes[1][1:])
    scenes[10].image = resaved(scenes[10].image, "PNG")
    scenes[11].image, scenes[11].boxes = scenes[20].image, scenes[20].boxes
    write(folder, scenes)
    save(folder / "label_list.txt", "\n".join(LABELS) + "\n")
