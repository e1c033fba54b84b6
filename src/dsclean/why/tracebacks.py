"""Reads the text of one crash: where it failed, and what its error messages say."""

from __future__ import annotations

import re
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from dsclean.text.patterns import pattern


class Place(Enum):
    """Where the program failed. The value completes "It failed …"."""

    ANNOTATIONS = "while it read the annotations"
    SAMPLE = "while it loaded a sample"
    MODEL = "in the model"
    EVALUATION = "in the evaluation"
    ELSEWHERE = "in code that does not read the dataset"
    UNCLEAR = "at a place that the log does not show"


READING = (Place.ANNOTATIONS, Place.SAMPLE, Place.EVALUATION)


class Frame(NamedTuple):
    path: str  # with forward slashes
    function: str
    code: str  # empty if the log does not show the line


class Trace(NamedTuple):
    frames: tuple[Frame, ...] = ()  # the one that failed first, then its callers
    errors: tuple[str, ...] = ()  # the last error first, then those that it was raised from
    text: str = ""  # all lines of the crash that are not frames
    place: Place = Place.UNCLEAR
    is_about_image: bool = False  # it failed while it opened or decoded an image

    @property
    def failing_code(self) -> str:
        """The function and the line that failed, outside general libraries."""
        own = next((frame for frame in self.frames if not _LIBRARY.search(frame.path)), None)
        return f"{own.function} {own.code}" if own else ""


# Python's own form, and the two forms of notebooks.
_FRAME = pattern(
    r"""File "(?P<path>[^"\n]+)", line \d+(?:, in (?P<function>\S+))?"""
    # Starting only where a word starts keeps a long row of progress dots from being slow.
    r"|(?:File )?(?P<other>(?<![^\s\"'])[^\s\"']+\.py|<ipython-input[^>\n]*>|Cell In ?\[\d+\])"
    r"(?::\d+,|, line \d+,)? in (?P<in>[\w.<>]+)\("
)
_PACKAGES = pattern(r"(?:site|dist)-packages/|/(?=[Ll]ib/python\d)")
_MARKED_LINE = pattern(r"^(?:-*> *\d+|[│ ]*❱ *\d+|>) +(.*)", re.MULTILINE)
_ERROR = pattern(r"\b[\w.]*(?:Error|Exception|\.error)\b(?::[ \t][^\r\n]*|[ \t]*$)", re.MULTILINE)
_NEW_TRACEBACK = pattern(r"\(most recent call last\)")
_CHAINED = pattern(
    r"During handling of|direct cause of|Original Traceback|Detected at node|defined at"
)
# These run for any caller, so their frames say nothing about the place.
_LIBRARY = pattern(
    r"(?i)python\d[.\d]*/|(?:^|/)lib/(?:xml|json)/|^<frozen"
    r"|(?:^|/)(?:numpy|scipy|pandas|PIL|cv2|lxml|yaml|google|iopath|tqdm|tensorflow/python)/"
    r"|^torch/(?!nn/|optim/|utils/data/|distributed/|serial|cuda/)|\.pxi$"
)
# For each place, the first that fits: a pattern for the end of a path, and one for the function.
_SIGNS = (
    (
        Place.ELSEWHERE,
        r"(?:^|/)(?:trackers?|optim\w*|solver|distributed|cuda|hooks?|loggers?|tensorboard\w*|wandb"
        r"|matplotlib|visuali[sz]\w+|onnx)/|checkpoint|serialization|/plot\w*$|/export\w*$|tracker$",
        r"checkpoint|state_dict|save_|^save$|plot|draw|visuali[sz]|export|download|parse_args"
        r"|optimi[sz]er|merge_from|init_process",
    ),
    (Place.EVALUATION, r"eval(?:uat\w+|/|$)|/metrics?\b", r"^_?eval|_eval$|metric"),
    (
        Place.SAMPLE,
        r"transform(?!er)|augment|albumentations|mapper|/fetch$|preprocessor|decoder$|/inputs$"
        r"|box_list_ops|detection_utils",
        r"__getitem__|pull_item|collate|(?:load|read|get)_(?:image|img|mosaic)|transform(?!er)"
        r"|crop_image|prepare_(?:data|train)",
    ),
    (
        Place.MODEL,
        r"(?:^|/)(?:modeling|models?|nn|layers|nets?|\w*heads?|backbones?|zoo)/(?!research)|loss"
        r"|criterion|matcher|box_ops|assigner",
        r"forward|loss|_call_impl|backward|build_target",
    ),
    (
        Place.ANNOTATIONS,
        r"(?:^|/)data/\w+$|dataset|dataloader|voc|coco|wider|tf_?record|annotation|label|xml|convert",
        r"annot|label|dataset|parse|convert|roidb|tf_example|xml|json|load_data",
    ),
)
_IN_A_LOADER = pattern(r"DataLoader worker|IteratorGetNext|ParseExample|fail to map")
_IMAGE_WORDS = pattern(
    r"(?i)/PIL/|imread|imdecode|Image\.open|(?:load|read|decode)_(?:image|img|jpeg|png)"
    r"|(?:load|read|identify|decode) image|image (?:file|format|not found)|\[Decode_"
)


