"""Records that were pickled by an earlier dsclean look for their class in this module."""

from dsclean.api.records import Record

__all__ = ["Record"]
