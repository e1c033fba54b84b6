"""MOT17 datasets and their faults."""

from judges.faults.files import (
    Edit,
    Files,
    append,
    prepend,
    put,
    remove,
    spellings,
    swap,
    text_faults,
)
from judges.faults.scene import OTHERS, Record, showing

GT, INI = "train/odd/gt/gt.txt", "train/odd/seqinfo.ini"
DOG = "3,2,110,72,40,56,1,1,1"


def build(records: list[Record]) -> Files:
    """Return the records as the frames of one sequence, beside a sound sequence."""
    sound = [showing(f"sound {record.stem}", *record.boxes) for record in OTHERS]
    return sequence("odd", records) | sequence("sound", sound)


def sequence(name: str, frames: list[Record]) -> Files:
    files, rows = {}, []
    for number, frame in enumerate(frames, 1):
        files[f"train/{name}/img1/{number:06}.jpg"] = frame.image
        for box in frame.boxes:
            track = 1 if box.label == "cat" else 2
            rows.append(",".join(map(str, [number, track, *box.xywh, 1, 1, 1])) + "\n")
    files[f"train/{name}/gt/gt.txt"] = "".join(rows).encode()
    files[f"train/{name}/seqinfo.ini"] = (
        f"[Sequence]\nname={name}\nimDir=img1\nframeRate=25\nseqLength={len(frames)}\n"
        "imWidth=200\nimHeight=160\nimExt=.jpg\n"
    ).encode()
    return files


def faults() -> dict[str, Edit]:
    columns = {
        "frame": (0, ["0", "9", "3.0", "-1"]),
        "track": (1, ["-1", "-5", "2.0", "1.5", "dog", "nan", "99999999999"]),
        "flag": (6, ["0.5", "-1", "1.0"]),
        "class": (7, ["-1", "0", "14", "1.0", "person"]),
        "visibility": (8, ["-1", "nan", "high"]),
    }
    rows = {
        **{f"x-{kind}": DOG.replace("110", text) for kind, text in spellings("110").items()},
        "row-7-columns": DOG[:-4],
        "row-10-columns": f"{DOG},-1",
        "row-trailing-comma": f"{DOG},",
        "row-spaces": DOG.replace(",", " "),
    }
    for name, (index, texts) in columns.items():
        for text in texts:
            values = DOG.split(",")
            values[index] = text
            rows[f"{name}-{text}"] = ",".join(values)
    separators = {"spaces": " ", "tabs": "\t", "semicolons": ";", "comma-space": ", "}
    return {
        **{name: swap(GT, DOG, text) for name, text in rows.items()},
        **{f"all-{name}": swap(GT, ",", text) for name, text in separators.items()},
        **text_faults("gt", GT),
        "all-6-columns": swap(GT, ",1,1,1\n", "\n"),
        "all-7-columns": swap(GT, ",1,1,1\n", ",1\n"),
        "all-8-columns": swap(GT, ",1,1,1\n", ",1,1\n"),
        "all-mot15": swap(GT, ",1,1,1\n", ",1,-1,-1,-1\n"),
        "all-trailing-comma": swap(GT, "\n", ",\n"),
        "gt-header": prepend(GT, "frame,id,x,y,w,h,flag,class,visibility\n"),
        "gt-empty": put(GT, ""),
        "gt-missing": remove(GT),
        "ini-missing": remove(INI),
        "ini-bom": prepend(INI, "\ufeff"),
        "ini-no-section": swap(INI, "[Sequence]\n", ""),
        "ini-section-case": swap(INI, "[Sequence]", "[sequence]"),
        "ini-key-case": swap(INI, "seqLength", "seqlength"),
        "ini-key-twice": append(INI, "frameRate=25\n"),
        "ini-no-length": swap(INI, "seqLength=4\n", ""),
        "ini-length-short": swap(INI, "seqLength=4", "seqLength=3"),
        "ini-length-long": swap(INI, "seqLength=4", "seqLength=6"),
        "ini-length-point-zero": swap(INI, "seqLength=4", "seqLength=4.0"),
        "ini-length-comment": swap(INI, "seqLength=4", "seqLength=4 ; frames"),
    }
