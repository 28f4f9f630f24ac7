"""The day of each row, from a table's date column.

Dates are read from a column with a name such as `date`, `created_at` or `timestamp`, or from the
one that `--date-column` names. A date can be a date cell, ISO 8601, Unix time or three numbers, or
have an English month name. The day is taken as it was written, whatever its time zone, and Unix
time is in UTC. Rows without a date from 1971 to 2199 are left out of the counts, with a warning.

`04/03/2026` is read only if another row, such as `13/03/2026`, shows the order, or if you give
`--date-order`. Unclear dates are an error if you gave either option. Otherwise a warning names the
cause, and there are no counts over time.
"""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from sys import intern

from bolt_core.errors import BoltError, unknown_name
from bolt_datasets import Table
from bolt_datasets.cells import tidy
from bolt_datasets.columns import Role

_FORMATS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]
_FORMATS_BY_ORDER = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
}
# Exports write dates such as 1970-01-01 and 9999-12-31 where they have none.
_YEARS = range(1971, 2200)
# With a column of something else, each row would cost a dozen attempts.
_MOST_SPELLINGS = 50_000
_CLOCK = re.compile(
    r"(?:T|\b)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m\b)?\s?[a-z]{0,4}\s?(?:[+-]\d\d:?\d{0,2})?"
    r"|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*",
    re.IGNORECASE,
)
_PARTS = re.compile(r"[0-9]+|[A-Za-z]{3,}")
_UNIX_TIME = re.compile(r"([0-9]{9,10})(?:[0-9]{3}|\.[0-9]+)?")
_COMPACT = re.compile(r"^([0-9]{4})([0-9]{2})([0-9]{2})(?:T[0-9]+Z?)?$")
_LONGEST = 60

logger = logging.getLogger("bolt")


def read_days(table: Table, column: str | None, order: str | None) -> list[date | None] | None:
    """Each row's day as it was written, or None for a table without dates.

    A column that was only found by its name stops nothing: if it is unclear, a warning says why.
    """
    if order is not None and order not in _FORMATS_BY_ORDER:
        raise unknown_name("date order", order, _FORMATS_BY_ORDER)
    role, is_asked_for = Role("date", column), column is not None or order is not None
    others = [name for name in table.columns if name not in table.text_columns]
    if not is_asked_for and not role.matches(others):
        return None
    try:
        name = role.choose(table.name, table.columns, table.text_columns)
        cells = [_date_part(cell) for batch in table.batches() for cell in batch.columns[name]]
        return _days(cells, order, f"'{name}' in {table.name}")
    except BoltError as error:
        if is_asked_for:
            raise
        logger.warning("There are no counts over time. %s", error)
        return None


def _date_part(cell: object) -> str:
    """The numbers and month name of a date, without its weekday, time and punctuation."""
    text = tidy(cell)[:_LONGEST]
    if seconds := _UNIX_TIME.fullmatch(text):
        text = str(datetime.fromtimestamp(int(seconds[1]), UTC).date())
    return intern(" ".join(_PARTS.findall(_CLOCK.sub(" ", _COMPACT.sub(r"\1 \2 \3", text)))))


def _days(cells: Sequence[str], order: str | None, where: str) -> list[date | None]:
    """Read the cells in the one order of day, month and year that fits them all."""
    distinct = dict.fromkeys(cells)
    no_dates = BoltError(f"{where} does not hold dates. Write them like 2026-03-31.")
    if len(distinct) > _MOST_SPELLINGS:
        raise no_dates
    plain = {cell: day for cell in distinct if (day := _parsed(cell, _FORMATS))}
    readings = {
        name: {c: day for c in distinct if (day := plain.get(c) or _parsed(c, formats))}
        for name, formats in _FORMATS_BY_ORDER.items()
    }
    readable = set().union(*readings.values())
    if not readable:
        raise no_dates
    fitting = [name for name, days in readings.items() if len(days) == len(readable)]
    if not fitting:
        raise BoltError(f"{where} mixes orders of day and month. Write its dates like 2026-03-31.")
    advice = f"Give --date-order {' or '.join(fitting)}."
    if order is not None and order not in fitting:
        raise BoltError(f"{where} has dates that are not in the order {order}. {advice}")
    chosen = readings[order or fitting[0]]
    if order is None and any(readings[name] != chosen for name in fitting):
        raise BoltError(f"{where} does not show which number is the day. {advice}")
    days = list(map(chosen.get, cells))
    if missing := days.count(None):
        logger.warning(
            "%s has no date in %d of %d rows. The counts over time leave those out.",
            *(where, missing, len(days)),
        )
    return days


def _parsed(cell: str, formats: Sequence[str]) -> date | None:
    for each in formats:
        with suppress(ValueError):
            day = datetime.strptime(cell, each).date()
            return day if day.year in _YEARS else None
    return None
