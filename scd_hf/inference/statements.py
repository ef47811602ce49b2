"""The statement head's decisions, back to statements and signals. Only here does one sentence bear on another."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from scd_hf.modeling.statement_head import HEADINGS, NON_ANSWER, SENTENCE_LABELS, TAGS
from scd_hf.records import SIGNAL_LABELS, STATEMENT_LABELS, Record
from scd_hf.text.spans import tag_runs, tags_to_spans, whole_span

STATEMENT_COLUMNS = 1 + len(SENTENCE_LABELS)
POLARITY_OF_HEADING = dict(zip(HEADINGS, STATEMENT_LABELS, strict=True))
OPPOSITE = {"NEG": "POS", "POS": "NEG"}
# A list under a heading ends at a blank line, or at a full sentence that surely says the opposite.
BLANK_LINE = re.compile(r"\n[^\S\n]*\n|<br\s*/?>\s*<br|</(?:p|ul|ol)>", re.IGNORECASE)
SURELY = 0.95
FULL_SENTENCE_WORDS = 6
_TAGS = np.array(TAGS, dtype=object)

# A row of `decide_statements` for each word, and the words' offsets.
Sentence = tuple[np.ndarray, list[list[int]]]


def read_statements(record: Record, sentences: Sequence[Sentence]) -> dict[str, list[Any]]:
    """What stands in a declared column, or under a heading such as "Cons:", has that polarity, if it is an answer."""
    text, sections, statements, signals = record["text"], record.get("sections", ()), [], []
    heading, has_items, previous_end = None, False, 0
    for rows, words in sentences:
        start, end = words[0][0], words[-1][1]
        scores = dict(zip(SENTENCE_LABELS, (0.5 + np.tanh(rows[:, 1:].max(0) / 2) / 2).tolist(), strict=True))
        signals += [_span(text, start, end, name, scores[name]) for name in SIGNAL_LABELS if scores[name] > 0.5]
        if heading and has_items:
            is_opposed = len(words) >= FULL_SENTENCE_WORDS and scores[OPPOSITE[heading]] > SURELY
            if is_opposed or BLANK_LINE.search(text, previous_end, start):
                heading = None
        previous_end = end

        declared = next((one["label"] for one in sections if one["start"] <= start < one["end"]), None)
        tags = _TAGS[rows[:, 0].astype(int)].tolist()
        for number, (opener, items) in enumerate(_lists(tags)):
            heading = POLARITY_OF_HEADING[opener] if number else heading
            has_items = any(map(str.isalnum, (text[slice(*words[item])][:1] for item in items)))
            if (given := declared or heading) and scores[NON_ANSWER] <= 0.5:
                _govern(tags, [item for item in items if tags[item] != "O"] or _bare(text, words, items), given)
                scores[given] = max(scores[given], 1 - scores[NON_ANSWER])
        tags = ["O" if tag[2:] in HEADINGS else tag for tag in tags]
        if set(tags) != {"O"}:
            statements += tags_to_spans(text, words, tags, [scores.get(tag[2:], 0.0) for tag in tags])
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
