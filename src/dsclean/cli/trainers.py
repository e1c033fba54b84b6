"""dsclean trainers"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator

from dsclean.cli.show import emit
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
        yield f"{profile.name:<21} {profile.description}{also}"
    yield ""
    yield "To read about one: dsclean trainers NAME. To use one: dsclean scan PATH --trainer NAME"


def _details(profile: Profile) -> Iterator[str]:
    yield f"{profile.name}: {profile.description}" if profile.description else profile.name
    for name, table in profile.rules.items():
        yield ""
        yield f"{name}: {table['severity']}" if "severity" in table else name
        if settings := [f"{k} = {json.dumps(v)}" for k, v in table.items() if k != "severity"]:
            yield f"  {', '.join(settings)}"
        yield from _fact_lines(profile.reasons[name])
    if profile.facts:
        yield from ("", "Also known of this trainer:")
    for fact in profile.facts:
        yield from _fact_lines(fact)
    yield ""
    yield f"To use it: {command('dsclean', 'scan', 'PATH', '--trainer', profile.name)}"


def _fact_lines(fact: Fact) -> Iterator[str]:
    if fact.says:
        yield f"  {fact.says}"
    yield from (f"    {source}" for source in fact.sources)
