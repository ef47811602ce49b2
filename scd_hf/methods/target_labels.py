"""A trained model learns from a few labelled sentences of the target domain, in so few steps that it forgets little."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from scd_hf.methods.base import Method
from scd_hf.modeling.statement_head import NON_ANSWER, SENTENCE_LABELS, STATEMENT_COLUMNS, TAGS
from scd_hf.records import STATEMENT_LABELS, Statement, Target
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import SentenceSet
from scd_hf.training.sentiment import HeadLoss, polarity_set
from scd_hf.training.statements import StatementLoss, statement_labels

# Times the square root of the number of sentences.
STEPS = 6
LEARNING_RATE = 2e-3
# A handful of labels can mislead, so they move the weights less. With this many, the rate is halved.
HALF_TRUSTED = 40
# Polarity carries over to a new domain far better than the choice of targets, so its heads change less.
POLARITY_SCALE = 1 / 3


class TargetLabels(Method):
    """`source-only` for a trained model: these labels are all that it learns from."""

    name = "source-only"
    needs_target = False

    def train(self, run: Run) -> None:
        adopt_teacher(run)
        learn_target_labels(run)
        run.copy("teacher", "student")

    def planned_steps(self, run: Run) -> int:
        return label_steps(run)


def adopt_teacher(run: Run) -> None:
    """The model that was given teaches as it is, with its own threshold."""
    run.copy("student", "teacher")
    run.count_targets("teacher")
    run.log("teacher", "teacher", steps=0, loss=0.0)


def learn_target_labels(run: Run) -> None:
    """The opinion head stays as it is."""
    if (labelled := run.domains.target_labelled) is None:
        return
    count = len(labelled.sentences)
    tagger_steps, head_steps = _steps(count)
    rate = LEARNING_RATE * count / (count + HALF_TRUSTED)
    if run.model.config.polarity_head and len((with_polarity := polarity_set(labelled)).sentences):
        run.fit(Phase("polarity", [with_polarity], head_steps, POLARITY_SCALE * rate, HeadLoss("polarity"), role=None))
    if run.model.config.statement_head and (corrected := _corrected_statements(run, labelled)):
        run.fit(Phase("statements", [corrected], head_steps, POLARITY_SCALE * rate, StatementLoss(), role=None))
    run.fit(Phase("labels", [labelled], tagger_steps, rate, role="teacher", keeps_threshold=True))


def label_steps(run: Run) -> int:
    """The most steps that `learn_target_labels` takes."""
    if (labelled := run.domains.target_labelled) is None:
        return 0
    tagger_steps, head_steps = _steps(len(labelled.sentences))
    return tagger_steps + head_steps * (run.model.config.polarity_head + run.model.config.statement_head)


def _steps(sentence_count: int) -> tuple[int, int]:
    """Of the tagger, and of each head that gives polarity."""
    steps = STEPS * math.sqrt(sentence_count)
    return math.ceil(steps), math.ceil(POLARITY_SCALE * steps)


def _corrected_statements(run: Run, labelled: SentenceSet) -> SentenceSet | None:
    """A target takes its statement's polarity, so a statement whose labelled targets all contradict it must turn.

    The head's other answers are taught as they are, so that it keeps them. `None` if there is nothing to correct.
    """
    text, found = copy(labelled.text), run.annotate(labelled.text)
    corrected: list[Any] = [
        {**own, "statements": [_turned(one, given["targets"]) for one in own["statements"]]}
        | {name: given[name] for name in ("statements", "signals") if name in given}
        for own, given in zip(found, text.records, strict=True)
    ]
    if corrected == found:
        return None
    text.records = corrected
    # A record shows neither headings nor non-answers, so a sentence in which the head sees one would teach it wrong.
    decided = run.decisions(labelled.text, "student")[:, -STATEMENT_COLUMNS:]
    is_hidden = (decided[:, 0] >= TAGS.index("B-CONS")) | (decided[:, 1 + SENTENCE_LABELS.index(NON_ANSWER)] > 0)
    is_passed_over = np.array([bool(spans) for spans in text.column("passed_over")])
    sentences = np.flatnonzero(~text.sentences_with(is_hidden) & ~is_passed_over)
    return replace(labelled, text=text, sentences=sentences, tags=statement_labels(text)) if len(sentences) else None


def _turned(statement: Statement, targets: Sequence[Target]) -> Statement:
    inside = (one for one in targets if one["start"] < statement["end"] and statement["start"] < one["end"])
    labels = {target["label"] for target in inside}.intersection(STATEMENT_LABELS)
    return {**statement, "label": labels.pop()} if len(labels) == 1 else statement
