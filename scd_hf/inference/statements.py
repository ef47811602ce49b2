"""The statement head's decisions, back to statements and signals. Here a heading or question governs what follows."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from scd_hf.inference.voices import CUSTOMER, OTHER, QUESTIONS, Passage, passed_over, split_by_voice
from scd_hf.modeling.statement_head import (
    HEADINGS,
    NON_ANSWER,
    SENTENCE_LABELS,
    STATEMENT_COLUMNS,
    TAGS,
    VOICE_COLUMNS,
    VOICES,
)
from scd_hf.records import SIGNAL_LABELS, STATEMENT_LABELS, Record
from scd_hf.text.spans import tag_runs, tags_to_spans, whole_span

POLARITY_OF_HEADING = dict(zip(HEADINGS, STATEMENT_LABELS, strict=True))
OPPOSITE = {"NEG": "POS", "POS": "NEG"}
# A list under a heading ends at a blank line, or at a full sentence that surely says the opposite.
BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\\n(?:\\r)?\\n|<br\s*/?>\s*<br|</(?:p|ul|ol)>", re.IGNORECASE)
SURELY = 0.95
FULL_SENTENCE_WORDS = 6
_TAGS = np.array(TAGS, dtype=object)

# A row of `decide_statements` for each word, and the words' offsets.
Sentence = tuple[np.ndarray, list[list[int]]]


def statement_columns(has_voices: bool) -> int:
    """How many of the last columns of a model's decisions are the statement head's."""
    return STATEMENT_COLUMNS + VOICE_COLUMNS * has_voices


def read_statements(record: Record, sentences: Sequence[Sentence]) -> dict[str, list[Any]]:
    """The record's `statements` and `signals` and, from a head with voices, what is `passed_over`."""
    passages = [Passage(rows, words) for rows, words in sentences]
    has_voices = any(passage.rows.shape[1] > STATEMENT_COLUMNS for passage in passages)
    if has_voices:
        passages = split_by_voice(record, passages)
    reader = _StatementReader(record, has_voices)
    for passage in passages:
        reader.read(passage)
    found: dict[str, list[Any]] = {"statements": reader.statements, "signals": reader.signals}
    return found | {"passed_over": passed_over(record["text"], passages)} if has_voices else found


class _StatementReader:
    """Reads a record's passages in order, and remembers the polarity of the last heading or question."""

    def __init__(self, record: Record, has_voices: bool) -> None:
        self.text, self.sections, self.has_voices = record["text"], record.get("sections", ()), has_voices
        self.statements: list[dict[str, Any]] = []
        self.signals: list[dict[str, Any]] = []
        self.heading: str | None = None
        self.has_items = False  # whether anything has been said under the heading
        self.previous_end = 0

    def read(self, passage: Passage) -> None:
        if passage.voice == CUSTOMER:
            self._read_customer(passage)
        elif passage.voice in QUESTIONS:
            self.heading, self.has_items = QUESTIONS[passage.voice], False
        elif passage.voice != OTHER and self.has_items:  # A new turn. An "Answer:" right after the question is none.
            self.heading = None
        self.previous_end = passage.end

    def _read_customer(self, passage: Passage) -> None:
        text, words = self.text, passage.words
        scores = _probabilities(SENTENCE_LABELS, passage.rows[:, -len(SENTENCE_LABELS) :])
        if self._ends_list(passage, scores):
            self.heading = None
        tags = _TAGS[passage.rows[:, -STATEMENT_COLUMNS].astype(int)].tolist()
        for opener, items in _lists(tags):
            self.heading = POLARITY_OF_HEADING.get(opener, self.heading)
            self.has_items = any(text[slice(*words[item])][:1].isalnum() for item in items)
            if not (asked := self._declared(passage) or self.heading):
                continue
            if self.has_voices and not opener:
                is_answer = _probabilities(STATEMENT_LABELS, passage.rows[:, len(VOICES) : VOICE_COLUMNS])[asked]
            else:
                is_answer = 1 - scores[NON_ANSWER]
            if is_answer >= 0.5:
                _govern(tags, [item for item in items if tags[item] != "O"] or _bare(text, words, items), asked)
                scores[asked] = max(scores[asked], is_answer)
        tags = ["O" if tag[2:] in HEADINGS else tag for tag in tags]
        if set(tags) != {"O"}:
            self.statements += tags_to_spans(text, words, tags, [scores.get(tag[2:], 0.0) for tag in tags])
        for name in SIGNAL_LABELS:
            if scores[name] > 0.5:
                self.signals.append(_span(text, passage.start, passage.end, name, scores[name]))

    def _ends_list(self, passage: Passage, scores: Mapping[str, float]) -> bool:
        if not (self.heading and self.has_items):
            return False
        is_opposed = len(passage.words) >= FULL_SENTENCE_WORDS and scores[OPPOSITE[self.heading]] > SURELY
        return is_opposed or bool(BLANK_LINE.search(self.text, self.previous_end, passage.start))

    def _declared(self, passage: Passage) -> str | None:
        """The polarity of the column that the passage came from."""
        return next((one.get("label") for one in self.sections if one["start"] <= passage.start < one["end"]), None)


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


def _probabilities(labels: Sequence[str], log_odds: np.ndarray) -> dict[str, float]:
    """The windows of an overlong sentence may differ, and the highest counts."""
    return dict(zip(labels, (0.5 + np.tanh(log_odds.max(0) / 2) / 2).tolist(), strict=True))


def _lists(tags: Sequence[str]) -> list[tuple[str, range]]:
    """The words before the sentence's first heading, and then each heading with the words that follow it."""
    headings = [(0, 0, ""), *(run for run in tag_runs(tags) if run[2] in HEADINGS), (len(tags), 0, "")]
    return [(label, range(stop, following)) for (_, stop, label), (following, _, _) in pairwise(headings)]


def _bare(text: str, words: Sequence[Sequence[int]], items: range) -> range:
    """From the first word to the last that is no bullet or punctuation. In a list, a bare noun is a statement."""
    inside = [item for item in items if text[slice(*words[item])][:1].isalnum()]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def _govern(tags: list[str], items: Sequence[int], label: str) -> None:
    for item in items:
        tags[item] = f"{'B' if item == items[0] or tags[item][0] == 'B' else 'I'}-{label}"


def _span(text: str, start: int, end: int, label: str, score: float) -> dict[str, Any]:
    start, end = whole_span(text, start, end)
    return {"start": start, "end": end, "text": text[start:end], "label": label, "score": round(score, 4)}
