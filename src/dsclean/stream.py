"""Records that were pickled by version 0.1 look for their class in this module."""

from dsclean.api.records import Record

__all__ = ["Record"]