def read_trace(text: str) -> Trace:
    text = _last_chain(text)
    frames, other_lines = _frames(text)
    errors = tuple(dict.fromkeys(error.strip() for error in reversed(_ERROR.findall(other_lines))))
    near = [f"/{frame.path} {frame.function} {frame.code}" for frame in frames[:4]]
    is_about_image = bool(_IMAGE_WORDS.search(" ".join([*near, other_lines[-1500:]])))
    return Trace(tuple(frames), errors, other_lines, _place(frames, other_lines), is_about_image)


def _last_chain(text: str) -> str:
    """Drop earlier tracebacks that the last one was not raised from."""
    starts = list(_NEW_TRACEBACK.finditer(text))
    for earlier, later in reversed(list(pairwise(starts))):
        between = text[earlier.end() : later.end()]
        if not _CHAINED.search(between[-300:]) and not _IN_A_LOADER.search(text[earlier.end() :]):
            return text[text.rfind("\n", 0, later.start()) + 1 :]
    return text


def _frames(text: str) -> tuple[list[Frame], str]:
    found = list(_FRAME.finditer(text))
    frames, others = [], [text[: found[0].start()] if found else text]
    for match, after in zip(found, [*found[1:], None], strict=False):
        # Some loggers print the values of variables between the frames.
        below = text[match.end() : after.start() if after else None].partition("\n")[2]
        lines = below.splitlines()
        marked = _MARKED_LINE.search(below)
        code = marked[1] if marked else lines[0] if lines and lines[0][:1].isspace() else ""
        # The name of a Python environment, such as envs/torch, says nothing about the code.
        path = _PACKAGES.split((match["path"] or match["other"]).replace("\\", "/"))[-1]
        frames.append(Frame(path, match["function"] or match["in"] or "", code.strip()))
        others += [line for line in lines if line[:1].strip() or _ERROR.match(line.strip())]
    return frames[::-1], "\n".join(others)


def _place(frames: list[Frame], other_lines: str) -> Place:
    places = [_place_of(frame) for frame in frames if not _LIBRARY.search(frame.path)]
    place = next(filter(None, places), None)
    is_running = any(re.search(r"forward|loss|_call_impl", frame.function) for frame in frames)
    if place is Place.MODEL and not is_running:  # a loader may call a helper that lives there
        place = next((outer for outer in places if outer in READING), place)
    # Some loaders parse a record's annotation only when its sample is asked for.
    if place in (None, Place.ANNOTATIONS) and (
        Place.SAMPLE in places or _IN_A_LOADER.search(other_lines)
    ):
        return Place.SAMPLE
    if place is None and re.search(r"Error: .{0,200}\b[A-Z]\w+Dataset\b", other_lines):
        return Place.ANNOTATIONS  # a registry raised it again, with the class that it was building
    return place or Place.UNCLEAR


def _place_of(frame: Frame) -> Place | None:
    # Folders further up are the user's own, and may be called anything.
    end = "/" + "/".join(frame.path.removesuffix(".py").lower().split("/")[-3:])
    if "trackeval/" in frame.path.lower():
        return Place.EVALUATION
    for place, in_path, in_function in _SIGNS:
        near = end if place is not Place.ANNOTATIONS else "/".join(end.split("/")[-2:])
        is_script = frame.function in ("main", "<module>", "run", "train")
        if re.search(in_function, frame.function.lower()) or re.search(
            in_path, "/" + near.rpartition("/")[2] if is_script else near
        ):
            return place
    return None
