"""What the statement head learns from: `statements` with offsets, `polarities` without, and `signals`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from scd_hf.modeling.statement_head import NON_ANSWER, SENTENCE_LABELS, TAGS, given_polarities, split_sentence_labels
from scd_hf.records import SIGNAL_LABELS, STATEMENT_LABELS
from scd_hf.text.spans import spans_to_tags
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.sampler import UNTAGGED

# Signals are rare, and a missed one costs more than a false one.
POSITIVE_WEIGHTS = (1.0, 1.0, 2.0, 2.0, 2.0, 2.0)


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
            tags = list(map(TAGS.index, spans_to_tags(words, [*record["statements"], *record.get("headings", ())])))
        elif len(stated) == 1 and not has_clauses:  # With nothing to teach clauses, a sentence is one.
            tags = [TAGS.index(f"{'I' if number else 'B'}-{stated[0]}") for number in range(len(words))]
        else:
            tags = [UNTAGGED] * len(words)
        values, weights = zip(*(answers.get(label, (False, 0.0)) for label in SENTENCE_LABELS), strict=True)
        rows.append(np.column_stack([tags, np.tile([*values, *weights], (len(words), 1))]).astype(np.float32))
    return torch.from_numpy(np.concatenate(rows))


def statement_loss(logits: torch.Tensor, labels: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    (tag_logits, log_odds), (answers, weights) = split_sentence_labels(logits), labels[:, 1:].chunk(2, dim=1)
    first, tags = lengths.cumsum(0) - lengths, labels[:, 0].long()
    sentences = nn.functional.binary_cross_entropy_with_logits(
        log_odds[first], answers[first], weights[first], reduction="sum", pos_weight=logits.new_tensor(POSITIVE_WEIGHTS)
    )
    given = given_polarities(tag_logits, answers[:, : len(STATEMENT_LABELS)] > 0.5)
    words = nn.functional.nll_loss(given, tags, ignore_index=UNTAGGED, reduction="sum")
    return sentences / len(lengths) + 2 * words / (tags != UNTAGGED).sum().clamp(min=1)


def _answers(record: Mapping[str, Any], start: int, end: int, sentence_count: int) -> dict[str, tuple[bool, float]]:
    """What the record says of one of its sentences: whether each label holds, and with which weight."""

    def here(spans: Sequence[Mapping[str, Any]]) -> set[str]:
        return {span["label"] for span in spans if span["start"] < end and start < span["end"]}

    answers = {}
    for key, labels in (("statements", STATEMENT_LABELS), ("signals", SIGNAL_LABELS), ("non_answers", [NON_ANSWER])):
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
