"""The data that formats, rules and the scan exchange. Nothing here reads or writes a file."""

# Reports that were pickled by an earlier dsclean look for Finding under this name.
from dsclean.model.findings import Finding

__all__ = ["Finding"]
