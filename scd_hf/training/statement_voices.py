"""What a statement head with voices also learns: whose each word is, and which sentences answer a question.

It learns that from `voice_spans`, each with one of `VOICES`. All the other words are the customer's.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from scd_hf.inference.voices import QUESTIONS
from scd_hf.modeling.statement_head import VOICES
from scd_hf.records import STATEMENT_LABELS
from scd_hf.text.spans import spans_to_tags
from scd_hf.training.encoded_text import EncodedText

# A sentence that judges nothing when read alone is most likely a complaint in a column of complaints.
NEUTRAL_WEIGHT = 0.2
# One that says the opposite does not follow the question, though it might in a context that we do not see.
OPPOSITE_WEIGHT = 0.5


def voice_labels(text: EncodedText) -> torch.Tensor:
    """For each word: its voice, whether its sentence follows a question of each polarity, and those weights."""
    rows = []
    for window in text.windows:
        record: Any = text.records[window.record]
        words = window.words.tolist()
        voices = [VOICES.index(tag[2:] or "CUSTOMER") for tag in spans_to_tags(words, record.get("voice_spans", ()))]
        answers = [_follows(record, words[0][0], words[-1][1], label) for label in STATEMENT_LABELS]
        values, weights = zip(*answers, strict=True)
        weights = tuple(weight * (0 in voices) for weight in weights)
        rows.append(np.column_stack([voices, np.tile([*values, *weights], (len(words), 1))]).astype(np.float32))
    return torch.from_numpy(np.concatenate(rows))


def own_voice_labels(logits: torch.Tensor) -> torch.Tensor:
    """The labels that keep a head's voices as they are, in the layout of `voice_labels`."""
    voices, answers = logits[:, : len(VOICES)], logits[:, len(VOICES) :]
    return torch.cat([voices.argmax(1, keepdim=True), answers.sigmoid(), torch.ones_like(answers)], dim=1)


def voice_loss(logits: torch.Tensor, labels: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """Each sentence counts the same, since a heading or a badge has few words."""
    first = lengths.cumsum(0) - lengths
    answers, weights = labels[first, 1:].chunk(2, dim=1)
    of_words = nn.functional.cross_entropy(logits[:, : len(VOICES)], labels[:, 0].long(), reduction="none")
    of_answers = nn.functional.binary_cross_entropy_with_logits(
        logits[first, len(VOICES) :], answers, weights, reduction="sum"
    )
    return (2 * (of_words / lengths.repeat_interleave(lengths)).sum() + of_answers / 2) / len(lengths)


def asked_before(record: Mapping[str, Any], offset: int) -> str | None:
    """The polarity that the last question before this offset asks for."""
    questions = [span for span in record.get("voice_spans", ()) if span["label"] in QUESTIONS and span["end"] <= offset]
    return QUESTIONS[questions[-1]["label"]] if questions else None


def _follows(record: Mapping[str, Any], start: int, end: int, polarity: str) -> tuple[bool, float]:
    """Whether the sentence would have just this polarity after a question that asks for it, and how sure that is."""

    def here(spans: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        return [span for span in spans if span["start"] < end and start < span["end"]]

    if "statements" not in record:
        return False, 0.0
    statements = here(record["statements"])
    if answers := [one for one in statements if asked_before(record, one["start"]) == polarity]:
        return all(one["label"] == polarity for one in answers), 1.0
    if here(record.get("non_answer_spans", ())) or (not statements and asked_before(record, start) == polarity):
        return False, 1.0
    if not statements:
        return True, NEUTRAL_WEIGHT
    if all(one["label"] == polarity for one in statements):
        return True, 1.0
    # "The parking" would answer the opposite question as well.
    is_prompted = record.get("heading_spans") or any(asked_before(record, one["start"]) for one in statements)
    return False, 0.0 if is_prompted else OPPOSITE_WEIGHT
