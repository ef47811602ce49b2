"""JSON Lines and JSON arrays, of records, strings or Label Studio tasks."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from scd_hf.corpora.files.input_file import HEAD_CHARACTERS, InputFile
from scd_hf.corpora.public.json_corpora import corpus_converter, read_json_corpus
from scd_hf.corpora.rows.columns import find_column, nested_values
from scd_hf.corpora.rows.file_rows import file_records
from scd_hf.corpora.rows.labelling_tools import row_of_task
from scd_hf.corpora.rows.records import has_text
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
    items: Iterator[tuple[str, Any]]
    if _is_document(file):
        sample = _document_items(_parse(file.document(), file, 1), file)
        items = iter(sample)
    else:
        lines = _line_items(file)
        sample = list(islice(lines, 1))
        items = chain(sample, lines)
    if convert := corpus_converter(item for _, item in sample):
        return read_json_corpus(file, items, convert)
    rows = ((place, _row(item, place, file)) for place, item in items)
    return file_records(rows, file.columns, is_sheet=file.is_sheet)


def _row(item: Any, place: str, file: InputFile) -> Any:
    """A text that lies deeper becomes a column under its path, such as `review.body`."""
    row = row_of_task(item, place, file.columns.first)
    for name in file.columns.names:
        if "." in name and isinstance(row, dict) and not find_column(row, name):
            row = row | {path: value for path, value in nested_values(row) if find_column([path], name)}
    return row


def _is_document(file: InputFile) -> bool:
    """The content decides, because each of the two layouts is often saved under the other's suffix."""
    first = file.sample[0]
    if len(first) >= HEAD_CHARACTERS:  # The sample ends here, so it cannot show whether lines follow.
        return first.startswith("[") or file.suffix == ".json"
    is_whole_or_unclosed = len(file.sample) == 1 or first.endswith(("{", "[", ","))
    return first.startswith("[") or (first.startswith("{") and is_whole_or_unclosed)


def _line_items(file: InputFile) -> Iterator[tuple[str, Any]]:
    for number, line in file.lines():
        if not line.isspace():
            yield file.place(number), _parse(line.rstrip(), file, number)


def _document_items(document: Any, file: InputFile) -> list[tuple[str, Any]]:
    items = document if isinstance(document, list) else _unwrapped(document, file)
    if items == [document] and len(file.head) == 1:
        return [(file.place(1), document)]
    return [(f"{file.name}, record {number}", item) for number, item in enumerate(items, 1)]


def _unwrapped(document: dict[str, Any], file: InputFile) -> list[Any]:
    """An API answers with an object that holds the list of reviews. Any other object is one record."""
    if has_text(_row(document, file.name, file), file.columns.first) or corpus_converter([document]):
        return [document]
    lists = {repr(path): value for path, value in nested_values(document) if isinstance(value, list) and value}
    with_text = {
        name: items
        for name, items in lists.items()
        if any(isinstance(item, dict) and has_text(_row(item, file.name, file), file.columns.first) for item in items)
    }
    candidates = with_text or lists
    if len(candidates) > 1:
        raise InputError(
            f"{file.name}: holds several lists ({', '.join(candidates)[:200]}); "
            "name the reviews' text with --text_column, or save their list alone"
        )
    # A list of strings beside other values is more likely one record's tags than reviews.
    items = next(iter(candidates.values()), None)
    return items if items and (isinstance(items[0], dict) or len(document) == 1) else [document]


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
