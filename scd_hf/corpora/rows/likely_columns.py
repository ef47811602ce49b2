"""Which columns of a table look like its text, date and rating. The guess is only ever shown to the user."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scd_hf.corpora.rows.columns import name_words, nested_values
from scd_hf.corpora.rows.text_columns import label_of_column

TEXT_NAME = re.compile(r"\b(?:reviews?|comments?|text|body|content|feedback|verbatim|avis|bewertung|kommentar)\b")
OTHER_NAME = re.compile(r"\b(?:reply|replies|response|id|name|url|link|address|title|summary|headline)\b")
TITLE_NAME = re.compile(r"(?:review )?(?:title|summary|headline|subject)")
DATE_NAME = re.compile(r"date|datum|fecha|time\b|publi")
WRITING_DATE_NAME = re.compile(r"publi|creat|review|post|record|submit")
RATING_NAME = re.compile(r"\b(?:rating|stars?|score|overall|note|nps|sterne)\b")
MAX_RATINGS = 101  # 0 to 100
DATE = re.compile(r"\d{1,4}[-/.年]\s?\w{1,9}[-/.月]\s?\d{1,4}|\w{3,9}\.? (?:\d\d?, )?(?:19|20)\d\d\b")


def likely_columns(rows: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """Pairs of an option, such as `date_column`, and a column."""
    cells: dict[str, list[str]] = {}
    for row in rows:
        for name, value in nested_values(row):
            if not isinstance(value, list | None) and str(value).strip():
                cells.setdefault(name, []).append(str(value).strip())
    dates = [name for name, values in cells.items() if _holds_dates(name, values)]
    prose = {name: size for name, values in cells.items() if name not in dates and (size := _amount_of_prose(values))}
    labelled = {name: label for name in prose if (label := label_of_column(name))}
    plain = [name for name in prose if name not in labelled and not OTHER_NAME.search(name_words(name))]
    texts = [name for name in plain if TEXT_NAME.search(name_words(name))]
    if not texts and not labelled:
        texts = sorted(plain or prose, key=prose.__getitem__)[-1:]
    varied = [name for name in prose if name not in texts and 2 * len(set(cells[name])) > len(cells[name])]
    titles = [name for name in varied if TITLE_NAME.fullmatch(name_words(name))]
    for name in titles + texts:
        yield "text_column", name
    for name, label in labelled.items():
        yield ("complaint_column" if label == "NEG" else "praise_column"), name

    # The fullest column of dates, and among those the day of writing.
    dates.sort(key=lambda name: (-len(cells[name]), not WRITING_DATE_NAME.search(name.lower())))
    if dates:
        yield "date_column", dates[0]
    ratings = [name for name in cells if RATING_NAME.search(name_words(name)) and len(set(cells[name])) <= MAX_RATINGS]
    ratings.sort(key=lambda name: ("overall" not in name.lower(), name in prose))
    if ratings:
        yield "rating_column", ratings[0]


def _holds_dates(name: str, values: list[str]) -> bool:
    is_named = bool(DATE_NAME.search(name_words(name)))
    dated = (
        (len(value) < 60 and DATE.search(value)) or (is_named and value.isdigit() and len(value) >= 8)
        for value in values
    )
    return 2 * sum(map(bool, dated)) > len(values)


def _amount_of_prose(values: list[str]) -> int:
    return sum(len(value) for value in set(values) if (" " in value or not value.isascii()) and not value[0].isdigit())
