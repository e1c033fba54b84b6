"""Commands and options. Each command is run by the module of its name."""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any, NoReturn

from dsclean.errors import UsageError
from dsclean.formats.registry import FORMATS
from dsclean.version import __version__

# These options are not settings, so `settings_of` leaves them out.
_OWN = {"command", "path", "out", "files", "log", "output_format", "all", "quarantine", "html"}
_OWN |= {"diff", "undo", "fix"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # argparse makes a formatter for each option, and finding the terminal's width is slow.
        super().__init__(**options, formatter_class=partial(argparse.HelpFormatter, width=80))

    def format_help(self) -> str:
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see: {self.prog} --help")


def settings_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        key: value
        for key, value in vars(arguments).items()
        if key not in _OWN and value is not None
    }


def build_parser(first_word: str = "") -> argparse.ArgumentParser:
    """If `first_word` names a command, the others get no settings, which take long to add."""
    parser = _Parser(
        prog="dsclean",
        description=(
            "Finds the records that will break detection or tracking training, and writes a copy "
            "without them."
        ),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"dsclean {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        # No abbreviations: a later option could make one ambiguous, and break a script.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    scan = add(
        "scan",
        "Check every record. Exits with 0 for no errors, 1 for errors, 2 if it could not run.",
    )
    clean = add("clean", "Write a cleaned copy and a quarantine list. The source is never changed.")
    fix = add("fix", "Make the changes of clean in the dataset itself. --undo takes them back.")
    why = add("why", "Explain a training crash from its log, and name the records behind it.")
    hook = add("hook", "Check the records that changed files touch. For pre-commit.")
    stats = add("stats", "Count the classes of each split, and measure the images and boxes.")
    _add_trial(add("trial", "Load every sample of your own dataset class. Exits like scan."))
    add("rules", "List the rules, or explain one and its causes.").add_argument(
        "name", nargs="?", metavar="NAME"
    )
    add("trainers", "List the trainer profiles, or show one.").add_argument(
        "name", nargs="?", metavar="NAME"
    )

    where = "a dataset's folder, one annotation file, or a URL such as s3://bucket/voc"
    where += " (default: the data of the config that --trainer names)"
    _add_fix(fix, hook)
    for command in (scan, clean):
        command.add_argument("path", nargs="?", metavar="PATH", help=where)
        command.add_argument("--html", metavar="FILE", help="write the picture report")
    for command in (scan, clean, fix):
        _flag(
            command,
            "--convert-images",
            "keep images that the trainer cannot open, by encoding them again",
        )
    scan.add_argument(
        "--quarantine", metavar="FILE", help="write the list of records that clean would quarantine"
    )
    clean.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    for command in (clean, fix):
        command.add_argument(
            "--max-quarantine",
            type=float,
            metavar="SHARE",
            help="refuse to lose more than this share of the records, of a class or of a split "
            "(default 0.5)",
        )
    _flag(clean, "--link", "hard-link untouched images instead of copying them")
    why.add_argument("log", metavar="LOG", help="the training log, or - for standard input")
    why.add_argument("path", nargs="?", metavar="PATH", help=where)
    stats.add_argument("path", nargs="?", metavar="PATH", help=where)
    stats.add_argument("--output-format", choices=("text", "json"), default="text")
    stats.add_argument("--all", action="store_true", help="list every class and every split")
    hook.add_argument("files", nargs="*", metavar="FILE")
    for command in (scan, clean, fix, why, hook):
        formats = ("text", "json") if command is why else ("text", "json", "github")
        command.add_argument("--output-format", choices=formats, default="text")
        command.add_argument(
            "--all", action="store_true", help="list everything, not the worst ten"
        )
    for command in (scan, clean, fix, why, hook, stats):
        if commands.choices.get(first_word, command) is command:
            _add_settings(command)
    for command in (scan, clean, fix, hook):
        _flag(command, "--strict", "fail on warnings too")
        command.add_argument(
            "--baseline", metavar="REPORT", help="fail only on findings that this JSON report lacks"
        )
        command.add_argument(
            "--decisions", metavar="FILE", help="follow the choices saved from the picture report"
        )
    return parser


