"""A survey's question as a column's name: the model reads it, and the column's answers get the polarity it asks for."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from scd_hf.inference.backends.base import Backend
from scd_hf.records import Record

logger = logging.getLogger(__name__)

# A mistake here turns a whole column, so the model must be this sure of what the question asks for.
SURELY = 0.8


def with_questions_read(records: Sequence[Record], backend: Backend) -> list[Record]:
    """A section with a `question` gets a `label` in its place, or is dropped if that asks for no polarity."""
    questions = {one["question"] for record in records for one in record.get("sections", ()) if "label" not in one}
    if not questions:
        return list(records)
    labels = {question: _asked_for(question, backend) for question in questions}

    def read(record: Any) -> Record:
        sections = [
            {"start": one["start"], "end": one["end"], "label": label}
            for one in record.get("sections", ())
            if (label := one.get("label") or labels[one["question"]])
        ]
        return record | {"sections": sections} if "sections" in record else record

    return list(map(read, records))


def _asked_for(question: str, backend: Backend) -> str | None:
    from scd_hf.inference.statements import statement_columns
    from scd_hf.inference.voices import QUESTIONS
    from scd_hf.modeling.statement_head import VOICES

    windows = backend.cut_windows([{"text": question, "is_sentence": True}])
    if not (backend.config.voices and windows):
        return None
    voices = backend.word_decisions(windows).float().numpy()[:, -statement_columns(has_voices=True) :]
    odds = np.exp(voices[:, [VOICES.index(name) for name in QUESTIONS]].mean(0, dtype=np.float64))
    label = list(QUESTIONS.values())[odds.argmax()] if odds.max() > SURELY * odds.sum() else None
    if label:
        _announce(question, label)
    return label


@lru_cache(maxsize=256)
def _announce(question: str, label: str) -> None:
    """Once, however many chunks the column has."""
    logger.info("%r is read as asking for %s", question, "complaints" if label == "NEG" else "praise")
