"""With no --trainer, works out what each trainer of the dataset's format would do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.loaders import Effect, FaultKind, Loader
from dsclean.report import TrainerVerdict
from dsclean.rules import RULES
from dsclean.rules.decisions import DECISION_UNMATCHED, USER_QUARANTINE
from dsclean.rules.filters import image_filter_faults
from dsclean.rules.subject import Subject
from dsclean.scanning.policy import kind_of, rules_in
from dsclean.scanning.sightings import Sighting, Sightings, merge, note
from dsclean.trainers import profiles_for

# These rules take a trainer's own parameters, so each trainer needs its own run of them.
_SHAPE_RULES = ("match-too-large", "image-aspect")
_VERDICTS = {
    Effect.STOPS: "stops",
    Effect.DROPS_RECORD: "loses-records",
    None: "unknown",
    Effect.DROPS_BOX: "loses-boxes",
    Effect.MISREADS: "misreads",
}


class Candidate(NamedTuple):
    """One of the trainers that read the dataset's format."""

    loader: Loader
    shape_rules: Mapping[str, Mapping[str, Any]]  # those that stop it, with their parameters
    rules: frozenset[str]  # all that find something that it does not cope with


def find_candidates(format_name: str) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(
            profile.loaders[format_name],
            {
                name: {k.replace("-", "_"): v for k, v in own.items() if k != "severity"}
                for name, own in profile.rules.items()
                if name in _SHAPE_RULES and own.get("severity") == "error"
            },
            frozenset(rules_in(profile.loaders[format_name])),
        )
        for profile in profiles_for(format_name)
    )


def without_tables(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    """Return what a worker needs. The tables would be pickled again for each unit."""
    return tuple(own._replace(loader=own.loader._replace(effects={})) for own in candidates)


def rules_to_survey(candidates: Iterable[Candidate]) -> set[str]:
    return {rule for candidate in candidates for rule in candidate.rules}


def has_unusual_shape(subject: Subject) -> bool:
    """Whether `ShapeSurvey` can find anything. Few records pass, so that the rest stay fast."""
    width, height = subject.size or (640, 480)
    is_small_or_thin = width < 64 or height < 64 or width > 4 * height or height > 4 * width
    return is_small_or_thin or subject.box_count >= 50


class ShapeSurvey:
    """Notes the records that some trainer cannot take, for their size or their number of boxes."""

    def __init__(self, candidates: Sequence[Candidate], found: Sightings) -> None:
        self._candidates, self._found = candidates, found
        self._harmless: set[Hashable] = set()  # often all images of a set have one size

    def see(self, subject: Subject) -> None:
        if not (self._candidates and has_unusual_shape(subject)):
            return
        record, is_measured = subject.record, bool(subject.image and subject.image.width)
        # All that the checks look at
        shape = subject.real, subject.declared, is_measured, subject.box_count
        if (key := (shape, record.crop, record.splits)) not in self._harmless:
            if not (faults := list(_shape_faults(subject, self._candidates))):
                self._harmless.add(key)
            for sighting, fault in faults:
                note(self._found, sighting, fault, record.ref(0))


def _shape_faults(
    subject: Subject, candidates: Iterable[Candidate]
) -> Iterator[tuple[Sighting, Fault]]:
    for loader, shape_rules, _ in candidates:
        checks: dict[str, Callable[[Subject], Iterable[Fault]]] = {
            "loader-filter": partial(image_filter_faults, loader=loader)
        }
        for name, options in shape_rules.items():
            if check := RULES[name].check:
                checks[name] = partial(check, **options)
        for name, run in checks.items():
            for fault in run(subject):
                yield Sighting(kind_of(name, fault), trainer=loader.trainer), fault


def verdicts(
    candidates: Sequence[Candidate], rulings: Iterable[Ruling], unreported: Sightings, records: int
) -> Iterator[TrainerVerdict]:
    seen: Sightings = {}
    errors: set[Sighting] = set()
    for ruling in rulings:
        if ruling.rule in (USER_QUARANTINE, DECISION_UNMATCHED):
            continue  # nothing that a trainer would see
        sighting = Sighting(kind_of(ruling.rule, ruling.fault))
        note(seen, sighting, ruling.fault, ruling.record)
        if (ruling.overruled or ruling).severity == "error":
            errors.add(sighting)
    merge(seen, unreported)
    layouts = [sighting.kind for sighting in seen if sighting.kind.cause is Cause.RECORD_LAYOUT]
    for loader, *_ in candidates:
        if layouts and all(loader.effect(layout) for layout in layouts):
            continue  # the records were made for another trainer
        by_effect: dict[Effect | None, list[Sighting]] = {}
        for sighting, example in seen.items():
            effect = _effect(loader, sighting)
            if effect is Effect.DROPS_RECORD and (example.hits_all or example.times >= records):
                effect = Effect.STOPS  # nothing is left to train on
            if effect or sighting in errors:
                by_effect.setdefault(effect, []).append(sighting)
        # A trainer that is made for another dialect is not one of this dataset's trainers.
        if all(s.kind.cause is not Cause.DIALECT_NOT_READ for s in by_effect.get(Effect.STOPS, ())):
            yield _verdict(loader, by_effect, seen)


def _effect(loader: Loader, sighting: Sighting) -> Effect | None:
    if not sighting.trainer:
        return loader.effect(sighting.kind)
    if sighting.trainer != loader.trainer:
        return None
    return Effect.STOPS if sighting.kind.rule in _SHAPE_RULES else Effect.DROPS_RECORD


def _exact_name(kind: FaultKind) -> str:
    """A quirk has no finding that gives the details, so its variant is a part of its name."""
    return f"{kind.name}:{kind.variant}" if kind.is_quirk and kind.variant else kind.name


def _verdict(
    loader: Loader, by_effect: Mapping[Effect | None, list[Sighting]], seen: Sightings
) -> TrainerVerdict:
    for effect, verdict in _VERDICTS.items():
        if found := by_effect.get(effect):
            # The user has asked not to hear of what is ignored, but it is still true.
            heard = sorted((s for s in found if not s.is_ignored), key=lambda s: -seen[s].times)
            causes = tuple(dict.fromkeys(_exact_name(sighting.kind) for sighting in heard))
            first = seen[heard[0]] if heard else None
            example = ": ".join(filter(None, (first.path, first.message))) if first else ""
            return TrainerVerdict(loader.trainer, verdict, causes, example)
    return TrainerVerdict(loader.trainer, "loads")
