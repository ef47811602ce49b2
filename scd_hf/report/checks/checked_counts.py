"""What the random sample among the answers says: the true counts, and the model's precision and recall."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT
from scd_hf.problems.codebook import fold
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.answers import Answers
from scd_hf.report.checks.estimator import (
    ESTIMATES,
    RANKS,
    Checked,
    draw_counts,
    effective_counts,
    estimate_table,
    strata_of,
)
from scd_hf.report.placing import Placement
from scd_hf.report.statistics import share_interval

FOLDS = 5
MIN_SAMPLE = 30
MAX_FINDINGS = 60


class Share(NamedTuple):
    value: float
    low: float
    high: float


class CheckedCounts:
    """A *level* is "problem" or "topic". For `accuracy` it may be "label", to ask only whether a sentence complains.

    `fault` says why the answers correct no count, and is otherwise empty.
    """

    def __init__(self, answers: Answers, placer: Placement, placed: Placement) -> None:
        self.answers, self._placer, self._codebook = answers, placer, placed.codebook
        self._rows = self._by_sentence(placed.rows)
        self._reviews = np.unique(answers.sentences.review, return_inverse=True)[1]
        spans = placer.statements.spans.loc[placer.chosen, ["review", "start"]]
        self._read = answers.sentences.at(*spans.to_numpy().T)  # the sentence of each statement that the model found
        table = answers.table
        self.answered = np.unique(table["sentence"][table["sentence"] >= 0])
        drawn = table[table["probability"] != ""]
        self._sample, self.fault = self._usable(drawn)
        self.has_sample, self.sample_size = not drawn.empty, self._sample["sentence"].nunique()
        first = self._sample.drop_duplicates("sentence")
        weights = 1 / first["probability"].astype(float)
        # Ours are chances at one draw, and a user's those of being in the sample.
        weights /= weights.groupby(first["input"]).transform("mean")
        self._weights = weights.set_axis(first["sentence"]).reindex(self.answered, fill_value=0).to_numpy()

    @cached_property
    def levels(self) -> list[str]:
        """Those that the sample's answers name. What the model filled in for an empty cell is no check on it."""
        if self.fault:
            return []
        said = self._sample[self._sample["label"] != ""]
        has_problem = said["problem"] != ""
        has_topics = ((said["topic"] != "") | has_problem).sum() >= 0.9 * len(said)
        has_problems = has_topics and 2 * has_problem.sum() > (said["topic"] != PRODUCT).sum()
        return [*["topic"] * bool(has_topics), *["problem"] * bool(has_problems)]

    def estimates(self, level: str, label: str, more_answers: int = 0) -> pd.DataFrame:
        """In reviews, as `estimate_table` gives them."""
        names = self._names(level, label)
        if names.empty:
            return pd.DataFrame(columns=[*ESTIMATES, *RANKS], dtype=int)
        placed, held_out = (self._flags(rows, level, label, names) for rows in (self._rows, self._held_out))
        strata, held_out_strata = (
            strata_of(self._reviews, flags, self._flags(rows, "label", label, pd.Index([label]))[0])
            for flags, rows in ((placed, self._rows), (held_out, self._held_out))
        )
        checked = Checked(self.answered, self._weights, placed[:, self.answered], held_out_strata[:, self.answered])
        draws = draw_counts(self._reviews, strata, checked, 1 + more_answers / self.sample_size)
        return estimate_table(draws, names)

    def accuracy(self, level: str, label: str) -> tuple[Share, Share] | None:
        """Precision and recall, in sentences, of a model that has learnt from the other answers."""
        names = self._names(level, label)
        true, found = (
            self._flags(rows, level, label, names)[:, self.answered] for rows in (self._rows, self._held_out)
        )
        shares = []
        for among in (found, true):
            hits, trials = effective_counts((among * self._weights).ravel(), (true & found).ravel())
            if not trials:
                return None
            shares.append(Share(*map(float, (hits / trials, *share_interval(hits, trials)))))
        return shares[0], shares[1]

    def _usable(self, drawn: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        typed = drawn[drawn["input"] == ""]
        is_typed_here = len(typed) and (typed["sentence"] >= 0).mean() >= 0.9 and self._spans_all(typed["sentence"])
        sample = drawn[drawn["input"].isin([self.answers.input_id, *[""] * bool(is_typed_here)])]
        sample = sample[sample["sentence"] >= 0]
        size = sample["sentence"].nunique()
        if drawn.empty:
            return sample, "none of them was drawn at random"
        if not size:
            return sample, "their random sample was drawn from other reviews"
        if size < MIN_SAMPLE:
            return sample, f"it takes {MIN_SAMPLE} sentences drawn at random, and they have {size}"
        read = np.unique(self._read)
        if sample["sentence"].isin(read).all() and (len(read) / len(self._reviews)) ** size < 1e-3:
            return sample, "their random sample has no sentence that the model passed over"
        return sample, ""

    def _spans_all(self, sentences: pd.Series) -> bool:
        """A sample of last month's export lies in one part of an export that has grown since."""
        found = sentences[sentences >= 0].unique()
        return len(found) * ((np.ptp(found) + 1) / len(self.answers.sentences)) ** (len(found) - 1) > 1e-3

    @cached_property
    def _held_out(self) -> pd.DataFrame:
        """The sample's reviews, each as it is placed without the answers on it or on the rest of its fold."""
        table = self.answers.table
        own = pd.to_numeric(table["review"], errors="coerce")
        sampled = np.unique(self.answers.sentences.review[self._sample["sentence"]])
        is_answered, parts = np.isin(self._read, self.answered), []
        for fold_reviews in (sampled[at::FOLDS] for at in range(FOLDS)):
            is_needed = np.isin(self.answers.sentences.review[self._read], fold_reviews) | is_answered
            rows = self._placer.place_some(self._placer.chosen[is_needed], self.answers, table[~own.isin(fold_reviews)])
            parts.append(self._by_sentence(rows[rows["review"].isin(fold_reviews)]))
        return pd.concat(parts)

    def _by_sentence(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[rows["label"].isin(STATEMENT_LABELS)]
        starts = self.answers.statements.spans["start"].to_numpy()[rows["span"]]
        rows = rows[["review", "label", "topic", "problem"]]
        return rows.assign(sentence=self.answers.sentences.at(rows["review"].to_numpy(), starts))

    def _names(self, level: str, label: str) -> pd.Index:
        if level == "label":
            return pd.Index([label])
        rows = self._rows[self._rows["label"] == label].drop_duplicates(["review", level])
        names = [*rows[level].astype(object).value_counts().index]
        names += sorted(self._codebook.described_topics - {*names}) if level == "topic" else []
        left_out = {"", OTHER, PRODUCT, *self._renamed[level]}
        return pd.Index([name for name in names if name not in left_out][:MAX_FINDINGS], dtype=object)

    @cached_property
    def _renamed(self) -> dict[str, set[str]]:
        """Names that no answer has, though the answers give their statements a name that the codebook lacks.

        They were probably renamed since the checking, which then says nothing about their counts.
        """
        table, chosen = self.answers.table, self._placer.chosen[np.isin(self._read, self.answered)]
        untaught = self._by_sentence(self._placer.place_some(chosen, self.answers, table[:0]))
        pairs = untaught.merge(table, on=["sentence", "label"], suffixes=("", "_given"))
        known = {*map(fold, ["", OTHER, PRODUCT, *self._codebook.topics])}
        known |= {fold(one.name) for one in self._codebook.categories}
        renamed = {}
        for level in ("topic", "problem"):
            given = set(map(fold, table[level]))
            names = pairs[[level, f"{level}_given"]].to_numpy()
            renamed[level] = {own for own, other in names if fold(own) not in given and fold(other) not in known}
        return renamed

    def _flags(self, rows: pd.DataFrame, level: str, label: str, names: pd.Index) -> np.ndarray:
        """Findings by sentences."""
        found = np.where(rows["label"] == label, names.get_indexer(rows[level].astype(object)), -1)
        flags = np.zeros((len(names), len(self._reviews)), bool)
        flags[found[found >= 0], rows["sentence"].to_numpy()[found >= 0]] = True
        return flags
