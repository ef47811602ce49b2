"""ACOS quadruples: a tokenised sentence, then a tab before each `1,3 LID#QUALITY 0 3,4`."""

import re
from collections.abc import Iterator

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.public.annotations import Annotation, annotated_record, range_of_words, word_ranges
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.errors import InputError
from scd_hf.records import Record

WORDS = r"(-?\d{1,9}),(-?\d{1,9})"
QUADRUPLE = re.compile(rf"{WORDS} (\S+) ([012]) {WORDS}")
POLARITIES = {"0": "negative", "1": "neutral", "2": "positive"}


def looks_like_acos(file: InputFile) -> bool:
    return 2 * sum(bool(QUADRUPLE.match(line.partition("\t")[2])) for line in file.sample) > len(file.sample)


def read_acos(file: InputFile) -> Iterator[Record]:
    notes = ReadingNotes(file)
    for place, line in file.filled_lines():
        text, *cells = line.rstrip().split("\t")
        if not cells:
            raise InputError(f"{place}: has no quadruple after a tab, as ACOS's lines do; add one, or delete the line")
        words, annotations = word_ranges(text), []
        for cell in filter(None, map(str.strip, cells)):
            if not (match := QUADRUPLE.fullmatch(cell)):
                raise InputError(f"{place}: {cell[:40]!r} is not a quadruple; write it like '1,3 LID#QUALITY 0 3,4'")
            target = range_of_words(words, int(match[1]), int(match[2]), place)
            opinion = range_of_words(words, int(match[5]), int(match[6]), place)
            annotations.append(Annotation(target, POLARITIES[match[4]], opinion, match[3]))
        yield annotated_record(text, annotations, notes, has_opinions=True, has_implicit=True)
    notes.report()
