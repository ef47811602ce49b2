"""Dates as people export them. dateparser reads the words of any language; the order of numbers is never guessed."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from scd_hf.errors import InputError
from scd_hf.report.cells import check_readable, filled
from scd_hf.report.month_names import date_parser, month_number, without_false_friends

YEARS = range(1950, 2100)
EXCEL_DAYS = range(18_264, 73_051)
# What programs write for no date, in any time zone.
EPOCH = (date(1969, 12, 31), date(1970, 1, 1))
MAX_CHARACTERS = 100
# To fail, dateparser tries 200 languages. So a column is given up after this many failures before any success.
MAX_FIRST_FAILURES = 20

TIME = re.compile(
    r"(?:^|T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M)? ?(?:Z|UTC|GMT)?(?:[+-]\d\d?(?::?\d\d)?)?", re.I
)
NUMBER = re.compile(r"\d{1,14}(?:[.,]\d+)?")
YEAR_FIRST = re.compile(r"\D*(\d{4})[-/.年년] ?(\d\d?)(?:[-/.月월] ?(\d\d?)(?:\D.*)?|[月월])?")
UNORDERED = re.compile(r"\D*(\d\d?)([-/. ]) ?(\d\d?)(?:\2|,) ?(\d{4}|\d\d)(?:\D.*)?")
MONTH_AND_YEAR = re.compile(r"(?:(?P<number>\d\d?)[-/.]|(?P<month>[^\W\d]{3,})\.?[- ])(?P<year>\d{4}|(?<=\D-)\d\d)")
# A date with a month's name, also within a sentence: "Reviewed in Spain on March 5, 2024".
NAMED_MONTH = [
    re.compile(pattern.format(day=r"\b(?P<day>\d\d?)(?:[^\W\d]{1,2}\b)?", month=r"(?P<month>[^\W\d]{3,})\.?"))
    for pattern in (
        r"{day}[-/. ]*(?:de |of )?{month}[-/, ]*(?:del? )?(?P<year>\d{{4}}|\d\d)\b",
        r"{month} {day},? (?:[A-Z]{{2,5}} |[+-]\d+ )?(?P<year>\d{{4}})\b",  # Java and Unix put a time zone here.
    )
]
# The words for "a" in "a month ago" that dateparser lacks: Italian, Dutch, Swedish, Turkish, Romanian and Greek.
ONE = re.compile(r"\b(?:un[ao]?|een|ett|bir|o|έναν?|μ[ιί]α) ", re.IGNORECASE)


class Day(NamedTuple):
    date: date
    precision: str = "day"  # or week, month, year: "2018" and "a year ago" lie in no known month


def read_dates(
    cells: Sequence[str],
    column: str,
    date_format: str | None = None,
    exported_on: date | None = None,
    span: tuple[pd.Timestamp, pd.Timestamp] | None = None,
) -> pd.DataFrame:
    """Read a column of dates.

    Args:
        cells: The text of each review's cell.
        column: The column's name, for messages.
        date_format: In the codes of `strptime`, where the cells do not show their order.
        exported_on: The day from which dates such as "3 weeks ago" count back.
        span: The time that was asked for. Only the dates in it say which are stray.

    Returns:
        A row for each cell: its `date` as written, in any time zone; its `precision`; and whether it `is_stray`.

    Raises:
        InputError: The dates are ambiguous, or more than a few cells are no dates.
    """
    counts = filled(cells)
    if date_format:
        _check_format(date_format)
    if len(cells) and not counts:
        raise InputError(f"Column {column!r}: it holds no date; name another column")
    # Without their times, a million cells are a few thousand.
    bare = {cell: " ".join(TIME.sub(" ", cell, 1).split()) for cell in counts}
    if date_format:
        by_format = cache(lambda text: _by_format(text, date_format))
        found = {cell: by_format(bare[cell]) or _by_format(cell, date_format) for cell in counts}
    else:
        days = _read_column(dict.fromkeys(bare.values()), column, exported_on)
        found = {cell: days.get(bare[cell]) for cell in counts}
    unreadable = [cell for cell, day in found.items() if day is None]
    check_readable(counts, unreadable, column, "date", "give their form, as in --date_format %d/%m/%Y")

    known = {cell: day for cell, day in found.items() if day}
    # A last row, of nothing, for the cells that have no date.
    rows = pd.Index(list(known), dtype=object).get_indexer(pd.Index(cells, dtype=object))
    real = [day.date if day.date.year in YEARS and day.date not in EPOCH else None for day in known.values()]
    dates = pd.Series(np.array([*real, None], "datetime64[D]")[rows].astype("datetime64[s]"))
    dates = dates.mask(_is_far_from_rest(dates.where(dates.between(*span)) if span else dates))
    precision = pd.Categorical([*(day.precision for day in known.values()), None])[rows]
    return pd.DataFrame({"date": dates, "precision": precision, "is_stray": (rows >= 0) & dates.isna()})


def _is_far_from_rest(dates: pd.Series) -> pd.Series:
    """The few dates beyond a gap that is longer than a year, and than the span of nine in ten dates."""
    days = np.sort(dates.dropna().to_numpy())
    if len(days) < 20:
        return pd.Series(False, dates.index)
    tail = len(days) // 20
    first, last = tail, len(days) - 1 - tail
    longest_usual_gap = max(days[last] - days[first], np.timedelta64(366, "D"))
    before_gaps = np.flatnonzero(np.diff(days) > longest_usual_gap)
    earliest = days[max((index + 1 for index in before_gaps if index < first), default=0)]
    latest = days[min((index for index in before_gaps if index >= last), default=-1)]
    return (dates < earliest) | (dates > latest)


def _check_format(date_format: str) -> None:
    codes = set(re.findall("%(.)", date_format))
    if ("M" in codes and not codes & set("HI")) or ("d" in codes and not codes & set("mbB")):
        raise InputError(f"--date_format {date_format}: has no month; write %m for it, since %M is the minute")
    if not codes & set("YyGcx"):
        raise InputError(f"--date_format {date_format}: has no year; write %Y for 2024, or %y for 24")


def _by_format(cell: str, date_format: str) -> Day | None:
    codes = set(re.findall("%(.)", date_format))
    precision = "day" if codes & set("djcxuwaA") else "month" if codes & set("mbB") else "year"
    for text in (cell, re.sub(r"^\D+", "", cell)):  # The format need not spell out a weekday.
        with suppress(ValueError, re.error):
            return Day(datetime.strptime(text, date_format).date(), precision)
    return None


def _read_column(cells: Collection[str], column: str, exported_on: date | None) -> dict[str, Day]:
    unordered = {cell: match for cell in cells if (match := UNORDERED.fullmatch(cell))}
    days = {cell: Day(day) for cell, day in _in_one_order(unordered, column).items()}
    failures = 0
    for cell, text in without_false_friends(cells, column).items():
        if cell in unordered or len(cell) > MAX_CHARACTERS:
            continue
        day = None
        with suppress(ValueError, OverflowError):  # Such as the 13th month.
            day = _absolute(text)
        day = day or _relative(cell, column, exported_on)
        if day:
            days[cell] = day
        elif not days:
            failures += 1
            if failures == MAX_FIRST_FAILURES:
                break
    return days


def _absolute(cell: str) -> Day | None:
    if match := YEAR_FIRST.fullmatch(cell):
        return Day(date(int(match[1]), int(match[2]), int(match[3] or 1)), "day" if match[3] else "month")
    if (match := MONTH_AND_YEAR.fullmatch(cell)) and (month := int(match["number"] or month_number(match["month"]))):
        return Day(date(_year(match["year"]), month, 1), "month")
    if match := NUMBER.fullmatch(cell) or re.match(r"\d{8}(?=T\d)", cell):
        return _from_number(int(re.split("[.,]", match[0])[0]))
    for pattern in NAMED_MONTH:
        if (match := pattern.search(cell)) and (month := month_number(match["month"])):
            return Day(date(_year(match["year"]), month, int(match["day"])))
    if re.search(r"\d{4}", cell) and re.search(r"[^\W\d]{3}", cell):  # With no month's name, it would guess the order.
        found = date_parser("absolute-time").get_date_data(cell)
        if found.date_obj and not found.date_obj.tzinfo:  # It takes some months' names for time zones.
            return Day(found.date_obj.date(), found.period)
    return None


def _relative(cell: str, column: str, exported_on: date | None) -> Day | None:
    if not re.search(r"[^\W\d]", cell):
        return None
    # Google writes "Edited 2 months ago".
    texts = [cell, cell.partition(" ")[2]]
    texts += [ONE.sub("1 ", text) for text in texts]
    if len(cell.split()) == 2:  # Polish and Finnish say "month ago".
        texts.append(f"1 {cell}")
    for text in dict.fromkeys(texts):
        found = date_parser("relative-time", exported_on).get_date_data(text)
        if found.date_obj and not exported_on:
            raise InputError(
                f"Column {column!r}: {cell!r} counts back from the day of the export; give that, as in "
                "--exported_on 2024-07-31"
            )
        if found.date_obj:
            return Day(found.date_obj.date(), found.period)
    return None


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _from_number(number: int) -> Day | None:
    digits = str(number)
    if number in YEARS:
        return Day(date(number, 1, 1), "year")
    if number in EXCEL_DAYS:
        return Day(date(1899, 12, 30) + timedelta(days=number))
    if len(digits) in (6, 8, 12, 14) and int(digits[:4]) in YEARS:  # 202403051422 is no count of milliseconds.
        return Day(date(int(digits[:4]), int(digits[4:6]), int(digits[6:8] or 1)), "day" if digits[6:] else "month")
    if number == 0 or len(digits) in (9, 10, 12, 13):
        return Day(date(1970, 1, 1) + timedelta(seconds=number if len(digits) <= 10 else number / 1000))
    return None


def _in_one_order(matches: dict[str, re.Match[str]], column: str) -> dict[str, date]:
    """A column has one order of day, month and year. It is known only if the cells rule out every other."""
    readings = {order: _in_order(order, matches) for order in ("dmy", "mdy", "ymd")}
    if not _may_begin_with_year(matches, readings):
        del readings["ymd"]
    best = max(readings.values(), key=len)
    for other in readings.values():
        if only_there := other.keys() - best.keys():
            raise InputError(
                f"Column {column!r}: {min(only_there)!r} and {min(best.keys() - other.keys())!r} put day and month in "
                "different orders; write all dates alike"
            )
    possible = {order: dates for order, dates in readings.items() if len(dates) == len(best)}
    unclear = [cell for cell in best if any(dates[cell] != best[cell] for dates in possible.values())]
    if unclear:
        cell = min(unclear)
        codes = {"d": "%d", "m": "%m", "y": "%Y" if len(matches[cell][4]) == 4 else "%y"}
        days = dict.fromkeys(f"{dates[cell]:%d %B %Y}" for dates in possible.values())
        formats = (repr(matches[cell][2].join(codes[part] for part in order)) for order in possible)
        raise InputError(
            f"Column {column!r}: {cell!r} may be {' or '.join(days)}; say which, as in "
            f"--date_format {' or '.join(formats)}"
        )
    return best


def _in_order(order: str, matches: dict[str, re.Match[str]]) -> dict[str, date]:
    """The cells that are a date if their numbers stand in this order, such as `dmy`."""
    dates = {}
    for cell, match in matches.items():
        digits = dict(zip(order, match.group(1, 3, 4), strict=True))
        with suppress(ValueError):
            dates[cell] = date(_year(digits["y"]), int(digits["m"]), int(digits["d"]))
    return dates


def _may_begin_with_year(matches: dict[str, re.Match[str]], readings: dict[str, dict[str, date]]) -> bool:
    """24-03-17 often does. 24/03/17 seldom does, and is doubted only if the dates would then lie closer together."""
    if any(match[2] == "-" for match in matches.values()):
        return True
    usual = max(readings["dmy"], readings["mdy"], key=len)
    if len(readings["ymd"]) != len(usual) or not usual:
        return len(readings["ymd"]) > len(usual)
    spans = [max(dates.values()) - min(dates.values()) for dates in (readings["ymd"], usual)]
    return spans[0] < spans[1]
