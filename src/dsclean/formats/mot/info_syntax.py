"""What loaders need of seqinfo.ini, and how to write it so. No value that it has is changed."""

from __future__ import annotations

import configparser
import io
from collections.abc import Callable, Iterator, Mapping, Sequence

from dsclean.formats.mot.edits import WriteInfo
from dsclean.formats.mot.seqinfo import SETTING, Info
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.patterns import pattern

_KEYS = ("name", "imDir", "frameRate", "seqLength", "imWidth", "imHeight", "imExt")
_SIZE = ("imWidth", "imHeight")
# Some scripts cut the size out of the text, between these words.
_USUAL_SIZE = pattern(r"imWidth=[^\n]*+\s++(?<=\n)imHeight=[^\n]*+(?:\s++(?<=\n)imExt|\n\s*+\Z)")


def info_faults(
    info: Info, lines: Sequence[str] | None, prove: Callable[[], Mapping[str, str]]
) -> Iterator[Fault]:
    """`lines` is None if there is no file. `prove` gives the settings that the frames prove."""
    text = "".join(lines or ())

    def fault(cause: Cause, variant: str, message: str, *needed: str) -> Fault:
        found, proven = Fault(message, cause, path=info.path, variant=variant), prove()
        absent = [key for key in needed if key.lower() not in info.values]
        # Half of a size is completed only if that half is right.
        rest = [key for key in needed if key not in absent] if absent else []
        is_certain = all(key in proven for key in absent) and all(
            info.text(key.lower()) == proven.get(key) for key in rest
        )
        if is_certain and _is_clear(lines or ()):
            wanted = [*absent, "imExt"] if "imWidth" in needed else absent
            added = {k: v for k, v in proven.items() if k in wanted or not text.strip()}
            new = ", ".join(f"{k}={v}" for k, v in added.items() if k.lower() not in info.values)
            found.edit = WriteInfo(added, new=new or "the usual layout")
            found.does = f"writes {new}" if absent else "writes it the usual way"
        return found

    if lines is None:
        yield fault(Cause.FIELD_ABSENT, "seqinfo", "the file does not exist", "seqLength")
        return
    advice = "and loaders that read it fail"
    if why := why_unusable(text):
        found = fault(Cause.SEQINFO_UNUSABLE, "", f"the file {why}, {advice}", "seqLength")
        found.edit, found.does = (None, "") if text.strip() else (found.edit, found.does)
        yield _with_way_out(found)
        return
    if "[Sequence]" not in text or "seqlength" not in info.values:
        why = "has no seqLength" if "[Sequence]" in text else "has no [Sequence] section"
        message = f"the file {why}, {advice}"
        yield _with_way_out(fault(Cause.SEQINFO_UNUSABLE, "length", message, "seqLength"))
    elif why := _why_not_ini(text, info):
        yield fault(Cause.SEQINFO_SYNTAX, "ini", f"Python's configparser {why}")
    if absent := [key for key in _SIZE if key.lower() not in info.values]:
        message = f"the file has no {' and no '.join(absent)}"
        yield fault(Cause.FIELD_ABSENT, "frame-size", message, *_SIZE)
    elif not _USUAL_SIZE.search(text):
        message = "the file lacks imWidth=, imHeight= and imExt= in this spelling and order"
        yield fault(Cause.SEQINFO_SYNTAX, "frame-size", message, *_SIZE)


def _with_way_out(fault: Fault) -> Fault:
    if fault.edit is None:
        fault.message += "; copy or write it again"
    return fault


def _why_not_ini(text: str, info: Info) -> str:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(io.StringIO(text, newline=None))  # as in a file, a CR ends a line
    except (configparser.DuplicateOptionError, configparser.DuplicateSectionError):
        return "refuses the file, because a key or a section comes twice"
    except configparser.Error:
        return "refuses the file, because a line is not a setting within a section"
    if parser.get("Sequence", "seqLength", fallback=None) != info.text("seqlength"):
        return "does not find seqLength on a line of its own under [Sequence]"
    return ""


def _is_clear(lines: Sequence[str]) -> bool:
    """Whether it can be written again: it has one kind of section, and one value for a key."""
    values: dict[str, str] = {}
    for line in lines:
        if line.lstrip().startswith("[") and line.strip().lower() != "[sequence]":
            return False
        match = SETTING.fullmatch(line.rstrip())
        if match and values.setdefault(match[1].lower(), match[2]) != match[2]:
            return False
    return True


def rewritten(lines: Sequence[str], added: Mapping[str, str]) -> list[str]:
    """Return the settings in the benchmarks' order and spelling. Other text becomes a comment."""
    spelling = {key.lower(): key for key in _KEYS}
    values, comments = dict(added), []
    for written in filter(None, map(str.strip, lines)):
        if match := SETTING.fullmatch(written):
            values[spelling.setdefault(match[1].lower(), match[1])] = match[2]
        elif not written.startswith("["):
            comments.append(written if written[0] in "#;" else f"; {written}")
    settings = [f"{key}={values[key]}" for key in spelling.values() if key in values]
    end = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    return [line + end for line in ("[Sequence]", *comments, *settings)]
