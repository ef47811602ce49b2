"""Find a codebook in the statements, and give each of them its topic and problem."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT, Category, Codebook, SentenceEncoder, apply_codebook, find_codebook
from scd_hf.problems.codebook import fold, text_key
from scd_hf.report.counting import commonest
from scd_hf.report.statements import DERIVED, MENTION, TAGGED, Statements, readable
from scd_hf.report.targets.topics import IGNORED

if TYPE_CHECKING:
    from scd_hf.report.checks.answers import Answers

# The codebook is found in this many statements, and applied to this many at a time.
MAX_STATEMENTS = 50_000
NO_PROBLEM = ("", OTHER)


@dataclass
class Placed:
    codebook: Codebook
    # A row for each statement or mention and each of its topics: span, review, label, topic, problem, follows_targets
    rows: pd.DataFrame
    topics_lead: bool  # They are the user's own, or surer than problems that were found by spelling.


class Placer:
    """It finds the codebook, which no answer changes, and places the statements in it.

    `targets` have their topics. A statement takes those in place of its problem's topic if it was derived from them,
    or if the user named them (`by_targets`), but never under the user's `categories`, nor against an answer.
    """

    def __init__(
        self,
        statements: Statements,
        targets: pd.DataFrame,
        encoder: SentenceEncoder,
        *,
        categories: Codebook | None = None,
        names: Iterable[str] = (),
        by_targets: bool = False,
    ) -> None:
        self.statements, self._encoder = statements, encoder
        self._has_categories, self._by_targets = categories is not None, by_targets
        spans = statements.spans
        held = targets.loc[targets["span"] >= 0, ["span", "topic"]].drop_duplicates()
        ignored = np.setdiff1d(held["span"], held["span"][held["topic"] != IGNORED])
        self._held = held[held["topic"] != IGNORED]
        self.chosen = spans.index[spans["kind"].isin([TAGGED, DERIVED])].difference(ignored).to_numpy()
        self._sample = _frame(
            spans, self._held, np.sort(np.random.default_rng(0).permutation(self.chosen.copy())[:MAX_STATEMENTS])
        )
        self.codebook = categories or Codebook((Category(PRODUCT),))
        if len(self.chosen):
            self.codebook = find_codebook(self._sample, encoder, categories, names)

    def place(self, answers: "Answers | None" = None) -> Placed:
        if answers is None:
            rows = self._rows(self.statements.spans, self.chosen, None, {})
        else:
            chosen = np.union1d(self.chosen, np.array(list(answers.about), int))
            rows = self._rows(answers.statements.spans, chosen, answers.table, answers.about)
        is_by_targets = rows["follows_targets"][rows["label"] == "NEG"].any()
        return Placed(self.codebook, rows, self.codebook.is_closed or (is_by_targets and not self._encoder.by_meaning))

    def place_some(self, chosen: np.ndarray, answers: "Answers", corrections: pd.DataFrame) -> pd.DataFrame:
        """The rows of the `chosen` spans, as if the `corrections` were all the answers."""
        return self._rows(self.statements.spans, chosen, corrections, answers.about)

    def _rows(
        self, spans: pd.DataFrame, chosen: np.ndarray, corrections: pd.DataFrame | None, about: dict[int, str]
    ) -> pd.DataFrame:
        parts = [pd.DataFrame({"span": pd.Series(dtype=int), "label": "", "topic": "", "problem": ""}, dtype=object)]
        answered: list[int] = []
        for at in range(0, len(chosen), MAX_STATEMENTS):
            part = pd.Index(chosen[at : at + MAX_STATEMENTS])
            frame = self._sample.loc[part.intersection(self._sample.index)]
            if len(frame) < len(part):
                frame = pd.concat([frame, _frame(spans, self._held, part.difference(frame.index).to_numpy())])
            if corrections is not None:
                frame["sentence"] = [about.get(span, "") for span in frame.index]
                answered += [] if self._has_categories else _answered(frame, corrections)
            placed = apply_codebook(self.codebook, frame, self._encoder, corrections)
            parts.append(placed[["label", "topic", "problem"]].astype(object).reset_index(names="span"))
        rows = pd.concat(parts, ignore_index=True).astype({"span": int}).assign(follows_targets=False)
        if not self._has_categories:
            held = self._held[~self._held["span"].isin(answered)].astype({"topic": object})
            rows = _with_topics_of_targets(rows, held, spans, self._by_targets)
            rows = rows if self._encoder.by_meaning else _within_one_topic(rows)
        rows = rows.astype(dict.fromkeys(("label", "topic", "problem"), "category"))
        rows["review"] = spans["review"].to_numpy()[rows["span"]]
        return rows.sort_values("span", kind="stable", ignore_index=True)


def _answered(frame: pd.DataFrame, corrections: pd.DataFrame) -> list[int]:
    """The statements whose topic an answer names."""
    keys = set(map(text_key, corrections["text"][corrections["topic"] + corrections["problem"] != ""]))
    texts = zip(frame.index, frame["text"], frame["sentence"], strict=True)
    return [span for span, *own in texts if keys.intersection(map(text_key, own))]


def _frame(spans: pd.DataFrame, held: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """The `chosen` spans, as `scd_hf.problems` reads statements."""
    rows = spans.iloc[chosen]
    held = held[held["span"].isin(chosen) & (held["topic"] != PRODUCT)]
    topics: dict[int, list[str]] = {span: [] for span in chosen.tolist()}
    for span, topic in zip(held["span"].tolist(), held["topic"].tolist(), strict=True):
        topics[span].append(topic)
    texts = pd.Series([readable(text) for text in rows["text"].tolist()], rows.index, object)
    frame = rows[["review", "start", "end", "label", "score"]].astype({"label": object})
    return frame.assign(text=texts, targets=pd.Series(topics, dtype=object))


def _within_one_topic(rows: pd.DataFrame) -> pd.DataFrame:
    """By spelling, "the soup was so awful" is like "the wifi was so awful". So a problem keeps to one topic."""
    named = rows[rows["follows_targets"] & ~rows["problem"].isin(NO_PROBLEM)]
    topic_of = {
        problem: max(topics, key=lambda topic: fold(topic) in fold(problem))
        for problem, topics in commonest(named, "problem", "topic").items()
    }
    own = rows["problem"].map(topic_of).astype(object)
    is_astray = rows["follows_targets"] & own.notna() & (own != rows["topic"])
    return rows.assign(problem=rows["problem"].mask(is_astray.to_numpy(), OTHER))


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
    return pd.concat(
        [rows[~follows], *(part.assign(follows_targets=True) for part in (following, mentions))], ignore_index=True
    )
