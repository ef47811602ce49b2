"""A codebook as a table that a person edits: a row for each category."""

import logging
import os
import re
from dataclasses import replace
from typing import Any

import pandas as pd

from scd_hf.corpora import find_column, read_sheet
from scd_hf.errors import InputError
from scd_hf.problems.codebook import (
    IGNORED,
    OTHER,
    PRODUCT,
    RESERVED,
    RESERVED_SPELLINGS,
    VERDICT,
    Category,
    Codebook,
    fold,
)
from scd_hf.storage.formulas import from_text
from scd_hf.storage.migrations import codebook_row
from scd_hf.storage.spreadsheet import to_csv

logger = logging.getLogger(__name__)

FORMAT = 2
COLUMNS = ["category", "topic", "label", "description", "examples", "targets", "min_similarity", "found_as", "saved_as"]
MAX_CATEGORIES = 1000
# The heading of an empty column, where it survives sorting and deleting rows.
STAMP = re.compile(r"scd.hf categories (?P<format>\d+)(?: \w+ in (?P<found_in>\w+))?", re.IGNORECASE)
# A spreadsheet would turn "007" into 7, and "3/4" or "2 May" into a date.
CONVERTIBLE = r"(?='*(?:[$€£(.]?\d|[^\W\d]{3,9}[ -]\d+$))"
WHOLE_PERCENT = re.compile(r"(100|[1-9]\d?)(?:[.,]0+)? ?%?")
LABEL_OF = {
    "": "",
    "neg": "NEG",
    "negative": "NEG",
    "complaint": "NEG",
    "pos": "POS",
    "positive": "POS",
    "praise": "POS",
}


def codebook_text(codebook: Codebook, is_reused: bool = False) -> str:
    """CSV, in which the rows of a topic stand together."""
    order = {topic: place for place, topic in enumerate([*codebook.topics, IGNORED])}
    categories = sorted(codebook.categories, key=lambda category: (order[category.counts_for], category.is_problem))
    table = pd.DataFrame(map(_cells, categories), columns=COLUMNS, dtype=object)
    stamp = f"scd-hf categories {FORMAT} {'reused' if is_reused else 'found'}"
    table[f"{stamp} in {codebook.found_in}" if codebook.found_in else stamp] = ""
    return to_csv(table.map(lambda cell: re.sub(f"^{CONVERTIBLE}", "'", cell) if isinstance(cell, str) else cell))


def read_codebook(path: str | os.PathLike[str]) -> Codebook:
    """Read a list of your own, or a report's `PAGE.categories.csv`.

    Args:
        path: Any table with the column `category`.

    Returns:
        The codebook, for `apply_codebook`, or as what is `given` to `find_codebook`.

    Raises:
        InputError: If the file cannot be read or contradicts itself. The message names the row and the fix.
    """
    rows = read_sheet(path, "category", "needs a header row with the column 'category', and best a 'description'")
    if not rows:
        raise InputError(f"{path}: has no categories; write one in each row below the header")
    stamp = next(filter(None, map(STAMP.match, rows[0])), None)
    version, found_in = (int(stamp["format"]), stamp["found_in"] or "") if stamp else (None, "")
    if version is not None and version > FORMAT:
        raise InputError(f"{path}: has format {version}, and this version reads {FORMAT}; upgrade scd-hf")
    _check_columns(rows, path)
    cells = [codebook_row(version, {column: _cell(row, column) for column in COLUMNS}) for row in rows]
    cells = _following_renamed_topics(cells)
    categories = [category for row in cells if (category := _category(row, path))]
    compared = sum(bool(row.description or row.examples or not row.targets) for row in categories)
    if not categories or compared > MAX_CATEGORIES:
        raise InputError(f"{path}: has {compared:,} categories; give 1 to {MAX_CATEGORIES:,}")
    return Codebook(_consistent(categories, path), found_in.lower())


def _cells(row: Category) -> list[Any]:
    # Whole percents, since spreadsheets disagree on the decimal mark.
    percent = "" if row.min_similarity is None else round(100 * row.min_similarity)
    examples, targets = " | ".join(row.examples), " | ".join(row.targets)
    saved_as = "" if row.topic or row.name in RESERVED else row.name
    return [row.name, row.topic, row.label, row.description, examples, targets, percent, row.found_as, saved_as]