def _add_fix(fix: argparse.ArgumentParser, hook: argparse.ArgumentParser) -> None:
    where = "a dataset's folder or one annotation file, on this machine"
    fix.add_argument("path", nargs="?", metavar="PATH", help=where)
    add = fix.add_mutually_exclusive_group().add_argument
    add("--diff", action="store_true", help="change nothing, and print a patch for git apply")
    add("--undo", action="store_true", help="take back the last fix, byte for byte")
    hook.add_argument(
        "--fix", action="store_true", help="repair those records and exit with 1; never quarantine"
    )


def _add_trial(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="FILE.py:FUNCTION", help="a function that returns the dataset")
    add("--repeats", type=int, metavar="N", help="loads of each sample (default 3)")
    add("--timeout", type=float, metavar="SECONDS", help="for one load (default 60)")
    add(
        "--host-memory",
        metavar="SIZE",
        help="what one load may allocate (default: half of this machine's RAM, at most 32G)",
    )
    add("--jobs", type=int, metavar="N", help="worker processes (default: one a core, at most 4)")
    add("--boxes", metavar="FUNCTION", help="a function in FILE.py that returns a sample's boxes")
    add("--box-format", choices=("xyxy", "xywh", "cxcywh"), help="of the samples' boxes")
    add("--ignore", action="extend", type=_rule_names, metavar="RULE", help="or a cause")
    add("--output-format", choices=("text", "json", "github"), default="text")
    add("--all", action="store_true", help="list everything, not ten of each cause")


def _flag(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    parser.add_argument(name, action="store_true", default=None, help=text)


def _rule_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the dataset").add_argument
    add("--format", choices=FORMATS, help="check only the data in this format")
    add(
        "--exclude",
        action="append",
        metavar="GLOB",
        help="files or folders that are not checked, such as old or '*.csv'; can be repeated",
    )
    add("--image-root", metavar="DIR", help="where the images are")
    add("--labels", metavar="FILE", help="the label list or label map")
    add("--split", metavar="NAME", help="check this split alone")
    add("--encoding", metavar="NAME", help="of text files that are not UTF-8, such as cp1251")
    add = parser.add_argument_group("the checks").add_argument
    add(
        "--images",
        choices=("full", "header", "none"),
        help="decode images (default), read their headers, or neither",
    )
    add(
        "--trainer",
        metavar="NAME",
        help="a profile from 'dsclean trainers', a .toml profile, or the trainer's own config",
    )
    add("--host-memory", metavar="SIZE", help="the training machine's RAM (default 32G)")
    add("--gpu-memory", metavar="SIZE", help="its GPU memory (default 8G)")
    add(
        "--error",
        action="extend",
        type=_rule_names,
        metavar="RULE",
        help="raise a rule or a cause to error, so that clean applies its remedy",
    )
    add(
        "--ignore",
        action="extend",
        type=_rule_names,
        metavar="RULE",
        help="turn a rule or a cause off",
    )
    add(
        "--set",
        action="append",
        metavar="RULE.OPTION=VALUE",
        help="a rule's setting, such as too-many-boxes.max-boxes=300",
    )
    add(
        "--drop-labels",
        action="append",
        metavar="NAME",
        help="drop the boxes of a class and keep its images; can be repeated",
    )
    add(
        "--shift-class-ids",
        type=int,
        metavar="N",
        help="add N to every YOLO class id, such as -1 for ids that count from 1",
    )
    add = parser.add_argument_group("the run").add_argument
    add("--jobs", type=int, metavar="N", help="worker processes (default: one a core; 0: none)")
    add(
        "--no-cache",
        dest="cache",
        action="store_false",
        default=None,
        help="decode every image again",
    )
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    add("--config", metavar="FILE", help="settings (default: the nearest dsclean.toml)")
