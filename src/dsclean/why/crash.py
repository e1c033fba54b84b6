"""Finds the crash in a log, among the harmless messages and earlier runs."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean.errors import UsageError
from dsclean.text.patterns import pattern
from dsclean.text.wording import short
from dsclean.why.literals import Literals, read_literals
from dsclean.why.logs import AFTER, BEFORE, Window, readable, windows
from dsclean.why.signatures import Signature, load_signatures
from dsclean.why.tracebacks import Trace, read_trace
from dsclean.why.trainers import trainers_in

_ONE_CRASH = 64 * 1024  # the most text that the tracebacks of one crash take
_START_OF_LOG = 64 * 1024  # where a trainer prints its name and its config
_MOST_REPEATS = 2000  # of a warning, whose clues are kept
_ERROR = pattern(
    r"(?:Error|Exception|Interrupt|\.error)(?::[ \t]|[ \t]*(?=[\r\n]|\Z))[^\r\n]{0,300}"
)
_ERROR_CUES = ("Error", "Exception", "Interrupt", ".error:")
# Launchers and loaders print these after the real cause, sometimes much later.
_AFTERMATH = pattern(
    r"ChildFailed|CalledProcess|ProcessExited|ProcessRaised|BrokenPipe|ConnectionReset|EOFError|"
    r"KeyboardInterrupt|DataLoader worker|[Bb]locking queue|consumer|reader.{0,40}exception|NCCL"
)
_PROGRESS = pattern(r"(?i)\b(?:iter|iteration|step|epoch)\W{0,3}\d|\d ?(?:it/s|s/it)")
_FILE = pattern(
    r"""(?<![^\s'"\[=])[^\s'"\[=]+\.(?i:jpe?g|png|bmp|webp|xml|txt|json|(?:tf)?records?)\b[-\w]*"""
)
# Ultralytics prints the image's name before each of its messages.
_LEFT_OUT = pattern(r"(?<!\S)(\S*[/\\][^\r\n:]*|\S+): ignoring corrupt image/label:\s*\Z")


class Hit(NamedTuple):
    """A message in the log. Its texts are not decoded yet, as in a `Window`."""

    start: int
    end: int
    before: str
    matched: str
    after: str
    groups: dict[str, str]

    @property
    def quote(self) -> str:
        """The line of the log on which the message ends."""
        opening = re.split(r"[\r\n]", self.before + self.matched.rstrip())[-1]
        if len(opening) > (most := max(len(self.matched) + 60, 120)):
            opening = re.sub(r"^\S*\s+", "... ", opening[-most:], count=1)
        line = opening + re.split(r"[\r\n]", self.after[:100])[0]
        return short(" ".join(readable(line).lstrip("\ufeff").split()), 240)


@dataclass(slots=True)
class Crash:
    signature: Signature | None = None  # None if the log's error is not a known one
    quote: str = ""  # empty if the log shows no error at all
    # The named groups of the message, and of its repeats if it is a warning, latest first.
    clues: list[dict[str, str]] = field(default_factory=list)
    files_nearby: list[str] = field(default_factory=list)  # nearest first
    passed_over: list[str] = field(default_factory=list)  # known messages that are not the crash
    trace: Trace = field(default_factory=Trace)
    literals: Literals = field(default_factory=Literals)
    trainers: Sequence[str] = ()  # the profiles that the log shows signs of

    def clue(self, name: str) -> str | None:
        return next(iter(self.all_of(name)), None)

    def all_of(self, name: str) -> list[str]:
        return list(dict.fromkeys(clues[name] for clues in self.clues if name in clues))


def find_crash(log: str, encoding: str | None = None) -> Crash:
    signatures = {signature.name: signature for signature in load_signatures()}
    cues = {cue for signature in signatures.values() for cue in signature.cues}
    last: dict[str, Hit] = {}
    repeats: dict[str, dict[tuple[tuple[str, str], ...], None]] = {}
    error, is_blank, start_of_log = None, True, ""
    for window in windows(log):
        is_blank = is_blank and not window.text.strip()
        start_of_log = start_of_log or window.text[:_START_OF_LOG]
        gist = _gist(window)
        present = {cue for cue in cues if cue in gist}
        for name, signature in signatures.items():
            if present.isdisjoint(signature.cues):
                continue
            for hit in _hits(signature, window):
                last[name] = hit
                if signature.kind == "warning":
                    seen = repeats.setdefault(name, {})
                    if len(seen) < _MOST_REPEATS:
                        seen[tuple(hit.groups.items())] = None
        if any(cue in gist for cue in _ERROR_CUES):
            error = _last_error(window) or error
    if is_blank:
        raise UsageError(
            f"the log {log} is empty; crashes go to standard error, so capture it with 2>&1"
        )
    chosen = _choose(last, error, signatures)
    others = [hit for hit in last.values() if not (chosen and _overlap(hit, last[chosen]))]
    passed_over = list(dict.fromkeys(hit.quote for hit in sorted(others, key=lambda h: h.end)))
    if (latest := last[chosen] if chosen else error) is None:
        return Crash(passed_over=passed_over)
    hit = latest
    # Each line is decoded alone, because a log may mix encodings.
    trace = read_trace(
        "\n".join(readable(n, encoding) for n in re.split(r"\r\n?|\n", _own_lines(hit)))
    )
    crash = Crash(
        quote=hit.quote,
        passed_over=[quote for quote in passed_over if quote != hit.quote],
        trace=trace,
        literals=read_literals(trace),
        trainers=trainers_in(trace, start_of_log),
    )
    if chosen is None:
        return crash
    groups = [hit.groups, *map(dict, reversed(repeats.get(chosen, {})))]
    nearby = _FILE.findall(hit.before[-1000:] + hit.matched)[::-1] + _FILE.findall(hit.after[:400])
    crash.signature = signatures[chosen]
    crash.clues = [{key: readable(text, encoding) for key, text in own.items()} for own in groups]
    crash.files_nearby = [readable(name, encoding) for name in nearby]
    return crash


def _gist(window: Window) -> str:
    """Return the distinct lines without digits. Progress lines then become one line to search."""
    lines = window.text.encode("latin-1").translate(None, b"0123456789").splitlines()
    return b"\n".join(set(lines)).decode("latin-1")


def _own_matches(wanted: re.Pattern[str], window: Window, most: int) -> deque[re.Match[str]]:
    found = wanted.finditer(window.text)
    return deque((match for match in found if window.start < match.end() <= window.end), most)


def _hit(match: re.Match[str], window: Window) -> Hit:
    start, end = match.span()
    groups = {name: value for name, value in match.groupdict().items() if value is not None}
    before, after = window.text[max(start - BEFORE, 0) : start], window.text[end : end + AFTER]
    if "ignoring corrupt" in before[-40:] and (image := _LEFT_OUT.search(before[-500:])):
        groups.setdefault("file", image[1])
    return Hit(window.offset + start, window.offset + end, before, match[0], after, groups)


def _hits(signature: Signature, window: Window) -> Iterator[Hit]:
    has_clues = signature.kind == "warning" and signature.pattern.groups
    for match in _own_matches(signature.pattern, window, _MOST_REPEATS if has_clues else 4):
        hit = _hit(match, window)
        if not signature.near or re.search(signature.near, _own_lines(hit)):
            yield hit


def _own_lines(hit: Hit) -> str:
    """Return the text around a message without progress lines, whose words would mislead."""
    marks = deque(_PROGRESS.finditer(hit.before), 1)
    before = hit.before[marks[0].end() :] if marks else hit.before
    if marks and (rest := re.search(r"[\r\n]|Traceback", before)):
        before = before[rest.start() :]
    return before + hit.matched + _PROGRESS.split(hit.after)[0]


def _last_error(window: Window) -> Hit | None:
    for match in reversed(_own_matches(_ERROR, window, 50)):
        if not _AFTERMATH.search(window.text[max(match.start() - 30, 0) : match.end()]):
            return _hit(match, window)
    return None


def _choose(last: dict[str, Hit], error: Hit | None, known: dict[str, Signature]) -> str | None:
    # `max` keeps the first of equals, which is the earlier entry in the file.
    names = [name for name in known if name in last]
    crashes = [name for name in names if known[name].kind != "warning"]
    if crashes:
        latest = max(crashes, key=lambda name: last[name].end)
        # A program that went on after an error has survived it.
        warned = [last[name] for name in names if name not in crashes]
        is_survived = known[latest].verdict == "environment" and any(
            _training_went_on(last[latest], hit) for hit in warned
        )
        if not (is_survived or (error and _training_went_on(last[latest], error))):
            return _cause_of(latest, crashes, last, known)
    warnings = [name for name in names if name not in crashes]
    if error:  # a warning is then the crash only if it was raised, or training passed the error
        warnings = [
            name
            for name in warnings
            if _overlap(last[name], error) or _training_went_on(error, last[name])
        ]
    return max(warnings, key=lambda name: last[name].end, default=None)


def _cause_of(
    latest: str, crashes: list[str], last: dict[str, Hit], known: dict[str, Signature]
) -> str:
    if known[latest].kind != "vague":
        return latest
    causes = [
        name
        for name in crashes
        if name in known[latest].follows
        or (known[name].kind == "crash" and not _training_went_on(last[name], last[latest]))
    ]
    return max(causes, key=lambda name: last[name].end, default=latest)


def _training_went_on(earlier: Hit, later: Hit) -> bool:
    distance = later.start - earlier.end
    between = earlier.after[: max(distance, 0)]
    return distance > _ONE_CRASH or len(_PROGRESS.findall(between)) >= 2


def _overlap(one: Hit, other: Hit) -> bool:
    return one.start < other.end and other.start < one.end
