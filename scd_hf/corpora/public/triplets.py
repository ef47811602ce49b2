"""A text, `####` and a Python list: word indices in ASTE V2 and DMASTE, strings in M-ABSA, ASQP and ROAST.

The lid feels cheap .####[([1], [3], 'NEG')]
The lid broke . Love it anyway .####[([1], [2], 'NEG'), ([-1], [4], 'POS')]####Electronics
the lid feels cheap .####[['lid', 'LAPTOP#QUALITY', 'negative']]
The lid feels cheap .####[('lid', 'laptop quality', 'negative', 'cheap')]
"""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import Any, NamedTuple, cast

from scd_hf.corpora.files.input_file import HEAD_LINES, InputFile
from scd_hf.corpora.public.annotations import Annotation, Range, annotated_record, range_of_words, word_ranges
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.errors import InputError
from scd_hf.records import Record

LIST_START = re.compile(r"####\s*(?=\[\s*(?:[\[(]\s*[\['\"]|\]))")
# Some translations leave an apostrophe unescaped, as in 'l'écran'.
LOOSE_TRIPLET = re.compile(r"""\[['"]([^\[\]]{0,300}?)['"], ?['"]([^\[\]]{0,100}?)['"], ?['"]([\w ]{1,20})['"]\]""")
# Each mention of a target is compared with each of its opinion words.
MAX_MENTIONS = 200
HINT = "write 'text####[([1, 2], [4], 'NEG')]' or 'text####[['lid', 'CATEGORY', 'negative']]'"


class Line(NamedTuple):
    place: str
    text: str
    items: list[Any]
    category: str | None  # DMASTE's kind of product


def looks_like_triplets(file: InputFile) -> bool:
    return 2 * sum(bool(LIST_START.search(line)) for line in file.sample) >= len(file.sample)


def read_triplets(file: InputFile) -> Iterator[Record]:
    notes = ReadingNotes(file)
    lines = (_parse(line, place) for place, line in file.filled_lines())
    head = list(islice(lines, HEAD_LINES))
    examples = [item for line in head for item in line.items]
    has_indices = any(isinstance(item[0], list) for item in examples[:1])
    has_opinions = has_indices or any(len(item) == 4 for item in examples)
    # Only ASTE leaves out the opinions that name no target, and only it is sure to hold single sentences.
    is_aste = has_indices and not any(item[0] == [-1] for item in examples)
    for place, text, items, category in chain(head, lines):
        marks_all = category is not None or not is_aste
        record = annotated_record(
            text,
            _index_annotations(text, items, place) if has_indices else _string_annotations(text, items, place, notes),
            notes,
            has_opinions=has_opinions,
            has_implicit=has_opinions and marks_all,
            has_all_polarities=marks_all,
            is_sentence=not marks_all,
        )
        yield record if category is None else cast(Record, {**record, "category": category})
    notes.report()


def _parse(line: str, place: str) -> Line:
    if not (starts := list(LIST_START.finditer(line))):
        raise InputError(f"{place}: has no list of triplets; {HINT}")
    literal, has_category, category = map(str.strip, line[starts[-1].end() :].partition("####"))
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern stray backslashes.
            items = ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError, MemoryError):
        items = None if LOOSE_TRIPLET.sub("", literal).strip("[], ") else LOOSE_TRIPLET.findall(literal) or None
    if not isinstance(items, list) or not all(map(_is_triplet_or_quadruple, items)):
        raise InputError(f"{place}: {literal[:40]!r} is not a list of triplets; {HINT}")
    return Line(place, line[: starts[-1].start()], items, category if has_category else None)


def _is_triplet_or_quadruple(item: Any) -> bool:
    return isinstance(item, list | tuple) and (len(item) == 3 or (len(item) == 4 and isinstance(item[0], str)))


def _index_annotations(text: str, triplets: list[Any], place: str) -> Iterator[Annotation]:
    words = word_ranges(text)

    def characters(indices: Any) -> Range | None:
        if not isinstance(indices, list) or not all(isinstance(index, int) for index in indices):
            raise InputError(f"{place}: {indices!r:.40} is not a list of word indices; {HINT}")
        return range_of_words(words, indices[0], indices[-1] + 1, place) if indices else None

    return (Annotation(characters(target), str(label), characters(opinion)) for target, opinion, label, *_ in triplets)


def _string_annotations(text: str, items: list[Any], place: str, notes: ReadingNotes) -> Iterator[Annotation]:
    """The corpora give no offsets. A target is its first good mention, or the one nearest to its opinion words."""
    if not all(isinstance(part, str) for item in items for part in item):
        raise InputError(f"{place}: a triplet is not three strings, like those above it; {HINT}")
    taken: dict[Range, str] = {}
    # The longest first, so that "screen" is not found inside "screen size" if it also stands alone.
    for target, category, polarity, *opinion in sorted(items, key=lambda item: -len(item[0])):
        targets = _best_mentions(text, target, [span for span in taken if taken[span] != target])
        opinions = _best_mentions(text, "".join(opinion), [])
        if not targets and target != "NULL":
            notes.left_out["not literally in the text"] += 1
        span, words = next(iter(targets), None), next(iter(opinions), None)
        if targets and opinions:
            span, words = min(product(targets, opinions), key=_distance)
        if span:
            taken[span] = target
        yield Annotation(span, polarity, words, category)


def _distance(pair: tuple[Range, Range]) -> int:
    (start, end), (first, stop) = pair
    return max(first - end, start - stop)


def _best_mentions(text: str, words: str, taken: list[Range]) -> list[Range]:
    """Best are whole words, in the same letter case, outside other targets."""
    words = words.strip()

    def faults(mention: Range) -> tuple[bool, bool, bool]:
        start, end = mention
        is_inside_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        return is_inside_word, text[start:end] != words, any(start < stop and first < end for first, stop in taken)

    if words in ("", "NULL"):
        return []
    mentions = [match.span() for match in islice(re.finditer(re.escape(words), text, re.IGNORECASE), MAX_MENTIONS)]
    fewest = min(map(faults, mentions), default=None)
    return [mention for mention in mentions if faults(mention) == fewest]
