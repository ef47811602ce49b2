"""The two tables by which every count can be checked: a row for each statement and topic, and one for each review."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.corpora.rows.columns import free_name
from scd_hf.records import SIGNAL_LABELS, STATEMENT_LABELS
from scd_hf.report.counting import review_flags
from scd_hf.report.tables import Counts

# A file's version is the heading of its last, empty column.
STAMPS = {"statements": "scd-hf statements 1", "reviews": "scd-hf reviews 1"}
CHUNK = 20_000
TOPICS_OF_REVIEWS = 200


def statement_rows(counts: Counts) -> Iterator[pd.DataFrame]:
    """In chunks, of which there is at least one. Without polarity, the targets stand for statements."""
    rows, spans = counts.placement.rows, counts.statements.spans
    if counts.has_polarity:
        rows = rows[rows["label"].isin(STATEMENT_LABELS)]
    for at in range(0, max(1, len(rows)), CHUNK):
        chunk = rows.iloc[at : at + CHUNK].reset_index(drop=True)
        own = spans[["review", "start", "end", "text", "score"]].iloc[chunk["span"]].reset_index(drop=True)
        table = own.drop(columns="score").join(chunk[["label", "topic", "problem"]].astype(object))
        yield table.assign(score=own["score"].astype(float).round(3).where(own["score"] > 0))


def review_rows(counts: Counts) -> Iterator[pd.DataFrame]:
    """In chunks: the reviews that count, with their own columns, and then what the report read and found."""
    reviews = counts.reviews
    found = _found(counts)
    own_names = {
        name: name if name != "review" else free_name(name, reviews.input_columns) for name in reviews.input_columns
    }
    taken = {"review", *own_names.values()}
    names = []
    for name, _ in found:
        names.append(free_name(name, taken))
        taken.add(names[-1])
    records: Iterator[Any] = iter(reviews)
    for at in range(0, max(1, len(reviews)), CHUNK):
        chunk = list(islice(records, CHUNK))
        columns: dict[str, Any] = {"review": reviews.table.index[at : at + CHUNK]}
        columns |= {new: _column([record.get(name) for record in chunk]) for name, new in own_names.items()}
        columns |= {name: values[at : at + CHUNK] for name, (_, values) in zip(names, found, strict=True)}
        yield pd.DataFrame(columns)


def with_exact_types(table: pd.DataFrame) -> pd.DataFrame:
    """The table with NumPy's types, but for the columns whose long whole numbers, such as ids, a float would round."""
    typed = table.infer_objects()
    for name in typed.select_dtypes(float):
        if table[name].dtype == object and typed[name].abs().max() >= 2**53:
            typed[name] = table[name]
    return typed


def _found(counts: Counts) -> list[tuple[str, Any]]:
    """A topic's cell says NEG, POS or both. A problem's is 1 or 0."""
    reviews, rows = counts.reviews.table, counts.placement.rows
    found = [(f"report_{name}", reviews[name].array) for name in ("group", "period", "rating") if name in reviews]
    if counts.statements.has_signals:
        signals = review_flags(counts.statements.signals, "label", SIGNAL_LABELS, reviews.index)
        found += [(label, signals[label].to_numpy()) for label in SIGNAL_LABELS]
    topics = list(dict.fromkeys([*counts.flags_of("topic"), *counts.tables["topics"]["topic"][:TOPICS_OF_REVIEWS]]))
    if not counts.has_polarity:
        return found + [(name, flags.to_numpy(np.int8)) for name, flags in counts.flags_of("topic").items()]
    complains, praises = (
        review_flags(rows[rows["label"] == label], "topic", topics, reviews.index).to_numpy(np.int8)
        for label in STATEMENT_LABELS
    )
    cells = ["", "NEG", "POS", "NEG POS"]
    found += [
        (topic, pd.Categorical.from_codes(complains[:, at] + 2 * praises[:, at], cells))
        for at, topic in enumerate(topics)
    ]
    return found + [(problem, flags.to_numpy(np.int8)) for problem, flags in counts.flags_of("problem").items()]


def _column(values: list[Any]) -> np.ndarray:
    """As objects, so that a long number is not rounded and a missing value turns no 5 into 5.0."""
    cells = [json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value for value in values]
    return np.array(cells, object)
