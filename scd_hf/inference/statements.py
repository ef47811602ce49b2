"""The statement head's decisions, back to statements and signals. Only here does one sentence bear on another."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scd_hf.modeling.statement_head import HEADINGS, NON_ANSWER, SENTENCE_LABELS, TAGS
from scd_hf.records import SIGNAL_LABELS, STATEMENT_LABELS, Record
from scd_hf.text.spans import tag_runs, tags_to_spans, whole_span

STATEMENT_COLUMNS = 1 + len(SENTENCE_LABELS)
POLARITY_OF_HEADING = dict(zip(HEADINGS, STATEMENT_LABELS, strict=True))
OPPOSITE = {"NEG": "POS", "POS": "NEG"}
# A list under a heading ends at a blank line, or at a full sentence that surely says the opposite.
BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
SURELY = 0.95
FULL_SENTENCE_WORDS = 6
_TAGS = np.array(TAGS, dtype=object)

# A row of `decide_statements` for each word, and the words' offsets.
Sentence = tuple[np.ndarray, list[list[int]]]


def read_statements(record: Record, sentences: Sequence[Sentence]) -> dict[str, list[Any]]:
    """What stands in a declared column, or under a heading such as "Cons:", has that polarity, if it is an answer."""
    text, statements, signals = record["text"], [], []
    heading, has_items, previous_end = None, False, 0
    for rows, words in sentences:
        start, end = words[0][0], words[-1][1]
        probability = dict(zip(SENTENCE_LABELS, (0.5 + np.tanh(rows[:, 1:].max(0) / 2) / 2).tolist(), strict=True))
        signals += [
            _span(text, start, end, name, probability[name]) for name in SIGNAL_LABELS if probability[name] > 0.5
        ]

        if heading and has_items:
            is_opposed = len(words) >= FULL_SENTENCE_WORDS and probability[OPPOSITE[heading]] > SURELY
            if is_opposed or BLANK_LINE.search(text, previous_end, start):
                heading = None
        declared = next(
            (one["label"] for one in record.get("sections", ()) if one["start"] <= start < one["end"]), None
        )
        tags, has_items, previous_end = _TAGS[rows[:, 0].astype(int)].tolist(), True, end
        is_answer = probability[NON_ANSWER] <= 0.5
        if (given := declared or heading) and is_answer and set(tags) == {"O"}:
            tags = _whole_sentence(text, words, given)
        for first, stop, label in list(tag_runs(tags)):
            if label in POLARITY_OF_HEADING:
                heading, has_items = (
                    POLARITY_OF_HEADING[label],
                    any(c.isalnum() for c in text[words[stop - 1][1] : end]),
                )
                tags[first:stop] = ["O"] * (stop - first)
            elif (given := declared or heading) and is_answer:
                tags[first:stop] = [f"B-{given}", *[f"I-{given}"] * (stop - first - 1)]
                probability[given] = max(probability[given], 1 - probability[NON_ANSWER])
        if set(tags) != {"O"}:
            statements += tags_to_spans(text, words, tags, [probability.get(tag[2:], 0.0) for tag in tags])
    return {"statements": statements, "signals": signals}


def align_polarities(found: Mapping[str, list[Any]], statements: Sequence[Mapping[str, Any]]) -> None:
    """No target or opinion contradicts the statement in which it starts. Both are in the text's order."""
    for key in ("targets", "implicit"):
        remaining = iter(statements)
        statement = next(remaining, None)
        for span in found.get(key, ()):
            while statement and statement["end"] <= span["start"]:
                statement = next(remaining, None)
            if statement and statement["start"] <= span["start"] and span["label"] == OPPOSITE[statement["label"]]:
                span["label"] = statement["label"]


def _whole_sentence(text: str, words: Sequence[Sequence[int]], label: str) -> list[str]:
    """Tags for one statement, from the first word to the last that is no bullet or punctuation."""
    inside = [number for number, (start, _) in enumerate(words) if text[start : start + 1].isalnum()]
    tags = ["O"] * len(words)
    if inside:
        tags[inside[0] : inside[-1] + 1] = [f"B-{label}", *[f"I-{label}"] * (inside[-1] - inside[0])]
    return tags


def _span(text: str, start: int, end: int, label: str, score: float) -> dict[str, Any]:
    start, end = whole_span(text, start, end)
    return {"start": start, "end": end, "text": text[start:end], "label": label, "score": round(score, 4)}
