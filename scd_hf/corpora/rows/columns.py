"""Column names and the values that pass through."""

import datetime
import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from scd_hf.errors import InputError

HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class NoTextColumnError(InputError):
    """It keeps the first rows, from which the command line suggests a column."""

    def __init__(self, place: str, wanted: str | None, rows: Sequence[Mapping[Any, Any]]) -> None:
        self.place, self.wanted, self.rows = place, wanted, rows[:200]
        names = list(dict.fromkeys(name for row in rows for name in row))
        listing = ", ".join(repr(str(name)[:40]) for name in names[:20]) or "none"
        fix = "name the right one with --text_column"
        super().__init__(f"{place}: no column is named {wanted or 'text'!r} (found: {listing}); {fix}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.place, self.wanted, self.rows)


def find_column(names: Iterable[Any], wanted: str) -> str | None:
    """Find a column whatever its letter case and outer spaces, and with spaces or underscores between its words.

    Args:
        names: The columns' names, or a row.
        wanted: The name to look for.

    Returns:
        `wanted` itself if it is there, or else the first name like it, or None.
    """
    if isinstance(names, dict) and wanted in names:
        return wanted
    matches = columns_like(names, wanted)
    return wanted if wanted in matches else next(iter(matches), None)


def columns_like(names: Iterable[Any], wanted: str) -> list[str]:
    key = _spelling(wanted)
    return [name for name in names if isinstance(name, str) and _spelling(name) == key]


@lru_cache(maxsize=4096)  # Every row asks again.
def _spelling(name: str) -> str:
    return name.strip().casefold().replace("_", " ")


def name_words(name: str) -> str:
    """`review title`, for `reviewTitle` and `Review_Title`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def nested_values(row: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of an object and of the objects within it, each with its path."""
    for name, value in row.items():
        if isinstance(value, dict):
            yield from nested_values(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def cell_text(value: Any, column: str, place: str) -> str:
    if isinstance(value, bytes):
        raise InputError(f"{place}: column {column!r} holds bytes; store it as strings")
    if isinstance(value, list | dict):
        fix = (
            f"name a key in it, as in --text_column {column}.KEY"
            if isinstance(value, dict)
            else "it must be one string"
        )
        raise InputError(f"{place}: {column!r} holds a {type(value).__name__}; {fix}")
    return "" if value is None or value != value else str(value)


def free_name(name: str, taken: Container[str]) -> str:
    candidate, repeats = name, 0
    while candidate in taken:
        repeats += 1
        candidate = f"{name}.{repeats}"
    return candidate


def json_value(value: Any, place: str) -> Any:
    """The value as strict JSON can hold it."""
    if isinstance(value, str):
        if not value.isascii() and (half := HALF_CHARACTER.search(value)):
            raise InputError(f"{place}: {half[0]!a} is half of a character, perhaps a cut emoji; remove it")
        return value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, (dict, Mapping)):
        return {json_value(str(key), place): json_value(item, place) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_value(item, place) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat() if value == value else None  # The missing date of pandas is unequal to itself.
    if isinstance(value, bytes):
        return value.hex()
    return json_value(value.tolist(), place) if hasattr(value, "tolist") else str(value)
