"""The cells of the columns that a report reads: groups, dates and ratings."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from scd_hf.errors import InputError
from scd_hf.problems.codebook import fold

# With the errors that a spreadsheet's formula leaves, in any language: #DIV/0!, #WERT!, Err:502.
NO_VALUE = re.compile(r"[\s\-–—.?]*|#\D.*|err:\d+|n/?a|nan|nat|none|null|\\n|0000-00-00.*", re.IGNORECASE)
# Cells that cannot be read are seldom a random part of a column, so more than these would skew every figure.
MAX_UNREADABLE = 0.03


def cell_text(value: Any) -> str:
    """With 5, 5.0 and "5.0" alike, and "" for a missing value."""
    is_missing = pd.api.types.is_scalar(value) and pd.isna(value)
    text = "" if is_missing else " ".join(str(value).split())
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def filled(cells: Collection[str]) -> dict[str, int]:
    """How often each cell occurs that is not empty, "n/a" or the like."""
    return {cell: count for cell, count in Counter(cells).items() if not NO_VALUE.fullmatch(cell)}


def check_readable(counts: Mapping[str, int], unreadable: Collection[str], column: str, kind: str, fix: str) -> None:
    lost, total = sum(counts[cell] for cell in unreadable), sum(counts.values())
    if lost > MAX_UNREADABLE * total:
        example = max(unreadable, key=counts.__getitem__)[:40]
        raise InputError(
            f"Column {column!r}: {example!r} is not a {kind}, and too many cells are like it to leave them out; "
            f"name another column, or {fix}"
        )


def one_spelling(cells: Collection[str]) -> list[str]:
    """Values that differ only in letter case take their commonest spelling."""
    commonest: dict[str, str] = {}
    counts = Counter(cells)
    ranked = sorted(counts, key=lambda cell: (-counts[cell], cell))
    spelling = {cell: commonest.setdefault(fold(cell), cell) for cell in ranked}
    return [spelling[cell] for cell in cells]
