"""Rows of a table that are no reviews: a survey's further header rows, and totals."""

import re
from collections.abc import Sequence
from typing import Any

from scd_hf.corpora.rows.columns import name_words

QUALTRICS_NAMES = ("start date", "end date", "recorded date", "response id")
TOTAL = re.compile(
    r"(?:(?:.* )?(?:total|ergebnis)|subtotal|total[se]|sum|summe|gesamt(?:ergebnis)?|totaal|合計|总计|итого):?"
)
# These may also be a whole review.
STATISTIC = re.compile(r"(?:average|avg|mean|count|mittelwert|moyenne|promedio):?")
NUMBER = re.compile(r"[-+$€£]?\d[\d\s.,']*[%€]?|=[A-Z]+\(.*\)")


def is_survey_header(cells: Sequence[Any], header: Sequence[Any]) -> bool:
    """Qualtrics adds a row of questions and one of ids, and SurveyMonkey a row of the answers' types."""
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    names = [name_words(text) for text in texts if len(text) < 20]
    restates_names = any(name in QUALTRICS_NAMES and name in map(name_words, map(str, header)) for name in names)
    has_types = "open ended response" in names or (texts[:1] == [""] and "response" in names)
    return restates_names or has_types or any(text.startswith('{"ImportId"') for text in texts)


def is_total(cells: Sequence[Any], text_indices: Sequence[int]) -> bool:
    """Whether the row holds numbers after a word such as "Total", and no review."""
    if any(len(str(cells[index])) > 12 for index in text_indices if index < len(cells)):
        return False
    filled = {index: str(cell).strip() for index, cell in enumerate(cells) if cell is not None and str(cell).strip()}
    if len(filled) < 2:
        return False
    first, *others = filled
    word = filled[first].lower()
    if first in text_indices:
        is_named = word.removeprefix("grand ").count(" ") == 0 and TOTAL.fullmatch(word)
    else:
        is_named = len(word) < 60 and (TOTAL.fullmatch(word) or STATISTIC.fullmatch(word))
    return bool(is_named) and all(NUMBER.fullmatch(filled[index]) for index in others)
