"""Three lines for each target: the text with `$T$` in its place, the target, and its polarity."""

from collections.abc import Iterator
from itertools import zip_longest

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.public.annotations import Annotation, annotated_record
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.corpora.rows.labels import POLARITY_WORDS
from scd_hf.errors import InputError
from scd_hf.records import Record

PLACEHOLDER = "$T$"
POLARITIES = {"-1": "negative", "0": "neutral", "1": "positive", **POLARITY_WORDS}


def looks_like_placeholder(file: InputFile) -> bool:
    pairs = zip(file.sample, file.sample[2:], strict=False)
    return 6 * sum(PLACEHOLDER in text and polarity.lower() in POLARITIES for text, polarity in pairs) >= len(
        file.sample
    )


def read_placeholder(file: InputFile) -> Iterator[Record]:
    by_text: dict[str, list[Annotation]] = {}
    lines = file.filled_lines()
    for (place, line), (_, target), (_, polarity) in zip_longest(lines, lines, lines, fillvalue=("", "")):
        target, polarity = target.strip(), polarity.strip().lower()
        if PLACEHOLDER not in line or polarity not in POLARITIES:
            raise InputError(f"{place}: expected three lines here: a text with $T$, its target, and 1, 0 or -1")
        # The corpora put `$T$` for every occurrence of the string, even inside a word. The first stands for the target.
        start = line.index(PLACEHOLDER)
        annotation = Annotation((start, start + len(target)), POLARITIES[polarity])
        by_text.setdefault(line.replace(PLACEHOLDER, target), []).append(annotation)
    notes = ReadingNotes(file)
    yield from (annotated_record(text, annotations, notes) for text, annotations in by_text.items())
    notes.report()
