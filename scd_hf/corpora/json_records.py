"""JSON Lines and JSON arrays, of records, strings or Label Studio tasks."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from scd_hf.corpora.input_file import InputFile
from scd_hf.corpora.json_corpora import corpus_reader, read_json_corpus
from scd_hf.corpora.label_studio import is_task, record_from_task
from scd_hf.corpora.rows import record_from_row
from scd_hf.errors import InputError
from scd_hf.records import Record

STRING = r'"(?:[^"\\\n]|\\.)*+"'
OBJECT_LINE = re.compile(rf"\{{\s*{STRING}\s*:")
PROSE_AFTER_OBJECT = re.compile(r'\}\s+\w[^{}"]*+$')
DOCUMENT_START = re.compile(rf"\[\s*(?:\{{\s*{STRING}\s*:|{STRING}\s*(?:,|\]$)|\]$)|\{{\n{STRING}\s*:")


def looks_like_json(file: InputFile) -> bool:
    objects = sum(bool(OBJECT_LINE.match(line)) and not PROSE_AFTER_OBJECT.search(line) for line in file.sample)
    return 2 * objects >= len(file.sample) or bool(DOCUMENT_START.match("\n".join(file.sample)))


def read_json(file: InputFile) -> Iterator[Record]:
    # The content decides, because each of the two layouts is often saved under the other's suffix.
    is_document = file.sample[0].startswith("[") or file.sample[0] == "{"
    items = _document_items(file) if is_document else _line_items(file)
    seen = list(items if is_document else islice(items, 1))
    if read_corpus := corpus_reader([item for _, item in seen], file.text_column):
        yield from read_json_corpus(file, chain(seen, items), read_corpus)
        return
    for place, item in chain(seen, items):
        if is_task(item, file.text_column):
            yield record_from_task(item, place, file.text_column)
        else:
            yield record_from_row(item, place, file.text_column)


def _line_items(file: InputFile) -> Iterator[tuple[str, Any]]:
    for number, line in file.lines():
        if not line.isspace():
            yield file.place(number), _parse(line.rstrip(), file, number)


def _document_items(file: InputFile) -> Iterator[tuple[str, Any]]:
    document = _parse(file.document(), file, 1)
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        yield f"{file.name}, record {number}", item


def _parse(text: str, file: InputFile, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file.place(first_line + error.lineno - 1)}, column {error.colno}: not valid JSON ({error.msg}); "
            "write one record a line, or one array of records"
        ) from None
    except ValueError:
        raise InputError(f"{file.place(first_line)}: a number has too many digits; write it as a string") from None
