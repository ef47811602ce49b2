"""The weeks, months or years that dates fall in, and the spans of time that a user names."""

import re
from contextlib import suppress
from datetime import date

import pandas as pd

from scd_hf.errors import InputError
from scd_hf.report.cells import MAX_UNREADABLE

# Each unit's frequency in pandas, from fine to coarse. A period goes by text that sorts: 2018, 2018-07, or a Monday.
UNITS = {"week": "W-SUN", "month": "M", "year": "Y"}
MAX_WEEKS, MAX_MONTHS = 26, 36
SPAN = re.compile(r"\d{4}(?:-\d\d(?:-\d\d)?|-?Q[1-4])?", re.IGNORECASE)


def periods_of(dates: pd.Series, precision: pd.Series, unit: str | None = None) -> tuple[str, pd.Series]:
    """The unit, and each date's period. A date that is known only to the year is in no month."""
    precision = precision.where(dates.notna())
    unit = unit or _fitting_unit(dates.dropna(), precision.dropna())
    if unit not in UNITS:
        raise InputError(f"Unknown period {unit!r}; choose from {', '.join(UNITS)}")
    coarser = list(UNITS)[list(UNITS).index(unit) + 1 :]
    periods = dates.mask(precision.isin(coarser)).dt.to_period(UNITS[unit]).astype("category")
    return unit, periods.cat.rename_categories([str(period)[:10] for period in periods.cat.categories])


def periods_between(first: str, last: str, unit: str) -> list[str]:
    """With those in which nobody wrote."""
    return [str(period)[:10] for period in pd.period_range(first, last, freq=UNITS[unit])]


def period_name(period: str, unit: str) -> str:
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
        periods = rows["date"][rows["precision"] == unit].dt.to_period(UNITS[unit]).dt
        within[periods.start_time.index] = (periods.start_time >= first) & (periods.end_time.dt.normalize() <= last)
    return within


def _fitting_unit(dates: pd.Series, precision: pd.Series) -> str:
    if dates.empty or (dates.dt.day_of_year == 1).all() or (precision == "year").mean() > MAX_UNREADABLE:
        return "year"
    days = (dates.quantile(0.99) - dates.quantile(0.01)).days
    is_by_month = (dates.dt.day == 1).all() or precision.isin(["month", "year"]).mean() > MAX_UNREADABLE
    if days <= 7 * MAX_WEEKS and not is_by_month:
        return "week"
    return "month" if days <= 31 * MAX_MONTHS else "year"
