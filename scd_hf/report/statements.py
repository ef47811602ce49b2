"""Tagged records as tables: their statements and signals, and their targets."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from scd_hf.errors import InputError
from scd_hf.problems.product import follows_this
from scd_hf.records import DEFAULT_LABEL, POLARITIES, STATEMENT_LABELS, Record
from scd_hf.report.clauses import clauses
from scd_hf.report.targets.product import AFFECTION
from scd_hf.text.contacts import MASK, contact_ranges_across_markup, mask_contacts
from scd_hf.text.markup import MARKUP, shown_text
from scd_hf.text.sentences import record_sentences

# The kinds of span. A mention is a target that neither complains nor praises: a neutral one, or one with no polarity.
# What is passed over is not the customer's own, such as a reply or a footer.
# A rejected span is a signal that the reader did not confirm.
STATEMENT, MENTION, SIGNAL, PASSED_OVER, REJECTED = range(5)
MAX_CONTEXT = 200
# Longer ones are a model's slips, and would swell every table.
MAX_SPELLING = 100
REFERRAL = re.compile(r"\b(?:my|this) (?:referral|invite|invitation) (?:code|link)\b|\buse my link\b", re.IGNORECASE)


@dataclass
class Statements:
    # review, start, end, label, kind, score, text, and the rest of its sentence `before` and `after` it
    spans: pd.DataFrame
    # review, span (a row of `spans`, or -1), spelling, label, is_target (and not an opinion), after_this, is_loved
    targets: pd.DataFrame
    adverts: int
    has_polarity: bool
    has_signals: bool

    @property
    def signals(self) -> pd.DataFrame:
        return self.spans[["review", "label"]][self.spans["kind"] == SIGNAL]


def collect_statements(records: Iterable[Record], places: Iterable[int]) -> Statements:
    """`places` number the reviews. A record without `statements` gets them from its targets and `implicit`."""
    spans, targets = _Spans(), _Targets()
    adverts, has_statements, has_signals = 0, False, False
    record: Any
    for record, review in zip(records, places, strict=True):
        if record.get("targets") is None and record.get("statements") is None:
            raise InputError(f"Review {review} has not been tagged; give the output of predict, or drop --tagged")
        has_statements |= record.get("statements") is not None
        has_signals |= record.get("signals") is not None
        if _is_advert(record):
            adverts += 1
            record = record | {"targets": [], "implicit": [], "statements": []}  # Its signals still count.
        text = record["text"]
        named = [target | {"label": target.get("label") or DEFAULT_LABEL} for target in record.get("targets") or ()]
        implicit = [opinion | {"is_opinion": True} for opinion in record.get("implicit") or ()]
        if not (named or implicit or any(record.get(key) for key in ("statements", "signals", "passed_over"))):
            continue
        sentences = record_sentences(record) or [(0, len(text))]
        for span, kind, held in _spans_of(record, named, implicit, sentences):
            row = spans.add(review, span, kind, text, _sentence_of(span, sentences)) if span else -1
            for target in held:
                targets.add(review, row, target, text)
    table = targets.table()
    has_polarity = has_statements or not table["label"].isin(POLARITIES).mean() <= 0.5
    return Statements(spans.table(), table, adverts, has_polarity, has_signals)


def with_statements(statements: Statements, missed: Iterable[tuple[int, Any, str]]) -> Statements:
    """With further spans after the others, each given with its review's number and text."""
    spans = _Spans()
    for review, span, text in missed:
        spans.add(
            review, span, STATEMENT, text, _sentence_of(span, record_sentences({"text": text}) or [(0, len(text))])
        )
    table = pd.concat([statements.spans, spans.table()], ignore_index=True)
    return replace(statements, spans=table.astype({"label": "category"}))


def readable(text: str) -> str:
    """As a page or a codebook may quote it: without markup, and with contacts masked."""
    return shorter_masks(" ".join(mask_contacts(without_markup(text)).split()))


def without_markup(text: str) -> str:
    if not MARKUP.search(text):
        return text
    return shown_text(MARKUP.sub(lambda tag: " " if tag["block"] else tag[0], text))[0]


def shorter_masks(text: str) -> str:
    return re.sub(f"{MASK}{{5,}}", MASK * 4, text) if MASK in text else text


def _is_advert(record: Any) -> bool:
    """Praise that hands out a referral code, and has no complaint, was written for the reward."""
    labels = {span.get("label") for key in ("statements", "targets", "implicit") for span in record.get(key) or ()}
    return "POS" in labels and "NEG" not in labels and bool(REFERRAL.search(record["text"]))


