"""Who is speaking: a record's sentences, cut into passages of one voice.

The head reads each sentence alone. Here a heading such as "Reply from the owner:" reaches the sentences after it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from scd_hf.modeling.statement_head import VOICES
from scd_hf.records import PassedOver, Record
from scd_hf.text.spans import whole_span
from scd_hf.text.unsaid import struck_out, unticked

CUSTOMER, OTHER, OTHER_TURN, CUSTOMER_TURN = VOICES[:4]
TURNS = (OTHER_TURN, CUSTOMER_TURN)
# Each question, and the polarity that it asks for.
QUESTIONS = {"QUESTION": None, "NEG_QUESTION": "NEG", "POS_QUESTION": "POS"}
# What a change of voice within a sentence costs, in log-probability.
SWITCH_COST = 4.0
QUOTED_LINE = re.compile(r"[^\S\n]*(?:>|&gt;)")
LETTERS = re.compile(r"[^\W\d_]+")


@dataclass
class Passage:
    """Neighbouring words of one sentence."""

    rows: np.ndarray  # a row of `decide_statements` for each word
    words: list[list[int]]  # their offsets
    voice: str = CUSTOMER

    @property
    def start(self) -> int:
        return self.words[0][0]

    @property
    def end(self) -> int:
        return self.words[-1][1]


def split_by_voice(record: Record, sentences: Iterable[Passage]) -> list[Passage]:
    """The sentences' passages, in order, each with the voice that it has in this record."""
    passages = [passage for sentence in sentences for passage in _passages_of(sentence)]
    if any(passage.voice in TURNS for passage in passages):
        _agree_on_speakers(record["text"], passages)
        for _, column in groupby(passages, lambda passage: _section_at(record, passage.start)):
            _follow_turns(record["text"], list(column))
    return passages


def passed_over(text: str, passages: Sequence[Passage]) -> list[PassedOver]:
    """All that is not the customer's, and what the markup leaves unsaid. Neighbours with one label are joined."""
    ranges = [(*span, "UNSAID") for span in (*struck_out(text), *unticked(text))]
    for label, group in groupby(passages, _label_of):
        if label:
            run = list(group)
            ranges.append((run[0].start, run[-1].end, label))
    spans: list[PassedOver] = []
    for start, end, label in sorted(ranges):
        if spans and spans[-1]["label"] == label and not text[spans[-1]["end"] : start].strip():
            before = spans.pop()
            start, end = before["start"], max(end, before["end"])
        start, end = whole_span(text, max(start, spans[-1]["end"]) if spans else start, end)
        if start < end:
            spans.append({"start": start, "end": end, "text": text[start:end], "label": label})
    return spans


def drop_passed_over(found: MutableMapping[str, list[Any]]) -> None:
    """Take out the targets and opinions that touch a passage which is not the customer's."""
    if not (others := found.get("passed_over")):
        return
    is_passed = np.zeros(others[-1]["end"], dtype=bool)
    for span in others:
        is_passed[span["start"] : span["end"]] = True

    def kept(spans: list[Any]) -> list[Any]:
        return [span for span in spans if not is_passed[span["start"] : span["end"]].any()]

    for key in found.keys() & {"targets", "implicit"}:
        found[key] = kept(found[key])
    for target in found.get("targets", ()):
        if "opinions" in target:
            target["opinions"] = kept(target["opinions"])


def _passages_of(sentence: Passage) -> Iterator[Passage]:
    logits = sentence.rows[:, : len(VOICES)]
    voices = logits.argmax(1)
    if not voices.any():  # The usual case: all is the customer's.
        yield sentence
        return
    first, before = 0, None
    for number, run in groupby(_steady_voices(logits)):
        stop = first + len(list(run))
        # The heading says more surely who speaks than the words after it do.
        voice = CUSTOMER if (before, VOICES[number]) == (CUSTOMER_TURN, OTHER) else VOICES[number]
        yield Passage(sentence.rows[first:stop], sentence.words[first:stop], voice)
        first, before = stop, voice


def _steady_voices(logits: np.ndarray) -> list[int]:
    """Viterbi's search for the likeliest voice of each word, when each change costs `SWITCH_COST`."""
    costs = SWITCH_COST * (1 - np.eye(len(VOICES)))
    best, origins = logits[0], []
    for word in logits[1:]:
        reached = best[:, None] - costs
        origins.append(reached.argmax(0))
        best = reached.max(0) + word
    path = [int(best.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]


def _agree_on_speakers(text: str, passages: Sequence[Passage]) -> None:
    """A bare name does not tell an agent from a customer, so all the turns under one name are judged together."""
    headings_of = defaultdict(list)
    for passage in passages:
        if passage.voice in TURNS and (name := tuple(LETTERS.findall(text, passage.start, passage.end))):
            headings_of[name].append(passage)
    columns = [VOICES.index(voice) for voice in TURNS]
    for headings in headings_of.values():
        evidence = np.sum([heading.rows[:, columns].mean(0) for heading in headings], axis=0)
        for heading in headings:
            heading.voice = TURNS[evidence.argmax()]


def _follow_turns(text: str, passages: Sequence[Passage]) -> None:
    """Give the passages of one column to whoever has the turn."""
    replies = list(_in_others_turns(text, passages))
    # If the turns left the customer nothing, the heading was that of the customer's own mail: "From: …".
    if len(replies) < sum(passage.voice == CUSTOMER for passage in passages):
        for passage in replies:
            passage.voice = OTHER


def _in_others_turns(text: str, passages: Sequence[Passage]) -> Iterator[Passage]:
    """A turn lasts until the customer's next one. One whose lines start with ">" ends with those lines."""
    is_others, was_quoted = False, False
    for passage in passages:
        is_quoted = bool(QUOTED_LINE.match(text, text.rfind("\n", 0, passage.start) + 1))
        if passage.voice in TURNS and not is_quoted:
            is_others = passage.voice == OTHER_TURN
        elif was_quoted and not is_quoted:
            is_others = False
        was_quoted = is_quoted
        if is_others and passage.voice == CUSTOMER:
            yield passage


def _section_at(record: Record, offset: int) -> int | None:
    return next((one["start"] for one in record.get("sections", ()) if one["start"] <= offset < one["end"]), None)


def _label_of(passage: Passage) -> str | None:
    if passage.voice == CUSTOMER:
        return None
    return "QUESTION" if passage.voice in QUESTIONS else "OTHER"
