"""Quick pickling for the small objects that workers send by the thousand."""

from __future__ import annotations

from operator import attrgetter
from typing import Any, TypeVar

Kind = TypeVar("Kind", bound=type[Any])


def pickled_as_tuple(kind: Kind) -> Kind:
    """Pickle a dataclass with slots as its values. The default makes a dict of each object."""
    values = attrgetter(*kind.__slots__)
    setattr(kind, "__reduce__", lambda own: (kind, values(own)))  # noqa: B010  (for mypy)
    return kind
