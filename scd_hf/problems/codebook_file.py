"""A codebook as a table that a person edits: a row for each category."""

import os
import re
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from scd_hf.corpora import find_column, read_records
from scd_hf.errors import InputError
from scd_hf.problems.codebook import PRODUCT, RESERVED_SPELLINGS, VERDICT, Category, Codebook, fold
from scd_hf.storage.formulas import from_text
from scd_hf.storage.spreadsheet import sheet_encoding, to_csv

FORMAT = 1
MAX_CATEGORIES = 1000
# The heading of an empty column, where it survives sorting and deleting rows. The checksum shows any edit.
STAMP = re.compile(r"scd-hf categories (?P<format>\d+)(?: (?P<origin>found|reused) (?P<checksum>[0-9a-f]{8}))?", re.I)
UNSUMMED = "00000000"
# A spreadsheet would turn "007" into 7, and "3/4" or "2 May" into a date.
CONVERTIBLE = r"(?='*(?:[$€£(.]?\d|[^\W\d]{3,9}[ -]\d+$))"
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
    order = {topic: place for place, topic in enumerate(codebook.topics)}
    categories = sorted(codebook.categories, key=lambda category: order[category.topic or category.name])
    rows = [(one.name, one.topic, one.label, one.description, " | ".join(one.examples), "") for one in categories]
    stamp = f"scd-hf categories {FORMAT} {'reused' if is_reused else 'found'} {UNSUMMED}"
    table = pd.DataFrame(rows, columns=["category", "topic", "label", "description", "examples", stamp], dtype=object)
    text = to_csv(table.map(lambda cell: re.sub(f"^{CONVERTIBLE}", "'", cell)))
    return text.replace(UNSUMMED, _checksum(text), 1)


def read_codebook(path: str | os.PathLike[str], encoding: str | None = None) -> Codebook:
    """Any table with the column `category` will do."""
    encoding = sheet_encoding(path, encoding)
    try:
        rows: list[Any] = list(read_records(path, text_column="category", encoding=encoding, allow_short_rows=True))
    except InputError as error:
        if "--text_column" not in str(error):
            raise
        raise InputError(f"{path}: needs a header row with the column 'category', and best a 'description'") from None
    for name in rows[0]:
        if (stamp := STAMP.match(name)) and int(stamp["format"]) > FORMAT:
            raise InputError(f"{path}: has format {stamp['format']}, and this version reads {FORMAT}; upgrade scd-hf")
    categories = [category for row in rows if (category := _category(row, path))]
    if not 0 < len(categories) <= MAX_CATEGORIES:
        raise InputError(f"{path}: has {len(categories):,} categories; give 1 to {MAX_CATEGORIES:,}")
    return Codebook(_consistent(categories, path))


def check_no_edits_lost(path: Path, is_reused: bool) -> None:
    """Refuse to replace a file that was edited, or that was made from a user's by a run that now has none."""
    text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
    stamp = STAMP.search(text)
    if stamp and stamp["checksum"] and _checksum(text.replace(stamp["checksum"], UNSUMMED, 1)) == stamp["checksum"]:
        fault = "carries the rows of an earlier --categories" if stamp["origin"] == "reused" and not is_reused else ""
    else:
        fault = text and "has been edited"
    if fault:
        raise InputError(f"{path}: {fault}, and would be replaced; use it with --categories, or move it away")


def _category(row: dict[str, Any], path: object) -> Category | None:
    def cell(column: str) -> str:
        value = row.get(find_column(row, column) or "")
        value = "|".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
        return re.sub(f"^'{CONVERTIBLE}", "", from_text(value.strip()))

    name, description, label, topic = (" ".join(cell(key).split()) for key in ("text", "description", "label", "topic"))
    examples = tuple(" ".join(part.split()) for part in re.split(r"[|\r\n]", cell("examples")) if part.strip())
    if not name:
        if rest := description or " ".join(examples) or topic:
            raise InputError(f"{path}: the row with {rest[:40]!r} has no category; name it, or delete the row")
        return None
    if fold(label) not in LABEL_OF:
        raise InputError(f"{path}: {name!r} has the label {label!r}; write NEG or POS, or leave it empty for both")
    return Category(name, description, examples, LABEL_OF[fold(label)], topic)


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


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"
