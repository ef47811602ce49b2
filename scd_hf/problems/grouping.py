"""Sort statements into groups, and tell the problems among those from bare verdicts and vague talk."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from scd_hf.problems.classifier import MIN_SIMILARITY_TO_PROBLEM
from scd_hf.problems.clustering import centres, cluster, cohesion, density, join
from scd_hf.problems.codebook import OTHER, VERDICT
from scd_hf.problems.encoder import SentenceEncoder, unit

# Fragments and background would blur every group, so only the clearest statements shape them.
CLEAR_FRACTION = 0.55
MIN_CLEAR = 200
# Some groups are no problem, and some are the same.
GROUPS_PER_PROBLEM = 1.4
# Two groups are one problem if their centres are this alike, as they are or without what all statements share.
SAME_PROBLEM = 0.85
SAME_PROBLEM_CENTRED = 0.5
# A group's *substance* is its mean log-odds against a bare verdict, as a fraction of a usual statement's. A verdict
# that names the product, such as "worst lounge ever", passes the test for single statements, but has little.
MIN_SUBSTANCE = 0.45
MIN_SUBSTANCE_IF_VAGUE = 0.65
# A group is vague if its substance times its cohesion, without what all statements share, is less than this.
MIN_SHARPNESS = 0.21
# From this substance on, a loose group is still a problem: each wish for a feature is different.
NEVER_VAGUE = 0.8
# It is background, such as the illness behind a claim, if the tagger's scores are below this fraction of the usual.
MIN_SCORE_FRACTION = 0.9


class Group(NamedTuple):
    members: pd.DataFrame
    vectors: np.ndarray
    fraction: float  # of the statements that were grouped
    reserved: str  # `(verdict)` or `(other)` if it is no problem, and else ""

    @classmethod
    def of(cls, parts: "list[Group]") -> "Group":
        members, vectors, fractions, reserved = zip(*parts, strict=True)
        return cls(pd.concat(members), np.concatenate(vectors), sum(fractions), reserved[0])


class Grouper:
    """For one file's complaints, or its praise, of which `sample` is a part."""

    def __init__(self, sample: pd.DataFrame, encoder: SentenceEncoder) -> None:
        self._encoder, self._usual_score = encoder, tagger_scores(sample).mean()
        vectors, odds = encoder(sample["text"]), encoder.verdict_odds(sample["text"])
        # Without an adapter, the log-odds are too rough to drop a group that may be a problem.
        self._can_judge = encoder.is_adapted and (odds < 0).any()
        if self._can_judge:
            self._shared, self._usual_odds = vectors[odds < 0].mean(0), np.median(odds[odds < 0])

    def __call__(self, rows: pd.DataFrame, most: int) -> list[Group]:
        """With at `most` so many problems among them; the largest first."""
        texts, scores = rows["text"].to_numpy(object), tagger_scores(rows)
        vectors, odds = self._encoder(texts), self._encoder.verdict_odds(texts)
        centred = unit(vectors - vectors.mean(0))
        clear = _clearest(centred, odds, scores)
        cores = [clear[at] for at in cluster(centred[clear], math.ceil(GROUPS_PER_PROBLEM * most))]
        similarities = vectors @ centres(vectors, cores).T
        is_near = similarities.max(1) > MIN_SIMILARITY_TO_PROBLEM * self._encoder.scale
        nearest = np.where(is_near, similarities.argmax(1), -1)  # As counting will do.
        counted = [np.union1d(core, np.flatnonzero(nearest == number)) for number, core in enumerate(cores)]

        kinds: dict[str, list[np.ndarray]] = {"": [], VERDICT: [], OTHER: []}
        for core, at in zip(cores, counted, strict=True):
            kind = self._reserved(vectors[at], odds[at], scores[at]) if self._can_judge else ""
            kinds[kind].append(at if kind else core)
        as_they_are, without_shared = (centres(one, kinds[""]) for one in (vectors, centred))
        distances = np.minimum(
            (1 - as_they_are @ as_they_are.T) * self._encoder.scale / (1 - SAME_PROBLEM),
            (1 - without_shared @ without_shared.T) / (1 - SAME_PROBLEM_CENTRED),
        )
        kinds[""] = [np.concatenate([kinds[""][at] for at in own]) for own in join(distances, most)]
        groups = [
            Group(rows.iloc[at], vectors[at], len(at) / len(rows if kind else clear), kind)
            for kind, own in kinds.items()
            for at in own
        ]
        return sorted(groups, key=lambda group: -group.fraction)

    def is_verdict(self, name: str) -> bool:
        return bool(self._can_judge and self._encoder.verdict_odds([name])[0] / self._usual_odds < MIN_SUBSTANCE)

    def _reserved(self, vectors: np.ndarray, odds: np.ndarray, scores: np.ndarray) -> str:
        substance = odds.mean() / self._usual_odds
        is_vague = substance < NEVER_VAGUE and cohesion(unit(vectors - self._shared)) * substance < MIN_SHARPNESS
        if substance < (MIN_SUBSTANCE_IF_VAGUE if is_vague else MIN_SUBSTANCE):
            return VERDICT
        return OTHER if is_vague or scores.mean() < MIN_SCORE_FRACTION * self._usual_score else ""


def tagger_scores(statements: pd.DataFrame) -> np.ndarray:
    """A statement without one counts as sure."""
    scores = statements["score"].to_numpy(float) if "score" in statements else np.ones(len(statements))
    return np.where(scores > 0, scores, 1)


def _clearest(centred: np.ndarray, odds: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Those that others repeat, that are far from a verdict, and of which the tagger is sure."""
    if len(centred) <= MIN_CLEAR:
        return np.arange(len(centred))
    clearness = rankdata(density(centred)) + rankdata(-odds) + rankdata(scores)
    return np.sort(np.argsort(-clearness, kind="stable")[: max(MIN_CLEAR, int(CLEAR_FRACTION * len(centred)))])
