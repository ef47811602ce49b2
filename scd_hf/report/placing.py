"""Find a codebook in the statements, and give each of them its topic and problem."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT, Category, Codebook, SentenceEncoder, apply_codebook, find_codebook
from scd_hf.report.statements import DERIVED, MENTION, TAGGED, Statements, readable
from scd_hf.report.targets.topics import IGNORED

# The codebook is found in this many statements, and applied to this many at a time.
MAX_STATEMENTS = 50_000
NO_PROBLEM = ("", OTHER)


@dataclass
class Placed:
    codebook: Codebook
    # A row for each statement or mention and each of its topics: span, review, label, topic, problem, follows_targets
    rows: pd.DataFrame


def place_statements(
    statements: Statements,
    targets: pd.DataFrame,
    encoder: SentenceEncoder,
    *,
    categories: Codebook | None = None,
    names: Iterable[str] = (),
    by_targets: bool = False,
) -> Placed:
    """`targets` have their topics. A statement takes those in place of its problem's topic if it was derived from them,
    or if the user named them (`by_targets`), but never under the user's `categories`.
    """
    spans = statements.spans
    held = targets.loc[targets["span"] >= 0, ["span", "topic"]].drop_duplicates()
    ignored = np.setdiff1d(held["span"], held["span"][held["topic"] != IGNORED])
    held = held[held["topic"] != IGNORED]
    chosen = spans.index[spans["kind"].isin([TAGGED, DERIVED])].difference(ignored)

    codebook = categories or Codebook((Category(PRODUCT),))
    if len(chosen):
        sample = np.sort(np.random.default_rng(0).permutation(chosen)[:MAX_STATEMENTS])
        frame = _frame(spans, held, sample)
        codebook = find_codebook(frame, encoder, categories, names)
    parts = [pd.DataFrame({"span": pd.Series(dtype=int), "label": "", "topic": "", "problem": ""}, dtype=object)]
    for at in range(0, len(chosen), MAX_STATEMENTS):
        if len(chosen) > MAX_STATEMENTS:
            frame = _frame(spans, held, chosen[at : at + MAX_STATEMENTS].to_numpy())
        placed = apply_codebook(codebook, frame, encoder)
        parts.append(placed[["label", "topic", "problem"]].astype(object).reset_index(names="span"))
    rows = pd.concat(parts, ignore_index=True).astype({"span": int}).assign(follows_targets=False)

    if categories is None:
        rows = _with_topics_of_targets(rows, held.astype({"topic": object}), spans, by_targets)
    rows = rows.astype(dict.fromkeys(("label", "topic", "problem"), "category"))
    rows["review"] = spans["review"].to_numpy()[rows["span"]]
    return Placed(codebook, rows.sort_values("span", kind="stable", ignore_index=True))


def _frame(spans: pd.DataFrame, held: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """The `chosen` spans, as `scd_hf.problems` reads statements."""
    rows = spans.iloc[chosen]
    held = held[held["span"].isin(chosen) & (held["topic"] != PRODUCT)]
    topics: dict[int, list[str]] = {span: [] for span in chosen.tolist()}
    for span, topic in zip(held["span"].tolist(), held["topic"].tolist(), strict=True):
        topics[span].append(topic)
    texts = pd.Series([readable(text) for text in rows["text"].tolist()], rows.index, object)
    frame = rows[["review", "start", "end", "label"]].astype({"label": object})
    return frame.assign(text=texts, targets=pd.Series(topics, dtype=object))


def _with_topics_of_targets(
    rows: pd.DataFrame, held: pd.DataFrame, spans: pd.DataFrame, by_targets: bool
) -> pd.DataFrame:
    kinds = spans["kind"].to_numpy()
    follows = rows["span"].isin(held["span"]) & (by_targets | (kinds[rows["span"]] == DERIVED))
    following = rows[follows].drop(columns="topic").drop_duplicates("span").merge(held, on="span")
    mentions = held[kinds[held["span"]] == MENTION]
    if not by_targets and (kinds == TAGGED).any():  # A neutral mention makes no topic of its own.
        mentions = mentions[mentions["topic"].isin(rows["topic"].unique())]
    mentions = mentions.assign(label=spans["label"].array[mentions["span"].to_numpy()].astype(object), problem="")
    return pd.concat([rows[~follows], *(part.assign(follows_targets=True) for part in (following, mentions))])
