"""The topics as a file that a person edits: a row for each term, with its topic."""

import os
import re
import zlib
from collections import Counter
from pathlib import Path

import pandas as pd

from scd_hf.corpora import find_column, read_records
from scd_hf.errors import InputError
from scd_hf.problems.codebook import IGNORED, PRODUCT, fold
from scd_hf.report.targets.topics import Topics, counts_of
from scd_hf.storage.formulas import from_text
from scd_hf.storage.spreadsheet import to_csv

FORMAT = 1
# The heading of an empty column, where it survives sorting and deleting rows. The checksum shows any edit.
STAMP = re.compile(r"scd-hf topics (?P<format>\d+) (?P<origin>found|reused) (?P<checksum>[0-9a-f]{8})", re.IGNORECASE)
UNSUMMED = "00000000"
# A spreadsheet would turn "007" into 7, and "3/4" or "2 May" into a date.
CONVERTIBLE = r"(?=[$€£(.]?\d|[^\W\d]{3,9}[ -]\d+$)"


def topic_file_text(targets: pd.DataFrame, topics: Topics, is_reused: bool) -> str:
    """A term that only an earlier file had is kept, with no mentions."""
    counts = counts_of(targets["term"])
    table = pd.DataFrame({"topic": topics.of_term.values(), "target": topics.of_term.keys()}, dtype=object)
    table["mentions"] = [counts.get(term, 0) for term in table["target"]]
    table["new"] = table["target"].isin(topics.new_terms)
    table["size"] = table.groupby("topic")["mentions"].transform("sum")
    table = table.sort_values(["size", "topic", "mentions", "target"], ascending=[False, True, False, True])
    for column in ("topic", "target"):
        table[column] = [re.sub(f"^{CONVERTIBLE}", "'", cell) for cell in table[column]]
    stamp = f"scd-hf topics {FORMAT} {'reused' if is_reused else 'found'} {UNSUMMED}"
    text = to_csv(table.drop(columns="size").assign(**{stamp: ""}))
    return text.replace(UNSUMMED, _checksum(text), 1)


def read_topic_file(path: str | os.PathLike[str], encoding: str | None = None) -> dict[str, str]:
    """Each term's topic. Any table with the columns `topic` and `target` will do."""
    topic_of: dict[str, str] = {}
    names = {PRODUCT: PRODUCT, IGNORED: IGNORED, "ignore": IGNORED}
    wrong_table = InputError(f"{path}: needs the columns 'topic' and 'target'; give a report's PAGE.grouping.csv")
    try:
        rows = list(read_records(path, text_column="target", encoding=encoding, allow_short_rows=True))
    except InputError as error:
        raise (wrong_table if "--text_column" in str(error) else error) from None
    for name in rows[0]:
        if (newer := re.match(r"scd-hf topics (\d+)", name, re.IGNORECASE)) and int(newer[1]) > FORMAT:
            raise InputError(f"{path}: has format {newer[1]}, and this version reads format {FORMAT}; upgrade scd-hf")
    if not (column := find_column(rows[0], "topic")):
        raise wrong_table
    for row in rows:
        term, topic = fold(_cell(row["text"])), _cell(row.get(column))
        if not term:
            continue
        if not topic:
            raise InputError(f"{path}: {term!r} has no topic; write one or {IGNORED}, or delete the row")
        topic = names.setdefault(fold(topic), topic)
        if topic_of.setdefault(term, topic) != topic:
            raise InputError(f"{path}: {term!r} is in both {topic_of[term]!r} and {topic!r}; delete one row")
    if not topic_of:
        raise wrong_table
    _check_whole_renames(path, topic_of)
    return topic_of


def _check_whole_renames(path: object, topic_of: dict[str, str]) -> None:
    """A topic is named after its first term. If that row alone has a new name, the topic would split unseen."""
    rows = Counter(topic_of.values())
    for topic in rows:
        renamed = topic_of.get(fold(topic), topic)
        if renamed != topic and rows[renamed] == 1 and renamed not in (PRODUCT, IGNORED):
            raise InputError(
                f"{path}: {topic!r} is renamed to {renamed!r} in one of its {rows[topic] + 1} rows; rename them all, "
                "or give the others another name"
            )


def check_no_edits_lost(path: Path, is_reused: bool) -> None:
    """Refuse to replace a file that was edited, or that was made from an edited one by a run that now has none."""
    text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
    stamp = STAMP.search(text)
    if stamp and _checksum(text.replace(stamp["checksum"], UNSUMMED, 1)) == stamp["checksum"]:
        problem = "carries the topics of an earlier --topics" if stamp["origin"] == "reused" and not is_reused else ""
    else:
        problem = text and "has been edited"
    if problem:
        raise InputError(f"{path}: {problem}, and would be replaced; use it with --topics, or move it away")


def _cell(value: object) -> str:
    return re.sub(f"^'{CONVERTIBLE}", "", from_text(" ".join(str("" if value is None else value).split())))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"
