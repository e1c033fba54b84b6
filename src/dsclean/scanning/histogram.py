"""Counts measured values, such as the sides of boxes, in bins and in little memory."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from dsclean.scanning.policy import Policy
from dsclean.stats_report import Bin, Distribution


class Histogram:
    """Counts values in bins. A rule's threshold is an edge, so that no bin crosses it."""

    def __init__(
        self,
        edges: Sequence[float],
        policy: Policy,
        rule: str,
        option: str,
        *,
        unit: float = 1,
        digits: int = 0,
        whole: bool = False,
    ) -> None:
        """`option` is the rule's threshold, which is divided by `unit`.

        The median, the mean and the extremes are those of the values rounded to `digits`.
        With `whole`, the values are counts, so the bin after 5 is called 6–10 and not 5–10.
        """
        active = policy.rules[rule]
        self.rule = rule
        self.is_floor = option.startswith("min")
        self.threshold = None if active.severity == "off" else active.options[option] / unit
        self.edges: list[float] = sorted({*edges, self.threshold or edges[0]})
        self.counts = [0] * (len(self.edges) + 1)
        # A value on the threshold itself passes the rule.
        self._find = bisect_right if self.is_floor else bisect_left
        self._digits, self._whole = digits or None, whole
        self._rounded: Counter[float] = Counter()

    def add(self, values: Iterable[float]) -> None:
        for value in values:
            self.counts[self._find(self.edges, value)] += 1
            self._rounded[round(value, self._digits)] += 1

    def span(self, first: int, last: int) -> str:
        """Return the words for a run of bins, such as "10–20" or "over 500"."""
        edges = self.edges
        if last == len(edges):
            low = short_number(edges[first - 1])
            return f"{low} and over" if self.is_floor else f"over {low}"
        high = short_number(edges[last])
        if first == 0:
            return high if self._whole else f"{'under' if self.is_floor else 'up to'} {high}"
        low = short_number(edges[first - 1] + self._whole)
        return high if low == high else f"{low}–{high}"

    def distribution(self) -> Distribution | None:
        """Sum up the values. Return None if there are none."""
        total, values = self._rounded.total(), sorted(self._rounded)
        if not total:
            return None
        reached = list(accumulate(self._rounded[value] for value in values))
        low, high = (values[bisect_right(reached, at)] for at in ((total - 1) // 2, total // 2))
        mean = sum(value / total * times for value, times in self._rounded.items())
        used = [index for index, number in enumerate(self.counts) if number]
        edges = [None, *self.edges, None]
        bins = [
            Bin(self.span(index, index), edges[index], edges[index + 1], self.counts[index])
            for index in range(used[0], used[-1] + 1)
        ]
        median = low if low == high else round(low / 2 + high / 2, 7)
        return Distribution(total, values[0], median, round(mean, 3), values[-1], bins)


def short_number(value: float) -> str:
    return f"{round(value, 2):,.10g}" if value < 100 else f"{value:,.0f}"
