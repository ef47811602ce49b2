"""What the statement head learns from: `statements` with offsets, `polarities` without, and `signals`.

The model-labelled data also has `heading_spans`, `non_answer_spans` and `voice_spans`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.modeling.statement_head import NON_ANSWER, SENTENCE_LABELS, TAGS, given_polarities, split_columns
from scd_hf.records import SIGNAL_LABELS, STATEMENT_LABELS
from scd_hf.text.spans import spans_to_tags
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.domains import FIRST_SOURCE
from scd_hf.training.encoded_text import EncodedText, words_of
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import UNTAGGED, Batch, SentenceSet
from scd_hf.training.sentiment import HeadLoss
from scd_hf.training.statement_voices import asked_before, voice_labels, voice_loss

# Of a batch, the sentences whose clauses are marked, however many others there are.
MARKED_FRACTION = 0.7
# A sentence that nobody has searched for signals very likely has none.
UNSEARCHED_WEIGHT = 0.3
# An answer of so few words has its polarity from the question before it, which the head does not see.
SHORT_ANSWER_WORDS = 3
LABEL_COLUMNS = 1 + 2 * len(SENTENCE_LABELS)


@dataclass(frozen=True)
class StatementLoss(HeadLoss):
    head: str = "statements"

    def value(
        self, model: ScdForTokenClassification, batch: Batch, role: Role | None, args: ScdTrainingArguments
    ) -> torch.Tensor:
        logits = model.heads[self.head](words_of(model, batch.inputs).features, batch.lengths)
        return statement_loss(logits, batch.tags, batch.lengths)


def fit_statement_head(run: Run) -> None:
    """On the sources' records that label statements, if there are any."""
    if run.domains.statements:
        learn_statements(run, run.domains.statements, run.args.statement_steps, run.args.learning_rate)


def learn_statements(run: Run, text: EncodedText, steps: int, learning_rate: float) -> None:
    head, labels = run.model.heads["statements"], statement_labels(text)
    for buffer, moment in zip((head.feature_mean, head.feature_deviation), text.moments, strict=True):
        buffer.copy_(moment)
    is_marked = text.sentences_with(labels[:, 0] != UNTAGGED)
    if run.model.config.voices:
        labels = torch.cat([labels, voice_labels(text)], dim=1)
    sets = [
        SentenceSet(text, FIRST_SOURCE, np.flatnonzero(sentences), labels, batch_fraction=fraction)
        for sentences, fraction in ((is_marked, MARKED_FRACTION), (~is_marked, 1 - MARKED_FRACTION))
        if sentences.any()
    ]
    run.fit(Phase("statements", sets, steps, learning_rate, StatementLoss(), role=None))


def statement_labels(text: EncodedText) -> torch.Tensor:
    """For each word: its tag, then its sentence's answer for each of `SENTENCE_LABELS`, and those answers' weights."""
    sentence_counts = Counter(window.record for window in text.windows)
    has_clauses = any("statements" in record for record in text.records)
    rows = []
    for window in text.windows:
        record: Any = text.records[window.record]
        words = window.words.tolist()
        answers = _answers(record, words[0][0], words[-1][1], sentence_counts[window.record])
        stated = [label for label in STATEMENT_LABELS if answers.get(label, (False,))[0]]
        if "statements" in record:
            tags = list(
                map(TAGS.index, spans_to_tags(words, [*record["statements"], *record.get("heading_spans", ())]))
            )
        elif stated and not has_clauses:
            tags = _rough_tags(record, words, stated)
        else:
            tags = [UNTAGGED] * len(words)
        if len(words) <= SHORT_ANSWER_WORDS and (asked := asked_before(record, words[0][0])) in stated:
            answers[str(asked)] = (True, 0.0)
        values, weights = zip(*(answers.get(label, (False, 0.0)) for label in SENTENCE_LABELS), strict=True)
        rows.append(np.column_stack([tags, np.tile([*values, *weights], (len(words), 1))]).astype(np.float32))
    return torch.from_numpy(np.concatenate(rows))


def statement_loss(logits: torch.Tensor, labels: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """`labels` are those of `statement_labels`, and may go on with those of `voice_labels`."""
    voice_logits, tag_logits, log_odds = split_columns(logits)
    answers, weights = labels[:, 1:LABEL_COLUMNS].chunk(2, dim=1)
    first, tags = lengths.cumsum(0) - lengths, labels[:, 0].long()
    sentences = nn.functional.binary_cross_entropy_with_logits(
        log_odds[first], answers[first], weights[first], reduction="sum"
    )
    given = given_polarities(tag_logits, answers[:, : len(STATEMENT_LABELS)] > 0.5)
    words = nn.functional.nll_loss(given, tags, ignore_index=UNTAGGED, reduction="sum")
    loss = sentences / len(lengths) + 2 * words / (tags != UNTAGGED).sum().clamp(min=1)
    if labels.shape[1] > LABEL_COLUMNS:
        return loss + voice_loss(voice_logits, labels[:, LABEL_COLUMNS:], lengths)
    return loss


def _answers(record: Mapping[str, Any], start: int, end: int, sentence_count: int) -> dict[str, tuple[bool, float]]:
    """What the record says of one of its sentences: whether each label holds, and with which weight."""

    def here(spans: Sequence[Mapping[str, Any]]) -> set[str]:
        return {span["label"] for span in spans if span["start"] < end and start < span["end"]}

    answers = dict.fromkeys((*SIGNAL_LABELS, NON_ANSWER), (False, UNSEARCHED_WEIGHT))
    for key, labels in (
        ("statements", STATEMENT_LABELS),
        ("signals", SIGNAL_LABELS),
        ("non_answer_spans", [NON_ANSWER]),
    ):
        if key in record:
            answers |= {label: (label in here(record[key]), 1.0) for label in labels}
    if "polarities" in record and "statements" not in record:
        spans = [*record.get("targets", ()), *record.get("implicit", ())]
        for label in STATEMENT_LABELS:
            if label not in record["polarities"] or label in here(spans):
                answers[label] = (label in record["polarities"], 1.0)
            elif all(span["label"] != label for span in spans):  # It stands somewhere, so perhaps here.
                answers[label] = (True, 1 / sentence_count)
    return answers


def _rough_tags(record: Mapping[str, Any], words: list[list[int]], stated: Sequence[str]) -> list[int]:
    """Where nothing teaches clauses, a sentence is one statement. In a mixed one, a word goes by the nearest span."""
    spans = [span for span in (*record.get("targets", ()), *record.get("implicit", ())) if span["label"] in stated]
    if len(stated) == 1:
        labels = [stated[0]] * len(words)
    elif len({span["label"] for span in spans}) == 2:
        labels = [
            min(spans, key=lambda span: max(span["start"] - end, start - span["end"]))["label"] for start, end in words
        ]
    else:
        return [UNTAGGED] * len(words)
    return [TAGS.index(f"{'I' if label == before else 'B'}-{label}") for before, label in pairwise(["", *labels])]