def _check_columns(rows: list[dict[str, Any]], path: object) -> None:
    """A definition under another heading would be passed over, and its row would count by its name alone."""
    known = {"text", *(find_column(rows[0], column) for column in COLUMNS)}
    unknown = [name for name in rows[0] if name not in known and any(_has_words(row.get(name)) for row in rows)]
    if unknown and not any(_cell(row, column) for row in rows for column in ("description", "examples", "targets")):
        raise InputError(f"{path}: the column {unknown[0]!r} is not known; name it 'description', or delete it")
    if unknown:
        logger.warning("%s: the column %r is not read; the known ones are %s", path, unknown[0], ", ".join(COLUMNS))


def _has_words(value: object) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))


def _cell(row: dict[str, Any], column: str) -> str:
    value = row.get("text" if column == "category" else find_column(row, column) or "")
    text = "|".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    text = re.sub(f"^'{CONVERTIBLE}", "", from_text(text.strip()))
    return text if column in ("examples", "targets") else " ".join(text.split())


def _parts(cell: str) -> tuple[str, ...]:
    return tuple(" ".join(part.split()) for part in re.split(r"[|\r\n]", cell) if part.strip())


def _category(cells: dict[str, str], path: object) -> Category | None:
    name, label, percent = cells["category"], cells["label"], cells["min_similarity"]
    if not name:
        if rest := cells["description"] or cells["examples"] or cells["targets"] or cells["topic"]:
            raise InputError(f"{path}: the row with {rest[:40]!r} has no category; name it, or delete the row")
        return None
    if fold(label) not in LABEL_OF:
        raise InputError(f"{path}: {name!r} has the label {label!r}; write NEG or POS, or leave it empty for both")
    whole = WHOLE_PERCENT.fullmatch(percent)
    if percent and not whole:
        raise InputError(f"{path}: {name!r} has the min_similarity {percent!r}; write a whole number from 1 to 100")
    return Category(
        name,
        description=cells["description"],
        examples=_parts(cells["examples"]),
        label=LABEL_OF[fold(label)],
        topic=cells["topic"],
        targets=_parts(cells["targets"]),
        min_similarity=int(whole[1]) / 100 if whole else None,
        found_as=cells["found_as"],
    )


def _following_renamed_topics(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """A new name in one of a topic's rows holds for its other rows, and for the problems under it."""
    new_names: dict[str, str] = {}
    for row in rows:
        if row["saved_as"] and not row["topic"] and fold(row["category"]) not in ("", fold(row["saved_as"])):
            new_names.setdefault(fold(row["saved_as"]), row["category"])

    def following(row: dict[str, str]) -> dict[str, str]:
        if not row["topic"]:
            is_unchanged = fold(row["category"]) == fold(row["saved_as"])
            return row | {"category": new_names.get(fold(row["category"]), row["category"])} if is_unchanged else row
        topic = new_names.get(fold(row["topic"]), row["topic"])
        is_dropped = topic != row["topic"] and RESERVED_SPELLINGS.get(fold(topic)) in (OTHER, IGNORED, VERDICT)
        return row | ({"category": topic, "topic": ""} if is_dropped else {"topic": topic})

    return [following(row) for row in rows]


def _consistent(categories: list[Category], path: object) -> tuple[Category, ...]:
    """Names that differ only in case are one, as first spelt. Rows of one name count together."""
    topics, problems = dict(RESERVED_SPELLINGS), dict[str, Category]()
    for category in categories:
        if not category.topic:
            topics.setdefault(fold(category.name), category.name)
    spelt = []
    for category in categories:
        key, topic = fold(category.name), topics.setdefault(fold(category.topic), category.topic)
        if key in RESERVED_SPELLINGS or not topic:
            spelt.append(replace(category, name=topics[key], topic=topic or (PRODUCT if key == VERDICT else "")))
            continue
        category = replace(category, topic=topic)
        first = problems.setdefault(key, category)
        if first.topic != category.topic:
            raise InputError(
                f"{path}: {category.name!r} stands under both {first.topic!r} and {category.topic!r}; "
                "give both rows one topic, or rename one"
            )
        spelt.append(replace(category, name=first.name))
    return tuple(spelt)
