"""JSON Lines and JSON arrays, of records, strings or Label Studio tasks."""

import json
import re
from collections.abc import Iterator
from typing import Any

from scd_hf.corpora.label_studio import is_task, record_from_task
from scd_hf.corpora.records import Record
from scd_hf.corpora.rows import record_from_row
from scd_hf.corpora.source import Source
from scd_hf.errors import InputError

STRING = r'"(?:[^"\\\n]|\\.)*+"'
OBJECT_LINE = re.compile(rf"\{{\s*{STRING}\s*:")
PROSE_AFTER_OBJECT = re.compile(r'\}\s+\w[^{}"]*+$')
DOCUMENT_START = re.compile(rf"\[\s*(?:\{{\s*{STRING}\s*:|{STRING}\s*(?:,|\]$)|\]$)|\{{\n{STRING}\s*:")


def looks_like_json(source: Source) -> bool:
    objects = sum(bool(OBJECT_LINE.match(line)) and not PROSE_AFTER_OBJECT.search(line) for line in source.sample)
    return 2 * objects >= len(source.sample) or bool(DOCUMENT_START.match("\n".join(source.sample)))


def read_json(source: Source) -> Iterator[Record]:
    # The content decides, because each of the two layouts is often saved under the other's suffix.
    is_document = source.sample[0].startswith("[") or source.sample[0] == "{"
    for place, item in _document_items(source) if is_document else _line_items(source):
        if is_task(item, source.text_column):
            yield record_from_task(item, place, source.text_column)
        else:
            yield record_from_row(item, place, source.text_column)


def _line_items(source: Source) -> Iterator[tuple[str, Any]]:
    for number, line in source.lines():
        if not line.isspace():
            yield source.place(number), _parse(line.rstrip(), source, number)


def _document_items(source: Source) -> Iterator[tuple[str, Any]]:
    document = _parse(source.document(), source, 1)
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        yield f"{source.name}, record {number}", item


def _parse(text: str, source: Source, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.place(first_line + error.lineno - 1)}, column {error.colno}: not valid JSON ({error.msg}); "
            "write one record a line, or one array of records"
        ) from None
    except ValueError:
        raise InputError(f"{source.place(first_line)}: a number has too many digits; write it as a string") from None
