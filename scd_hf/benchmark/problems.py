"""Is a count true of its name? The topics and problems that are found, against labelled complaints."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.benchmark.judging import Judge
from scd_hf.benchmark.problem_data import (
    DEVELOPMENT_SETS,
    TEST_SETS,
    is_model_labelled,
    labelled_complaints,
    tagged,
)
from scd_hf.problems import OTHER, PRODUCT, SentenceEncoder, choose_encoder
from scd_hf.problems.reader import EncoderReader, Reader
from scd_hf.report.placing import place_statements
from scd_hf.report.statements import collect_statements, readable
from scd_hf.report.targets.topics import find_topics

LEVELS = ("topic", "problem")
LEADING = 10
PLACED_IN = 20
DRAWS = 5
DROPPED_SHARE = 0.05
SAME_REVIEWS = 0.6


def study(data_dir: Path, output_dir: Path) -> str:
    """A table for each level. What no judge has read yet is written to `to_judge.json`, and left out of the table."""
    judge, rows = Judge(), []
    for name in (*DEVELOPMENT_SETS, *TEST_SETS):
        texts, gold = labelled_complaints(data_dir, name)
        records, encoder = dict(enumerate(tagged(texts, output_dir), 1)), choose_encoder("auto", texts)
        complaints = placed_complaints(records, encoder, EncoderReader(encoder))
        draws = [_without_some_reviews(records, encoder, seed) for seed in range(DRAWS)]
        for level in LEVELS:
            stays = [stay(complaints, fewer, dropped, level) for fewer, dropped in draws]
            row: dict[str, Any] = {"level": level, "set": name}
            row["labels"] = "model" if is_model_labelled(name) else "people"
            row |= scores(gold, complaints, level) | {"stay": np.mean(stays), "stay, sd": np.std(stays, ddof=1)}
            rows.append(row | judge.scores(complaints, level, [*leading(complaints, level, LEADING)]))
    judge.write_open_questions(output_dir / "to_judge.json")
    table = pd.DataFrame(rows)
    return "\n\n".join(f"By {level}:\n\n{_with_means(table[table['level'] == level])}" for level in LEVELS)


def placed_complaints(records: dict[int, Any], encoder: SentenceEncoder, reader: Reader) -> pd.DataFrame:
    """As a report places those of tagged records: `review`, `start`, `end`, `text`, `topic` and `problem`."""
    statements = collect_statements(records.values(), records)
    targets, _ = find_topics(statements.targets, encoder, {})
    statements, placement = place_statements(statements, targets, reader)
    rows = placement.rows[placement.rows["label"] == "NEG"].join(statements.spans[["start", "end", "text"]], on="span")
    return rows.astype(dict.fromkeys(LEVELS, object)).assign(text=[*map(readable, rows["text"])])


def leading(complaints: pd.DataFrame, level: str, count: int) -> dict[str, set[int]]:
    """The reviews of the names that have the most."""
    named = complaints[~complaints[level].isin(["", OTHER, PRODUCT])]
    groups = [(str(name), set(rows["review"])) for name, rows in named.groupby(level)]
    return dict(sorted(groups, key=lambda group: -len(group[1]))[:count])


def scores(gold: pd.DataFrame, complaints: pd.DataFrame, level: str) -> dict[str, float]:
    """In percent. A group stands for its commonest label.

    *Placed* are the labelled complaints, bare verdicts aside, that lie in one of the 20 leading groups which stands
    for their label. *True* are those of the labelled reviews in the ten leading groups that have the group's label.
    """
    pairs = gold.reset_index(drop=True).reset_index(names="number").merge(complaints, on="review", suffixes=("", "_"))
    pairs = pairs[np.minimum(pairs["end"], pairs["end_"]) > np.maximum(pairs["start"], pairs["start_"])]
    placed: set[int] = set()
    true = counted = 0
    for rank, name in enumerate(leading(complaints, level, PLACED_IN)):
        group = pairs[pairs[level] == name]
        reviews_of_label = group[~group["gold"].isin(["verdict", "other"])].groupby("gold")["review"].nunique()
        right = group[group["gold"].isin(reviews_of_label.nlargest(1).index)]
        placed.update(right["number"])
        if rank < LEADING:
            true, counted = true + right["review"].nunique(), counted + group["review"].nunique()
    return {"placed": 100 * len(placed) / (gold["gold"] != "verdict").sum(), "true": 100 * true / max(1, counted)}


def stay(complaints: pd.DataFrame, fewer: pd.DataFrame, dropped: set[int], level: str) -> int:
    """How many of the ten leading groups are still there, with most of their reviews, once some were `dropped`."""
    before = [reviews - dropped for reviews in leading(complaints, level, LEADING).values()]
    after = leading(fewer, level, LEADING).values()
    return sum(any(len(old & new) >= SAME_REVIEWS * len(old | new) for new in after) for old in before)


def _without_some_reviews(
    records: dict[int, Any], encoder: SentenceEncoder, seed: int
) -> tuple[pd.DataFrame, set[int]]:
    dropped = set(pd.Series(list(records)).sample(frac=DROPPED_SHARE, random_state=seed))
    kept = {review: record for review, record in records.items() if review not in dropped}
    return placed_complaints(kept, encoder, EncoderReader(encoder)), dropped


def _with_means(table: pd.DataFrame) -> str:
    parts = {
        "mean, development": table["set"].isin(DEVELOPMENT_SETS),
        "mean, test": table["set"].isin(TEST_SETS),
        "mean, people's labels": table["labels"] == "people",
    }
    means = [{"set": name, "labels": "", **table[rows].mean(numeric_only=True)} for name, rows in parts.items()]
    return markdown(pd.concat([table.drop(columns="level"), pd.DataFrame(means)]))


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table), ["---"] * len(table.columns), *table.to_numpy(object).tolist()]
    cells = [[f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells).replace("| nan", "|")
