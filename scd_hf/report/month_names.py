"""The names of months, in any language of dateparser."""

import calendar
import re
from collections.abc import Collection
from datetime import date, datetime
from functools import cache
from typing import Any

from scd_hf.errors import InputError

WORD = re.compile(r"[^\W\d]{3,}")
ENGLISH_MONTHS = {
    name.lower(): number for names in (calendar.month_name, calendar.month_abbr) for number, name in enumerate(names)
}
# Each of these is one month in Croatian, and the next in Polish or Czech.
FALSE_FRIENDS = {"lip", "srp", "lis", "listopad", "listopada", "listopadu"}
LANGUAGES_OF_FALSE_FRIENDS = ("hr", "pl", "cs")


@cache
def month_number(name: str) -> int:
    """0 if the word is no month."""
    if name.lower() in ENGLISH_MONTHS:
        return ENGLISH_MONTHS[name.lower()]
    found = date_parser("absolute-time").get_date_data(f"15 {name} 2001").date_obj
    return found.month if found and (found.day, found.year) == (15, 2001) else 0


def without_false_friends(cells: Collection[str], column: str) -> dict[str, str]:
    """Each cell, with an English name for a month that only the language of the whole column can tell."""
    words = {word for cell in cells for word in WORD.findall(cell.lower())}
    if not words & FALSE_FRIENDS:
        return {cell: cell for cell in cells}
    languages = [_months_of(language) for language in LANGUAGES_OF_FALSE_FRIENDS]
    names = {word for word in words if any(word in months for months in languages)} - ENGLISH_MONTHS.keys()
    fitting = [months for months in languages if names <= months.keys()]
    english = {}
    for name in sorted(names & FALSE_FRIENDS):
        numbers = {months[name] for months in fitting or languages if name in months}
        if len(numbers) > 1:
            raise InputError(
                f"Column {column!r}: {name!r} is {calendar.month_name[min(numbers)]} in Croatian and a month later in "
                "Polish or Czech, and the other cells do not show which is meant; write the months as numbers"
            )
        english[name] = calendar.month_name[numbers.pop()]
    return {cell: WORD.sub(lambda word: english.get(word[0].lower(), word[0]), cell) for cell in cells}


@cache
def date_parser(kind: str, today: date | None = None) -> Any:
    """`kind` is `absolute-time`, or `relative-time`, which counts back from `today`."""
    from dateparser.date import DateDataParser  # It takes a second to start, and most columns never need it.

    settings: Any = {"PARSERS": [kind], "REQUIRE_PARTS": ["month", "year"], "PREFER_DAY_OF_MONTH": "first"}
    if today:
        settings["RELATIVE_BASE"] = datetime(today.year, today.month, today.day, 12)
    return DateDataParser(settings=settings)


def _months_of(language: str) -> dict[str, int]:
    from dateparser.languages.loader import default_loader

    words = default_loader.get_locale(language).info
    return {name: number for number in range(1, 13) for name in words[calendar.month_name[number].lower()]}
