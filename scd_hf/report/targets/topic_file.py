"""The topics as a file that a person edits: a row for each term, with its topic."""

import os
import re
from collections import Counter

import pandas as pd

from scd_hf.corpora import find_column, read_sheet
from scd_hf.errors import InputError
from scd_hf.problems.codebook import IGNORED, PRODUCT, fold
from scd_hf.problems.codebook_file import CONVERTIBLE
from scd_hf.report.targets.topics import Topics, counts_of
from scd_hf.storage.formulas import from_text
from scd_hf.storage.spreadsheet import to_csv

FORMAT = 1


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
    stamp = f"scd-hf topics {FORMAT} {'reused' if is_reused else 'found'}"
    return to_csv(table.drop(columns="size").assign(**{stamp: ""}))


def read_topic_file(path: str | os.PathLike[str]) -> dict[str, str]:
    """Each term's topic. Any table with the columns `topic` and `target` will do."""
    topic_of: dict[str, str] = {}
    names = {PRODUCT: PRODUCT, IGNORED: IGNORED, "ignore": IGNORED}
    hint = "needs the columns 'topic' and 'target'; give a report's PAGE.grouping.csv"
    wrong_table = InputError(f"{path}: {hint}")
    rows = read_sheet(path, "target", hint)
    if not rows:
        raise wrong_table
    for name in rows[0]:
        if (newer := re.match(r"scd.hf topics (\d+)", name, re.IGNORECASE)) and int(newer[1]) > FORMAT:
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


def _cell(value: object) -> str:
    return re.sub(f"^'{CONVERTIBLE}", "", from_text(" ".join(str("" if value is None else value).split())))
