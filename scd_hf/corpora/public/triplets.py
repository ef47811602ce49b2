"""A text, `####` and a Python list: word indices in ASTE V2 and DMASTE, strings in M-ABSA.

The lid feels cheap .####[([1], [3], 'NEG')]
The lid broke . Love it anyway .####[([1], [2], 'NEG'), ([-1], [4], 'POS')]####Electronics
the lid feels cheap .####[['lid', 'LAPTOP#QUALITY', 'negative']]
"""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any, cast

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.public.annotations import Annotation, Range, annotated_record, range_of_words, word_ranges
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.errors import InputError
from scd_hf.records import Record

LIST_START = re.compile(r"####\s*(?=\[\s*(?:[\[(]\s*[\['\"]|\]))")
INDICES_START = re.compile(r"####\s*\[\s*[\[(]\s*\[")
# Some translations leave an apostrophe unescaped, as in 'l'écran'.
LOOSE_TRIPLET = re.compile(r"""\[['"]([^\[\]]{0,300}?)['"], ?['"]([^\[\]]{0,100}?)['"], ?['"]([\w ]{1,20})['"]\]""")
HINT = "write 'text####[([1, 2], [4], 'NEG')]' or 'text####[['lid', 'CATEGORY', 'negative']]'"


def looks_like_triplets(file: InputFile) -> bool:
    return 2 * sum(bool(LIST_START.search(line)) for line in file.sample) >= len(file.sample)


def read_triplets(file: InputFile) -> Iterator[Record]:
    notes = ReadingNotes(file)
    has_indices = any(map(INDICES_START.search, file.sample))
    for place, line in file.filled_lines():
        starts = list(LIST_START.finditer(line))
        if not starts:
            raise InputError(f"{place}: has no list of triplets; {HINT}")
        text = line[: starts[-1].start()]
        literal, is_review, category = line[starts[-1].end() :].partition("####")
        triplets = _parse(literal.strip(), place)
        if not has_indices:
            yield annotated_record(text, _string_annotations(text, triplets, place, notes), notes, is_sentence=False)
            continue
        annotations = _index_annotations(text, triplets, place)
        record = annotated_record(
            text, annotations, notes, has_opinions=True, has_implicit=bool(is_review), is_sentence=not is_review
        )
        yield cast(Record, {**record, "category": category.strip()}) if is_review else record
    notes.report()


def _parse(literal: str, place: str) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern stray backslashes.
            triplets = ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError, MemoryError):
        triplets = None if LOOSE_TRIPLET.sub("", literal).strip("[], ") else LOOSE_TRIPLET.findall(literal) or None
    if not isinstance(triplets, list) or not all(isinstance(t, list | tuple) and len(t) == 3 for t in triplets):
        raise InputError(f"{place}: {literal[:40]!r} is not a list of triplets; {HINT}")
    return triplets


def _index_annotations(text: str, triplets: list[Any], place: str) -> Iterator[Annotation]:
    words = word_ranges(text)

    def characters(indices: Any) -> Range | None:
        if not isinstance(indices, list) or not all(isinstance(index, int) for index in indices):
            raise InputError(f"{place}: {indices!r:.40} is not a list of word indices; {HINT}")
        return range_of_words(words, indices[0], indices[-1] + 1, place) if indices else None

    return (Annotation(characters(target), str(label), characters(opinion)) for target, opinion, label in triplets)


def _string_annotations(text: str, triplets: list[Any], place: str, notes: ReadingNotes) -> Iterator[Annotation]:
    if not all(isinstance(part, str) for triplet in triplets for part in triplet):
        raise InputError(f"{place}: a triplet is not three strings, like those above it; {HINT}")
    found: dict[str, Range | None] = {"NULL": None}
    # The longest first, so that "screen" is not found inside "screen size" if it also stands alone.
    for target, category, polarity in sorted(triplets, key=lambda triplet: -len(triplet[0])):
        if target not in found:
            found[target] = _best_mention(text, target.strip(), [taken for taken in found.values() if taken])
        if found[target] or target == "NULL":
            yield Annotation(found[target], polarity, category=category)
        else:
            notes.left_out["not literally in the text"] += 1


def _best_mention(text: str, target: str, taken: list[Range]) -> Range | None:
    """The corpus gives no offsets. Best is a whole word, in the same letter case, outside other targets, and early."""

    def faults(mention: Range) -> tuple[bool, bool, bool]:
        start, end = mention
        is_inside_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        return is_inside_word, text[start:end] != target, any(start < stop and first < end for first, stop in taken)

    mentions = [match.span() for match in re.finditer(re.escape(target), text, re.IGNORECASE)] if target else []
    return min(mentions, key=faults, default=None)
