"""Dates as people export them, and the periods that they fall in."""

import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

import pandas as pd
from dateutil import parser

from scd_hf.errors import InputError

YEARS = range(1950, 2100)
# Three numbers that do not begin with a whole year, and perhaps a time.
UNORDERED = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)(?:\2|,) ?(\d{4}|\d\d)(?:,?[ T]\d\d?[:.]\d\d.*)?")
YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)(?:\D.*)?|月)?")
EXCEL_DAYS = range(18_264, 73_051)
MOST_WEEKS, MOST_MONTHS = 26, 36


def read_dates(cells: Collection[str], column: str, date_format: str | None = None) -> dict[str, date]:
    """The date of each cell that has one. A time is dropped, and its zone with it."""
    unordered = {} if date_format else {cell: match for cell in cells if (match := UNORDERED.fullmatch(cell))}
    dates = _in_one_order(unordered, column)
    for cell in cells:
        if cell not in unordered:
            with suppress(ValueError, OverflowError, re.error):
                dates[cell] = _by_format(cell, date_format) if date_format else _unambiguous(cell)
    return {cell: day for cell, day in dates.items() if day.year in YEARS}


def periods_of(dates: pd.Series, period: str | None = None) -> tuple[str, pd.Series]:
    """The unit, and each date's period as text that sorts: 2018, 2018-07, or the Monday of its week."""
    period = period or _fitting_period(dates.dropna())
    if period not in (forms := {"week": "%Y-%m-%d", "month": "%Y-%m", "year": "%Y"}):
        raise InputError(f"Unknown period {period!r}; choose from {', '.join(forms)}")
    starts = dates - pd.to_timedelta(dates.dt.day_of_week, unit="D") if period == "week" else dates
    return period, starts.dt.strftime(forms[period])


def _fitting_period(dates: pd.Series) -> str:
    if dates.empty or (dates.dt.day_of_year == 1).all():
        return "year"
    days = (dates.quantile(0.99) - dates.quantile(0.01)).days  # A stray date must not decide.
    if days <= 7 * MOST_WEEKS and not (dates.dt.day == 1).all():
        return "week"
    return "month" if days <= 31 * MOST_MONTHS else "year"


def _by_format(cell: str, date_format: str) -> date:
    try:
        return datetime.strptime(cell, date_format).date()
    except ValueError:  # The format need not spell out the time.
        return datetime.strptime(re.sub(r",?[ T]\d\d?:\d\d.*", "", cell), date_format).date()


def _unambiguous(cell: str) -> date:
    if match := YEAR_FIRST.fullmatch(cell):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if re.fullmatch(r"\d+([.,]\d+)?", cell):
        return _from_number(float(cell.replace(",", ".")))
    if match := re.fullmatch(r"([^\W\d]{3})-(\d\d)", cell):  # How Excel shows a month.
        return datetime.strptime(cell, "%b-%y").date()
    if not re.search(r"[^\W\d]{3}|^\d\d?[-/.]\d{4}$|^\d{8}T", cell):
        raise ValueError("without a month's name, dateutil would guess the order")
    with warnings.catch_warnings(action="ignore"):  # They concern time zones.
        return parser.parse(cell, default=datetime(4, 1, 1), ignoretz=True).date()  # No year is no date.


def _from_number(number: float) -> date:
    if number in YEARS:
        return date(int(number), 1, 1)
    if int(number) in EXCEL_DAYS:
        return date(1899, 12, 30) + timedelta(days=int(number))
    if 1e8 <= number < 1e13:
        return date(1970, 1, 1) + timedelta(seconds=number if number < 1e11 else number / 1000)
    return date.fromisoformat(str(int(number)))


def _in_one_order(matches: dict[str, re.Match[str]], column: str) -> dict[str, date]:
    """A column has one order of day and month. It is known only if the cells rule out every other."""
    readings: dict[str, dict[str, date]] = {"dmy": {}, "mdy": {}, "ymd": {}}
    for cell, match in matches.items():
        for order, dates in readings.items():
            if order != "ymd" or (match[2] == "-" and len(match[4]) == 2):
                year, month, day = (match.group(1, 3, 4)[order.index(part)] for part in "ymd")
                with suppress(ValueError):
                    whole_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
                    dates[cell] = date(whole_year, int(month), int(day))
    order = max(readings, key=lambda order: len(readings[order]))
    best = readings[order]
    for other in readings.values():
        if only_there := other.keys() - best.keys():
            raise InputError(
                f"Column {column!r}: {min(only_there)!r} and {min(best.keys() - other.keys())!r} put day and month in "
                "different orders; write all dates alike, or keep one order with --date_format"
            )
        if len(other) == len(best) and other != best:
            cell = min(cell for cell in best if best[cell] != other[cell])
            mark, year = matches[cell][2], "%Y" if len(matches[cell][4]) == 4 else "%y"
            raise InputError(
                f"Column {column!r}: {cell!r} may be {best[cell]:%d %B %Y} or {other[cell]:%d %B %Y}; say which, as "
                f"in --date_format '%d{mark}%m{mark}{year}' or '%m{mark}%d{mark}{year}'"
            )
    return best
