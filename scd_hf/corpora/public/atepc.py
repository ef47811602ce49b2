"""PyABSA's `.atepc` columns: a token, its tag and its polarity, with the sentence repeated for each target."""

import re
from collections.abc import Iterator
from itertools import groupby

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.public.annotations import Annotation, annotated_record
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.corpora.rows.labels import POLARITY_WORDS
from scd_hf.corpora.rows.marks import token_marks
from scd_hf.corpora.rows.tags import token_spans
from scd_hf.errors import InputError
from scd_hf.records import Record

ROW = re.compile(r"(\S+)\s+(O|[BI]-ASP)\s+(-?\d+|(?i:positive|negative|neutral|conflict))")
NO_POLARITY = ("-1", "-100", "-999")


def looks_like_atepc(file: InputFile) -> bool:
    rows = [row for line in file.sample if (row := ROW.fullmatch(line))]
    return 2 * len(rows) > len(file.sample) and any(row[3] in NO_POLARITY for row in rows)


def read_atepc(file: InputFile) -> Iterator[Record]:
    by_text: dict[str, dict[tuple[int, int], set[str]]] = {}
    for is_blank, lines in groupby(file.lines(), key=lambda entry: entry[1].isspace()):
        if is_blank:
            continue
        rows = [(file.place(number), *_fields(line, file, number)) for number, line in lines]
        places, tokens, tags, polarities = zip(*rows, strict=True)
        text, spans = " ".join(tokens), token_spans(tags)
        check_record_length(len(text), places[0])
        stated = by_text.setdefault(text, {})
        for span, mark in zip(spans, token_marks(tokens, spans), strict=True):
            stated.setdefault((mark.start, mark.end), set()).update({polarities[span.start]} - {*NO_POLARITY})
    notes = ReadingNotes(file)
    for text, stated in by_text.items():
        annotations = (Annotation(span, polarity) for span in stated for polarity in stated[span] or [""])
        yield annotated_record(text, annotations, notes)
    notes.report()


def _fields(line: str, file: InputFile, number: int) -> tuple[str, ...]:
    row = ROW.fullmatch(line.strip())
    # Files differ in what their numbers mean.
    if not row or (file.polarity and row[3].lower() not in (*POLARITY_WORDS, *NO_POLARITY)):
        raise InputError(
            f"{file.place(number)}: {line.strip()[:40]!r} is not a token, a tag and a polarity in words; "
            "write it like 'lid B-ASP Negative' or 'the O -100'"
        )
    return row.groups()
