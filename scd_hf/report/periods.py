"""The weeks, months, quarters or years that dates fall in, and the spans of time that a user names."""

import math
import re
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from scd_hf.errors import InputError
from scd_hf.report.cells import MAX_UNREADABLE


class Unit(NamedTuple):
    frequency: str  # in pandas
    days: int
    max_periods: float  # With more, a coarser unit is chosen.


# From fine to coarse. A period goes by text that sorts: its Monday, 2018-07, 2018-Q3 or 2018.
UNITS = {
    "week": Unit("W-SUN", 7, 26),
    "month": Unit("M", 31, 36),
    "quarter": Unit("Q", 92, 24),
    "year": Unit("Y", 366, math.inf),
}
# The share of fewer reviews swings by over 18 points by chance alone.
READABLE_REVIEWS = 30
SPAN = re.compile(r"\d{4}(?:-\d\d(?:-\d\d)?|-?Q[1-4])?", re.IGNORECASE)


def periods_of(dates: pd.Series, precision: pd.Series, unit: str | None = None) -> tuple[str, pd.Series]:
    """The unit, and each date's period. A date that is known only to the year is in no month."""
    precision = precision.where(dates.notna())
    unit = unit or _fitting_unit(dates.dropna(), precision.dropna())
    if unit not in UNITS:
        raise InputError(f"Unknown period {unit!r}; choose from {', '.join(UNITS)}")
    coarser = list(UNITS)[list(UNITS).index(unit) + 1 :]
    periods = dates.mask(precision.isin(coarser)).dt.to_period(UNITS[unit].frequency).astype("category")
    return unit, periods.cat.rename_categories([_as_text(period) for period in periods.cat.categories])


def periods_between(first: str, last: str, unit: str) -> list[str]:
    """With those in which nobody wrote."""
    return [_as_text(period) for period in pd.period_range(first, last, freq=UNITS[unit].frequency)]


def period_name(period: str, unit: str) -> str:
    if unit == "quarter":
        year, quarter = period.split("-")
        return f"{quarter} {year}"
    day = date.fromisoformat(f"{period}-01-01"[:10])
    return {"week": f"the week of {day.day} {day:%b %Y}", "month": f"{day:%b %Y}", "year": period}[unit]


def span_of(text: str | date, flag: str) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The first and last day of 2024, 2024-Q1, 2024-03, 2024-03-05, or of two such with .. between them."""
    ends = str(text).removesuffix(" 00:00:00").split("..", 1)
    if all(SPAN.fullmatch(end) for end in ends):
        with suppress(ValueError):
            first, last = pd.Period(ends[0].upper()).start_time, pd.Period(ends[-1].upper()).end_time.normalize()
            if first <= last:
                return first, last
    raise InputError(f"{flag} {text}: is no date or period; write 2024-03-05, 2024-03, 2024-Q1 or 2024")


def is_within(rows: pd.DataFrame, first: pd.Timestamp, last: pd.Timestamp) -> pd.Series:
    """A `date` whose `precision` is a month or a year lies in a span of time only if all of that does."""
    within = rows["date"].between(first, last)
    for unit in ("month", "year"):
        periods = rows["date"][rows["precision"] == unit].dt.to_period(UNITS[unit].frequency).dt
        within[periods.start_time.index] = (periods.start_time >= first) & (periods.end_time.dt.normalize() <= last)
    return within


def _as_text(period: pd.Period) -> str:
    return str(period)[:10].replace("Q", "-Q")


def _fitting_unit(dates: pd.Series, precision: pd.Series) -> str:
    """The finest unit whose typical period can be read; failing that, the coarsest that still shows time passing."""
    if dates.empty or (dates.dt.day_of_year == 1).all() or (precision == "year").mean() > MAX_UNREADABLE:
        return "year"
    first, last = dates.quantile([0.01, 0.99])
    days = (last - first).days
    units = [name for name, unit in UNITS.items() if days <= unit.days * unit.max_periods]
    if (dates.dt.day == 1).all() or precision.isin(["month", "year"]).mean() > MAX_UNREADABLE:
        units = [name for name in units if name != "week"]
    for name, coarser in pairwise(units):
        periods = pd.period_range(first, last, freq=UNITS[name].frequency)
        sizes = dates.dt.to_period(periods.freq).value_counts().reindex(periods, fill_value=0)
        if sizes.median() >= READABLE_REVIEWS or days < 1.5 * UNITS[coarser].days:
            return name
    return units[-1]
