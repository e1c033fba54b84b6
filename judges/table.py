"""The table of results."""

from collections import Counter

COLUMNS = {
    "faults": "Faults",
    "stopped": "Stopped",
    "stopped agreed": "with an error",
    "tracebacks": "Tracebacks",
    "explained": "explained by why",
    "silent": "Dropped or misread",
    "silent agreed": "with a finding",
    "sound": "Sound",
    "sound agreed": "with no new error",
    "older": "Stop only an older release",
    "copies stopped": "Copies that crashed",
    "refusals": "Refusals",
}


def table(results: list[tuple[str, str, Counter[str]]], markdown: bool) -> str:
    """Return a row for each loader's name, version and counts, and a row of totals."""
    total = sum((counts for _, _, counts in results), Counter())
    rows = [["Loader", "Version", *COLUMNS.values()]]
    for name, version, counts in [*results, ("All", "", total)]:
        rows.append([name, version, *(f"{counts[key]:,}" for key in COLUMNS)])
    if markdown:
        rows.insert(1, ["---", "---", *["---:"] * len(COLUMNS)])
        lines = [f"| {' | '.join(row)} |" for row in rows]
    else:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]
    if total["real sets"]:
        loaded = f"{total['real sets loaded']} of {total['real sets']}"
        lines += ["", f"Cleaned real datasets that loaded, counted for each loader: {loaded}."]
    return "\n".join(lines)
