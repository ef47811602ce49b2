"""CoNLL columns: a token a line with its tag last, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.rows.marks import token_record
from scd_hf.corpora.rows.tags import TAG, TAG_HINT, token_spans
from scd_hf.errors import InputError
from scd_hf.records import Record

DOCUMENT_START = "-DOCSTART-"
HEADER = re.compile(r"(?:tokens?|words?)\s+(?:\S+\s+)*(?:tags?|labels?|ner|ner_tags)", re.IGNORECASE)


def looks_like_conll(file: InputFile) -> bool:
    if file.sample[0].startswith(DOCUMENT_START):
        return True
    rows = [_fields(line) for line in file.sample if not _is_comment(line)]
    tagged = [row for row in rows if _is_tagged(row)]
    # Prose may end in `O` or `B-side`, but hardly on most lines and after the same number of words.
    alike = max(Counter(map(len, tagged)).values(), default=0)
    return alike > 1 and 2 * alike > len(rows) and any(row[-1] == "O" or "-" in row[-1] for row in tagged)


def read_conll(file: InputFile) -> Iterator[Record]:
    rows = [row for row in map(_fields, file.sample) if _is_tagged(row)]
    has_running_numbers = bool(rows) and all(len(row) > 2 and row[0].isdigit() for row in rows)
    token_column = 1 if has_running_numbers else 0
    tokens: list[str] = []
    tags: list[str] = []
    length, may_be_header = 0, True
    for number, line in file.lines():
        line = line.strip()
        if not line or line.startswith(DOCUMENT_START):
            if tokens:
                yield token_record(tokens, token_spans(tags))
            tokens, tags, length = [], [], 0
            continue
        if (not tokens and _is_comment(line)) or (may_be_header and HEADER.fullmatch(line)):
            continue
        may_be_header = False
        row = _fields(line)
        if not _is_tagged(row):
            raise InputError(f"{file.place(number)}: {line[:40]!r} is not a token followed by a tag; {TAG_HINT}")
        tokens.append(row[token_column])
        tags.append(row[-1])
        length += len(tokens[-1]) + 1
        check_record_length(length, file.place(number))
    if tokens:
        yield token_record(tokens, token_spans(tags))


def _fields(line: str) -> list[str]:
    # Between tabs, a token may hold spaces.
    return [field.strip() for field in line.split("\t" if "\t" in line else " ") if field.strip()]


def _is_tagged(row: list[str]) -> bool:
    return len(row) > 1 and bool(TAG.fullmatch(row[-1]))


def _is_comment(line: str) -> bool:
    return line.startswith("#") and (" = " in line or not _is_tagged(_fields(line)))
