"""VOC datasets and their faults, with a list of ids or with PaddleDetection's list of pairs."""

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
    remove,
    spellings,
    swap,
    text_faults,
    together,
)
from judges.faults.scene import CLASSES, Box, Record

XML = "Annotations/odd.xml"
IDS, PAIRS, LABELS = "ImageSets/Main/train.txt", "train.txt", "label_list.txt"
SIZE = "<size><width>200</width><height>160</height><depth>3</depth></size>"
DOG_BOX = "<bndbox><xmin>110</xmin><ymin>72</ymin><xmax>150</xmax><ymax>128</ymax></bndbox>"


def object_xml(box: Box) -> str:
    return (
        f"  <object><name>{box.label}</name><pose>Left</pose><truncated>0</truncated>"
        f"<difficult>0</difficult>\n    <bndbox><xmin>{box.left}</xmin><ymin>{box.top}</ymin>"
        f"<xmax>{box.right}</xmax><ymax>{box.bottom}</ymax></bndbox></object>\n"
    )


def without_list(records: list[Record]) -> Files:
    files = {LABELS: "".join(f"{name}\n" for name in CLASSES).encode()}
    for record in records:
        width, height = record.size
        files[f"Annotations/{record.stem}.xml"] = (
            f"<annotation>\n  <folder>pets</folder>\n  <filename>{record.file_name}</filename>\n"
            f"  <size><width>{width}</width><height>{height}</height><depth>3</depth></size>\n"
            f"{''.join(map(object_xml, record.boxes))}</annotation>\n"
        ).encode()
        if record.image is not None:
            files[f"JPEGImages/{record.file_name}"] = record.image
    return files


def build_with_ids(records: list[Record]) -> Files:
    return {**without_list(records), IDS: "".join(f"{r.stem}\n" for r in records).encode()}


def build_with_pairs(records: list[Record]) -> Files:
    lines = [f"JPEGImages/{r.file_name} Annotations/{r.stem}.xml\n" for r in records]
    return {**without_list(records), PAIRS: "".join(lines).encode()}


def declared(encoding: str, actual: str) -> Edit:
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>\n'
    folder = "été" if actual == "latin-1" else "宠物"
    return together(swap(XML, "pets", folder), prepend(XML, declaration), recode(XML, actual))


