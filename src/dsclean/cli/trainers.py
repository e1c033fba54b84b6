"""dsclean trainers"""

from __future__ import annotations

import argparse
import json
import textwrap
from collections.abc import Iterator

from dsclean.cli.show import emit
from dsclean.formats.registry import FORMATS
from dsclean.model.loaders import Effect, Loader
from dsclean.rules.filters import limit_words
from dsclean.text.shell import command
from dsclean.text.wording import printable
from dsclean.trainers import Fact, Profile, built_in_profiles, load_profile


def run(arguments: argparse.Namespace) -> int:
    lines = _table() if arguments.name is None else _details(load_profile(arguments.name))
    emit(map(printable, lines))
    return 0


def _table() -> Iterator[str]:
    for profile in built_in_profiles():
        also = f" (also: {', '.join(profile.aliases)})" if profile.aliases else ""
        how = "run" if profile.ran else "read"
        yield f"{profile.name:<21} {how:<5} {profile.description}{also}"
    yield ""
    yield (
        "run: the real loader was run; read: only its source was read. To read about one: dsclean "
        "trainers NAME. To use one: dsclean scan PATH --trainer NAME"
    )


def _details(profile: Profile) -> Iterator[str]:
    yield f"{profile.name}: {profile.description}" if profile.description else profile.name
    for name, table in profile.rules.items():
        yield ""
        yield f"{name}: {table['severity']}" if "severity" in table else name
        if settings := [f"{k} = {json.dumps(v)}" for k, v in table.items() if k != "severity"]:
            yield f"  {', '.join(settings)}"
        yield from _fact_lines(profile.reasons[name])
    for format_name, loader in profile.loaders.items():
        yield from ("", f"Its loader for {FORMATS[format_name].title}:", *_loader_lines(loader))
    if profile.facts:
        yield from ("", "What is known of this trainer:")
    for fact in profile.facts:
        yield from _fact_lines(fact)
    yield ""
    yield f"Seen by running {profile.ran}." if profile.ran else "Only read in its source, not run."
    yield f"To use it: {command('dsclean', 'scan', 'PATH', '--trainer', profile.name)}"


def _loader_lines(loader: Loader) -> Iterator[str]:
    filters = loader.filters
    if loader.opens:
        yield f"  opens: {', '.join(loader.opens)}"
    if loader.extensions:
        case = " (in any letter case)" if loader.extensions_in_any_case else ""
        yield f"  looks for: {', '.join(loader.extensions)}{case}"
    if loader.applies_exif is not None:
        yield f"  EXIF orientation: {'applied' if loader.applies_exif else 'ignored'}"
        yield f"  Orientation in XMP or AVIF: {'applied' if loader.applies_xmp else 'ignored'}"
    if filters.min_image_side:
        limit = limit_words(filters.min_image_side, filters.image_setting)
        yield f"  leaves out images under {limit}"
    if filters.min_box_side:
        yield f"  leaves out boxes under {limit_words(filters.min_box_side, filters.box_setting)}"
    if filters.skips_flagged:
        yield "  leaves out boxes that are marked as difficult or as a crowd"
    for effect in Effect:
        if names := sorted(name for name, own in loader.effects.items() if own is effect):
            text = f"  {effect.value}: {', '.join(names)}"
            yield from textwrap.wrap(text, 100, subsequent_indent="    ", break_on_hyphens=False)


def _fact_lines(fact: Fact) -> Iterator[str]:
    if fact.says:
        yield f"  {fact.says}"
    yield from (f"    {source}" for source in fact.sources)
