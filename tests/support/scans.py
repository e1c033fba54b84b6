"""Everything that a scan finds out, in a form that two scans can be compared by."""

from dsclean.api.options import find_dataset
from dsclean.scanning.datasets import scan_location


def whole_result(path, **options):
    """Return the report, and also the facts and records that `clean` and others build on."""
    location, settings = find_dataset(path, {"jobs": 0, "cache": False, **options})
    with scan_location(location, settings) as scan:
        records = [repr(record) for record in scan.reread()]
        return scan.report.to_dict(), list(scan.records()), records
