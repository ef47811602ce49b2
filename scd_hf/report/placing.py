"""Have a reader write the codebook, and give each statement its topic and problem."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, Codebook
from scd_hf.problems.finding import MAX_PROBLEMS
from scd_hf.problems.reader import Reader
from scd_hf.report.statements import MENTION, REJECTED, SIGNAL, STATEMENT, Statements, readable

NO_PROBLEM = ("", OTHER)
CHUNK = 50_000


@dataclass
class Placement:
    """Where the statements count.

    Attributes:
        codebook: What they were counted by.
        rows: One for each statement or mention and each of its topics: `span`, `review`, `label`, `topic`, `problem`.
        new_names: The topics and problems that an earlier report's codebook did not have.
        note: The reader's.
    """

    codebook: Codebook
    rows: pd.DataFrame
    new_names: set[str] = field(default_factory=set)
    note: str = ""


def place_statements(
    statements: Statements,
    targets: pd.DataFrame,
    reader: Reader,
    given: Codebook | None = None,
    names: Iterable[str] = (),
    max_problems: int = MAX_PROBLEMS,
) -> tuple[Statements, Placement]:
    """The statements as the reader has read them, and where they count.

    `targets` are those of `find_topics`. The `names`, such as those of shops, name no topic and no problem.
    """
    table = statement_table(statements, targets)
    codebook = reader.write_codebook(table, given, names, max_problems)
    placed = reader.place(codebook, table)
    rows = placed[["review", "label", "topic", "problem"]].reset_index(names="span")
    rows = rows.astype(dict.fromkeys(("label", "topic", "problem"), "category"))
    is_confirmed = reader.confirm(statements.spans[statements.spans["kind"] == SIGNAL])
    statements = _as_read(statements, rows, is_confirmed)
    return statements, Placement(codebook, rows, _new_names(codebook, given), reader.note)


def statement_table(statements: Statements, targets: pd.DataFrame) -> pd.DataFrame:
    """The statements and mentions as a reader gets them, under the numbers of their spans."""
    spans = statements.spans
    chosen = spans[spans["kind"].isin([STATEMENT, MENTION])]
    # In chunks and as Arrow's strings, since there may be millions.
    chunks = (chosen["text"].iloc[start : start + CHUNK] for start in range(0, max(1, len(chosen)), CHUNK))
    texts = pd.concat(pd.Series(map(readable, chunk.tolist()), chunk.index, "string[pyarrow]") for chunk in chunks)
    table = chosen[["review", "start", "end", "label", "score"]].assign(text=texts)
    table["cut_before"] = chosen["before"].str.contains(r"[\pL\pN]\s*$").astype(bool)
    table["cut_after"] = chosen["after"].str.contains(r"^\s*[\pL\pN]").astype(bool)
    return table.assign(targets=_targets_of_spans(targets, len(spans))[table.index])


def _as_read(statements: Statements, rows: pd.DataFrame, is_confirmed: pd.Series) -> Statements:
    """With the labels that the reader gave, and without the signals that it rejected."""
    spans = statements.spans
    kinds = spans["kind"].mask(spans.index.isin(is_confirmed.index[~is_confirmed]), REJECTED)
    labels = spans["label"].cat.add_categories(rows["label"].cat.categories.difference(spans["label"].cat.categories))
    labels.iloc[rows["span"].to_numpy(int)] = rows["label"].cat.set_categories(labels.cat.categories).array
    return replace(statements, spans=spans.assign(kind=kinds, label=labels))


def _targets_of_spans(targets: pd.DataFrame, spans: int) -> np.ndarray:
    """For each span, a tuple of its terms."""
    held = targets.loc[targets["span"] >= 0, ["span", "term"]].drop_duplicates()
    terms: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for span, term in zip(held["span"].tolist(), held["term"].tolist(), strict=True):
        terms[span] += (term,)
    return np.fromiter((terms.get(span, ()) for span in range(spans)), object, spans)


def _new_names(codebook: Codebook, given: Codebook | None) -> set[str]:
    """Under a list that no report has filled in yet, every problem is found, and none is news."""
    if given is None or not any(row.found_as for row in given.categories):
        return set()
    return {row.name for row in codebook.categories} - {*given.topics, *(row.name for row in given.categories)}
