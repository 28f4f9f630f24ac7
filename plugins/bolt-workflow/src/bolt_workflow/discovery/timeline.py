"""How many rows each class and cluster has over time.

`timeline.csv` has a row for each class or cluster in each period. Unassigned rows have the
`cluster` -1. `period` is the period's first day. `unit` is `day`, `week`, `month`, `quarter` or
`year`, whichever is the shortest that gives at most 72 periods. Weeks start on Monday. `rows`
counts the cluster's rows, and `share` divides that by all rows of the period.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self

from bolt_core.arrays import Ints

_MOST_PERIODS = 72
#: The first day of the period that holds a day, for each unit from the shortest.
_STARTS = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "quarter": lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
    "year": lambda day: date(day.year, 1, 1),
}


@dataclass(frozen=True)
class Timeline:
    """The `counts` of each cluster id have an entry for each of the `periods`.

    A period is one `unit` long and is given by its first day. Days are written like 2026-03-31.
    Unassigned rows have the id -1.
    """

    unit: str
    periods: list[str]
    counts: dict[int, list[int]]
    first_seen: dict[int, str]

    @classmethod
    def of(cls, days: Sequence[date | None], clusters: Ints) -> Self:
        """Count in the shortest unit that gives few enough periods to draw."""
        pairs = zip(days, clusters.tolist(), strict=False)
        rows = Counter((day, cluster) for day, cluster in pairs if day)
        first, last = min(rows)[0], max(rows)[0]
        span = [first + timedelta(offset) for offset in range((last - first).days + 1)]
        starts = {unit: sorted(set(map(start, span))) for unit, start in _STARTS.items()}
        unit = next((unit for unit in starts if len(starts[unit]) <= _MOST_PERIODS), "year")
        position = {start: at for at, start in enumerate(starts[unit])}
        counts: dict[int, list[int]] = defaultdict(lambda: [0] * len(position))
        first_seen: dict[int, str] = {}
        for (day, cluster), count in sorted(rows.items()):
            counts[cluster][position[_STARTS[unit](day)]] += count
            first_seen.setdefault(cluster, str(day))
        return cls(unit, list(map(str, position)), dict(sorted(counts.items())), first_seen)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        counts, first_seen = (
            {int(id_): value for id_, value in dict(stored[key]).items()}
            for key in ("counts", "first_seen")
        )
        return cls(stored["unit"], stored["periods"], counts, first_seen)

    def columns(self, names: Mapping[int, str]) -> dict[str, list[Any]]:
        """A row for each cluster and period, with its share of all rows of that period."""
        totals = list(map(sum, zip(*self.counts.values(), strict=True)))
        rows = [
            (
                id_,
                names.get(id_),
                period,
                self.unit,
                count,
                round(count / total, 4) if total else None,
            )
            for id_, counts in self.counts.items()
            for period, count, total in zip(self.periods, counts, totals, strict=True)
        ]
        header = ("cluster", "name", "period", "unit", "rows", "share")
        return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
