"""WIDER FACE datasets and their faults."""

from judges.faults.files import Edit, Files, spellings, swap, text_faults
from judges.faults.scene import Record

TEXT = "wider_face_split/wider_face_train_bbx_gt.txt"
ODD, DOG = "0--Pets/odd.jpg", "110 72 40 56 0 0 0 0 0 0 "


def build(records: list[Record]) -> Files:
    files, lines = {}, []
    for record in records:
        # The official files give an image with no face one row of zeros.
        boxes = [box.xywh for box in record.boxes] or [[0, 0, 0, 0]]
        lines += [f"0--Pets/{record.file_name}", str(len(record.boxes))]
        lines += [" ".join(map(str, box)) + " 0 0 0 0 0 0 " for box in boxes]
        if record.image is not None:
            files[f"WIDER_train/images/0--Pets/{record.file_name}"] = record.image
    return {TEXT: "".join(f"{line}\n" for line in lines).encode(), **files}


def faults() -> dict[str, Edit]:
    rows = {
        **{f"x-{kind}": DOG.replace("110", text) for kind, text in spellings("110").items()},
        "row-3-values": "110 72 40",
        "row-4-values": "110 72 40 56",
        "row-tabs": DOG.strip().replace(" ", "\t"),
        "row-commas": DOG.strip().replace(" ", ","),
        "row-two-spaces": DOG.replace(" ", "  "),
        "row-leading-space": f" {DOG}",
    }
    return {
        **{name: swap(TEXT, DOG, text) for name, text in rows.items()},
        **text_faults("text", TEXT),
        "path-trailing-space": swap(TEXT, ODD, f"{ODD} "),
        "path-backslash": swap(TEXT, ODD, ODD.replace("/", "\\")),
        "count-low": swap(TEXT, f"{ODD}\n2", f"{ODD}\n1"),
        "count-high": swap(TEXT, f"{ODD}\n2", f"{ODD}\n3"),
        "count-absent": swap(TEXT, f"{ODD}\n2", ODD),
    }