def xml_faults() -> dict[str, Edit]:
    part = "<part><name>head</name>" + DOG_BOX.replace("128", "90") + "</part>"
    rotated = "<robndbox><cx>130</cx><cy>100</cy><w>40</w><h>56</h><angle>0</angle></robndbox>"
    swaps = {
        "no-folder": ("<folder>pets</folder>", ""),
        "no-filename": ("<filename>odd.jpg</filename>", ""),
        "no-size": (SIZE, ""),
        "no-width": ("<width>200</width>", ""),
        "no-depth": ("<depth>3</depth>", ""),
        "no-name": ("<name>dog</name>", ""),
        "no-pose": ("<pose>Left</pose>", ""),
        "no-difficult": ("<difficult>0</difficult>", ""),
        "no-bndbox": (DOG_BOX, ""),
        "no-xmax": ("<xmax>150</xmax>", ""),
        "filename-stale": ("odd.jpg", "IMG_0001.jpg"),
        "id-text": ("<folder>", "<id>img_7</id><folder>"),
        "id-empty": ("<folder>", "<id/><folder>"),
        "id-number": ("<folder>", "<id>7</id><folder>"),
        "difficult-empty": ("<difficult>0<", "<difficult><"),
        "difficult-word": ("<difficult>0<", "<difficult>False<"),
        "difficult-point-zero": ("<difficult>0<", "<difficult>0.0<"),
        "truncated-word": ("<truncated>0<", "<truncated>Unspecified<"),
        "label-case": (">dog<", ">Dog<"),
        "label-space": (">dog<", ">dog <"),
        "label-on-its-own-line": (">dog<", ">\n    dog\n  <"),
        "label-unknown": (">dog<", ">bird<"),
        "label-empty": (">dog<", "><"),
        "label-cdata": (">dog<", "><![CDATA[dog]]><"),
        "tag-case-object": ("object>", "Object>"),
        "tag-case-xmin": ("xmin>", "Xmin>"),
        "root-other": ("annotation>", "Annotation>"),
        "xmin-twice": ("<xmin>110</xmin>", "<xmin>110</xmin><xmin>110</xmin>"),
        "xmin-padded": (">110<", "> 110\n<"),
        "xmin-after-comment": (">110<", "><!-- left -->110<"),
        "bndbox-twice": (DOG_BOX, DOG_BOX * 2),
        "part-first": (DOG_BOX, part + DOG_BOX),
        "robndbox": (DOG_BOX, rotated),
        "xml-namespace": ("<annotation>", '<annotation xmlns="urn:pets">'),
        "xml-unclosed": ("</size>", ""),
        "xml-bare-ampersand": ("pets", "cats & dogs"),
        "xml-html-entity": ("pets", "cats&nbsp;dogs"),
        "xml-control-character": ("pets", "pe\x08ts"),
    }
    for kind, text in spellings("110").items():
        swaps[f"xmin-{kind}"] = (">110<", f">{text}<")
    for kind, text in spellings("200").items():
        swaps[f"width-{kind}"] = (">200<", f">{text}<")
    return {
        **{name: swap(XML, old, new) for name, (old, new) in swaps.items()},
        "objects-wrapped": together(
            swap(XML, "</size>", "</size><objects>"),
            swap(XML, "</annotation>", "</objects></annotation>"),
        ),
        "xml-missing": remove(XML),
        "xml-upper-ext": move(XML, "Annotations/odd.XML"),
        "xml-empty": put(XML, ""),
        "xml-twice": change(XML, lambda data: data * 2),
        "xml-nul-padding": append(XML, "\0" * 8),
        "xml-bom": prepend(XML, "\ufeff"),
        "xml-blank-before-declaration": prepend(XML, '\n<?xml version="1.0"?>\n'),
        "xml-utf8": declared("utf-8", "utf-8"),
        "xml-utf8-no-hyphen": declared("utf8", "utf-8"),
        "xml-utf16": declared("utf-16", "utf-16"),
        "xml-utf8-called-utf16": declared("utf-16", "utf-8"),
        "xml-latin1": declared("ISO-8859-1", "latin-1"),
        "xml-gbk": declared("GBK", "gbk"),
        "xml-gbk-called-utf8": declared("utf-8", "gbk"),
        "xml-unknown-encoding": declared("ANSI", "latin-1"),
    }


def id_list_faults() -> dict[str, Edit]:
    return {
        **xml_faults(),
        **text_faults("list", IDS),
        "list-with-ext": swap(IDS, "odd", "odd.jpg"),
        "list-all-with-ext": swap(IDS, "\n", ".jpg\n"),
        "list-with-folder": swap(IDS, "odd", "JPEGImages/odd"),
        "list-with-flags": swap(IDS, "\n", "  1\n"),
        "list-case": swap(IDS, "odd", "ODD"),
        "list-twice": append(IDS, "odd\n"),
        "list-unknown": append(IDS, "gone\n"),
    }


def pair_list_faults() -> dict[str, Edit]:
    line = "JPEGImages/odd.jpg Annotations/odd.xml"

    def under(folder: str) -> Edit:
        return swap(PAIRS, line, f"{folder}/{line.replace(' ', f' {folder}/')}")

    return {
        **xml_faults(),
        **text_faults("list", PAIRS),
        **text_faults("labels", LABELS),
        "labels-missing": remove(LABELS),
        "labels-twice": append(LABELS, "cat\n"),
        "labels-on-one-line": put(LABELS, "cat,dog\n"),
        "list-absolute": under(ROOT),
        "list-dot": under("."),
        "list-other-machine": under(ELSEWHERE),
        "list-stale-folder": under("dataset/pets"),
        "list-backslash": swap(PAIRS, line, line.replace("/", "\\")),
        "list-all-backslash": swap(PAIRS, "/", "\\"),
        "list-tabs": swap(PAIRS, " ", "\t"),
        "list-comma": swap(PAIRS, line, line.replace(" ", ",")),
        "list-one-column": swap(PAIRS, line, line.split()[0]),
        "list-three-columns": swap(PAIRS, line, f"{line} 1"),
        "list-columns-swapped": swap(PAIRS, line, " ".join(line.split()[::-1])),
        "list-wrong-ext": swap(PAIRS, "odd.jpg", "odd.png"),
        "list-case": swap(PAIRS, "odd.jpg", "odd.JPG"),
        "list-twice": append(PAIRS, f"{line}\n"),
    }
