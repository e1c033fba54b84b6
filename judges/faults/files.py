"""A dataset as a dict of files, and the edits that put a fault into it."""

from collections.abc import Callable
from pathlib import Path

Files = dict[str, bytes]
Edit = Callable[[Files], object]

ROOT = "@ROOT@"  # becomes the dataset's folder when the files are written
ELSEWHERE = "/no/such/machine"


def write(files: Files, folder: Path) -> None:
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.replace(ROOT.encode(), bytes(folder)))


def change(name: str, how: Callable[[bytes], bytes]) -> Edit:
    return lambda files: files.update({name: how(files[name])})


def swap(name: str, old: str, new: str, count: int = -1) -> Edit:
    def replace(data: bytes) -> bytes:
        if old.encode() not in data:
            raise ValueError(f"{name} does not hold {old!r}")
        return data.replace(old.encode(), new.encode(), count)

    return change(name, replace)


def put(name: str, data: str | bytes) -> Edit:
    return lambda files: files.update({name: data.encode() if isinstance(data, str) else data})


def prepend(name: str, text: str) -> Edit:
    return change(name, lambda data: text.encode() + data)


def append(name: str, text: str) -> Edit:
    return change(name, lambda data: data + text.encode())


def recode(name: str, encoding: str) -> Edit:
    return change(name, lambda data: data.decode().encode(encoding))


def remove(name: str) -> Edit:
    return lambda files: files.pop(name)


def move(old: str, new: str) -> Edit:
    """Rename a file, or each file whose path starts with `old`."""

    def edit(files: Files) -> None:
        for name in [name for name in files if name.startswith(old)]:
            files[new + name.removeprefix(old)] = files.pop(name)

    return edit


def together(*edits: Edit) -> Edit:
    return lambda files: [edit(files) for edit in edits]


def text_faults(prefix: str, name: str) -> dict[str, Edit]:
    """Return what editors and other systems do to any file of lines."""
    edits = {
        "bom": prepend(name, "\ufeff"),
        "utf16": recode(name, "utf-16"),
        "crlf": swap(name, "\n", "\r\n"),
        "cr": swap(name, "\n", "\r"),
        "blank-first-line": prepend(name, "\n"),
        "blank-line": swap(name, "\n", "\n\n", 1),
        "blank-last-line": append(name, "\n"),
        "no-last-newline": change(name, bytes.rstrip),
        "leading-space": swap(name, "\n", "\n ", 1),
        "trailing-space": swap(name, "\n", " \n"),
        "comment": prepend(name, "# made by a script\n"),
        "nul-padding": append(name, "\0" * 8),
    }
    return {f"{prefix}-{kind}": edit for kind, edit in edits.items()}


def spellings(number: str) -> dict[str, str]:
    """Return other ways to write a number, and some values that are none."""
    wide = str.maketrans("0123456789", "０１２３４５６７８９")
    return {
        "point-zero": f"{number}0" if "." in number else f"{number}.0",
        "exponent": f"{float(number):e}",
        "plus": f"+{number}",
        "leading-zero": f"0{number}",
        "underscore": f"0_{number}",
        "wide-digits": number.translate(wide),
        "decimal-comma": number.replace(".", ",") if "." in number else f"{number},0",
        "unit": f"{number}px",
        "empty": "",
        "none": "None",
    }