def _spans_of(
    record: Any, targets: list[Any], implicit: list[Any], sentences: list[tuple[int, int]]
) -> Iterator[tuple[Any, int, list[Any]]]:
    """Each span with its kind and the targets that it holds. Those that no span holds come with `None`."""
    judged = [span for span in (*targets, *implicit) if span.get("label") in STATEMENT_LABELS]
    judged.sort(key=lambda span: span["start"])
    if (statements := record.get("statements")) is None:
        for index, alike in groupby(judged, key=lambda span: _sentence_at(span["start"], sentences)):
            yield from (
                (span, STATEMENT, held) for span, held in clauses(record["text"], sentences[index], list(alike))
            )
    else:
        starts = [statement["start"] for statement in statements]
        inside: list[list[Any]] = [[] for _ in range(len(statements) + 1)]
        for target in judged:
            at = bisect_right(starts, target["end"] - 1) - 1
            inside[at if at >= 0 and target["start"] < statements[at]["end"] else -1].append(target)
        yield from ((span, STATEMENT, held) for span, held in zip([*statements, None], inside, strict=True))
    yield from ((target, MENTION, [target]) for target in targets if target["label"] not in STATEMENT_LABELS)
    yield from ((signal, SIGNAL, []) for signal in record.get("signals") or ())
    yield from ((span, PASSED_OVER, []) for span in record.get("passed_over") or ())


def _sentence_at(offset: int, sentences: list[tuple[int, int]]) -> int:
    return max(0, bisect_right(sentences, offset, key=lambda sentence: sentence[0]) - 1)


def _sentence_of(span: Any, sentences: list[tuple[int, int]]) -> tuple[int, int]:
    return sentences[_sentence_at(span["start"], sentences)][0], sentences[_sentence_at(span["end"] - 1, sentences)][1]


class _Spans:
    """A million reviews have millions of spans, so nothing here is a Python object for each."""

    def __init__(self) -> None:
        self._numbers, self._scores = array("i"), array("f")
        self._labels: dict[str, int] = {}
        self._strings = {name: (bytearray(), array("q", [0])) for name in ("before", "text", "after")}

    def add(self, review: int, span: Any, kind: int, text: str, sentence: tuple[int, int]) -> int:
        start, end = span["start"], span["end"]
        self._numbers.extend((review, start, end, self._labels.setdefault(span["label"], len(self._labels)), kind))
        self._scores.append(span.get("score") or 0)
        before, after = (
            text[max(sentence[0], start - MAX_CONTEXT) : start],
            text[end : min(sentence[1], end + MAX_CONTEXT)],
        )
        # A word or a contact that is cut goes whole, or its rest would not be masked.
        if start - sentence[0] > MAX_CONTEXT:
            cut = start - len(re.sub(r"^\S{0,60}\s(?:[\d()+-]+\s)*", "", before))
            cut = max([cut, *(last for first, last in _contacts(text) if first < cut < last)])
            before = "…" + text[cut:start]
        if sentence[1] - end > MAX_CONTEXT:
            cut = end + len(re.sub(r"(?:\s[\d()+-]+)*\s\S{0,60}$", "", after))
            cut = min([cut, *(first for first, last in _contacts(text) if first < cut < last)])
            after = text[end:cut] + "…"
        for (data, offsets), string in zip(self._strings.values(), (before, text[start:end], after), strict=True):
            data += string.encode()
            offsets.append(len(data))
        return len(self._scores) - 1

    def table(self) -> pd.DataFrame:
        table = _frame(self._numbers, ["review", "start", "end", "label", "kind"], label=self._labels)
        table["score"] = np.array(self._scores, np.float32)
        for name, (data, offsets) in self._strings.items():
            strings = pa.LargeStringArray.from_buffers(len(table), pa.py_buffer(offsets), pa.py_buffer(data))
            table[name] = pd.arrays.ArrowStringArray(strings)
        return table


class _Targets:
    def __init__(self) -> None:
        self._numbers = array("i")
        self._spellings: dict[str, int] = {}
        self._labels: dict[str, int] = {}

    def add(self, review: int, span: int, target: Any, text: str) -> None:
        start, end = target["start"], target["end"]
        is_in_contact = any(start < last and first < end for first, last in _contacts(text))
        if is_in_contact or not (spelling := _spelling(text[start:end])):
            return
        codes = (
            self._spellings.setdefault(spelling, len(self._spellings)),
            self._labels.setdefault(target["label"], len(self._labels)),
        )
        is_loved = any(AFFECTION.match(text, opinion["start"]) for opinion in target.get("opinions") or ())
        flags = "is_opinion" not in target, follows_this(text, target["start"]), is_loved
        self._numbers.extend((review, span, *codes, *flags))

    def table(self) -> pd.DataFrame:
        flags = dict.fromkeys(("is_target", "after_this", "is_loved"), bool)
        columns = ["review", "span", "spelling", "label", *flags]
        return _frame(self._numbers, columns, spelling=self._spellings, label=self._labels).astype(flags)


@lru_cache(1)  # A review's spans come one after another.
def _contacts(text: str) -> list[tuple[int, int]]:
    return contact_ranges_across_markup(text)


@lru_cache(100_000)
def _spelling(text: str) -> str:
    words = readable(text)
    return words if len(words) <= MAX_SPELLING else words[:MAX_SPELLING] + "…"


def _frame(numbers: "array[int]", columns: list[str], **coded: dict[str, int]) -> pd.DataFrame:
    table = pd.DataFrame(np.array(numbers, np.int32).reshape(-1, len(columns)), columns=columns)
    for name, values in coded.items():
        table[name] = pd.Categorical.from_codes(table[name], pd.Index(list(values), dtype=object))
    return table
