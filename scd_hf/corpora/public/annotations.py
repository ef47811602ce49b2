"""What the public corpora say about a text, gathered into a record with one target for each distinct span."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.corpora.rows.labels import POLARITY_WORDS
from scd_hf.errors import InputError
from scd_hf.records import STATEMENT_LABELS, Category, Opinion, Record, Target
from scd_hf.text.spans import whole_span

Range = tuple[int, int]


class Annotation(NamedTuple):
    """One judgement. The ranges count characters, and are None for what the text leaves unsaid."""

    target: Range | None
    polarity: str
    opinion: Range | None = None
    category: str | None = None


def annotated_record(
    text: str,
    annotations: Iterable[Annotation],
    notes: ReadingNotes,
    *,
    has_opinions: bool = False,
    has_implicit: bool = False,
    has_all_polarities: bool = False,
    is_sentence: bool = True,
) -> Record:
    """The `has_` flags say what the corpus labels, since an empty list claims that there is nothing to find."""
    by_target: dict[Range, list[Annotation]] = {}
    implicit = []
    annotations = list(annotations)
    for given in annotations:
        annotation = given._replace(target=_whole(text, given.target), opinion=_whole(text, given.opinion))
        if annotation.target:
            notes.left_out["repeating a span"] += annotation.target in by_target and not has_opinions
            by_target.setdefault(annotation.target, []).append(annotation)
        elif annotation.opinion:
            implicit.append(annotation)

    record: Record = {"text": text, "targets": []}
    for (start, end), group in sorted(by_target.items()):
        label = notes.label(annotation.polarity for annotation in group)
        target: Target = {"start": start, "end": end, "text": text[start:end], "label": label}
        if has_opinions:
            target["opinions"] = _opinions(text, group, notes)
        if categories := list(dict.fromkeys(annotation.category for annotation in group if annotation.category)):
            target["categories"] = categories
        record["targets"].append(target)
    if has_implicit or implicit:
        record["implicit"] = _opinions(text, implicit, notes)
    if notes.file.polarity and (has_all_polarities or has_implicit):
        record["polarities"] = _polarities(annotations)
        if any(annotation.category for annotation in annotations):
            record["categories"] = _categories(annotations, notes)
    if is_sentence:
        record["is_sentence"] = True
    return record


def word_ranges(text: str) -> list[Range]:
    return [word.span() for word in re.finditer(r"\S+", text)]


def range_of_words(words: Sequence[Range], first: int, stop: int, place: str) -> Range | None:
    """The characters of `words[first:stop]`. The corpora write -1 for what is implicit."""
    if first == -1:
        return None
    if not 0 <= first < stop <= len(words):
        raise InputError(f"{place}: a span is empty or outside the text of {len(words)} words; count words from 0")
    return words[first][0], words[stop - 1][1]


def _polarities(annotations: Iterable[Annotation]) -> list[str]:
    stated = {POLARITY_WORDS.get(annotation.polarity.strip().lower()) for annotation in annotations}
    return [label for label in STATEMENT_LABELS if label in stated or "conflict" in stated]


def _categories(annotations: Iterable[Annotation], notes: ReadingNotes) -> list[Category]:
    pairs = {(each.category, notes.label([each.polarity])) for each in annotations if each.category}
    return [{"category": category, "label": label} for category, label in sorted(pairs)]


def _whole(text: str, span: Range | None) -> Range | None:
    start, end = whole_span(text, *span) if span else (0, 0)
    return (start, end) if start < end else None


def _opinions(text: str, annotations: Iterable[Annotation], notes: ReadingNotes) -> list[Opinion]:
    polarities: dict[Range, list[str]] = {}
    for annotation in annotations:
        if annotation.opinion:
            polarities.setdefault(annotation.opinion, []).append(annotation.polarity)
    opinions: list[Opinion] = []
    for (start, end), stated in sorted(polarities.items()):
        opinions.append({"start": start, "end": end, "text": text[start:end]})
        if notes.file.polarity:
            opinions[-1]["label"] = notes.label(stated)
    return opinions
