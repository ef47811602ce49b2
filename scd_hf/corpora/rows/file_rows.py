"""The rows of a file as records, with the text taken from the columns that the user named."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, cast

from scd_hf.corpora.limits import MAX_RECORDS_BEFORE_TEXT, check_record_length
from scd_hf.corpora.rows.columns import NoTextColumnError, cell_text, free_name, json_value
from scd_hf.corpora.rows.records import has_text, record_from_row, text_name
from scd_hf.corpora.rows.span_table import merged_records, span_columns
from scd_hf.corpora.rows.text_columns import Part, TextColumns, label_of_column, sections_of, text_parts
from scd_hf.errors import InputError
from scd_hf.records import Record

logger = logging.getLogger(__name__)

KEYS_WITH_OFFSETS = ("targets", "implicit", "statements", "signals", "passed_over", "sections")


def file_records(
    rows: Iterable[tuple[str, Any]], columns: TextColumns, tag_names: Sequence[str] = (), is_sheet: bool = False
) -> Iterator[Record]:
    """Records from a file's (place, row) pairs. Exports often leave out the text's key where there is no text."""
    rows, ahead = iter(rows), []
    missing: Sequence[str | None] = columns.names or [None]
    for place, row in rows:
        ahead.append((place, row))
        missing = [name for name in missing if not has_text(row, name)]
        if not missing or len(ahead) == MAX_RECORDS_BEFORE_TEXT:
            break
    if not ahead:
        return
    if missing:
        raise NoTextColumnError(ahead[0][0], missing[0], [row for _, row in ahead if isinstance(row, Mapping)])
    if is_sheet:
        yield from (_as_typed(row, place, columns.first) for place, row in chain(ahead, rows))
        return
    if isinstance(row, Mapping) and (spans := span_columns(row)):
        if len(columns.names) > 1:
            raise InputError(f"{place}: a table of spans has one column of text; name only that")
        name = text_name(row, columns.first) or "text"
        yield from merged_records(((place, _record(row, place, name)) for place, row in chain(ahead, rows)), spans)
        return
    for name in columns.text:
        if (label := label_of_column(name)) and name not in (*columns.complaints, *columns.praise):
            logger.info("%r is read as a column of %s", name, "complaints" if label == "NEG" else "praise")
    for place, row in chain(ahead, rows):
        yield joined_record(row, place, columns, tag_names) if isinstance(row, Mapping) else record_from_row(row, place)


def _as_typed(row: Any, place: str, text_column: str | None) -> Record:
    """The row's cells unchanged, with that of `text_column` under the key `text`."""
    if not isinstance(row, Mapping):
        return record_from_row(row, place)
    cells = json_value(row, place)
    key = text_name(cells, text_column) or ""
    text = cell_text(cells.pop(key, None), key, place)
    if "text" in cells:
        new_name = free_name("text", cells)
        cells[new_name] = cells.pop("text")
    return cast(Record, {"text": text, **cells})


def _record(row: Any, place: str, name: str | None, tag_names: Sequence[str] = ()) -> Record:
    return record_from_row(row if has_text(row, name) else {name or "text": None, **row}, place, name, tag_names)


def joined_record(row: Mapping[str, Any], place: str, columns: TextColumns, tag_names: Sequence[str] = ()) -> Record:
    parts = text_parts(row, columns, place)
    has_own_text = _has_own_text(row, parts)
    name = "text" if has_own_text else parts[0].column if parts else columns.first
    record = cast(dict[str, Any], _record(row, place, name, tag_names))
    if any(key in record for key in KEYS_WITH_OFFSETS):
        if len(parts) > 1 and not has_own_text:
            raise InputError(
                f"{place}: its labels count the characters of one column, so {parts[1].column!r} cannot be joined to "
                f"{parts[0].column!r}; name only the labelled column"
            )
    elif len(parts) > 1 or any(part.text != record["text"] and row[part.column] for part in parts):
        record[free_name(parts[0].column, record)] = json_value(row[parts[0].column], place)
        record["text"] = json_value("\n\n".join(part.text for part in parts if part.text.strip()), place)
        check_record_length(len(record["text"]), place)
    if any(part.label or part.question for part in parts):
        record.setdefault("sections", sections_of(record["text"], parts))
    return cast(Record, record)


def _has_own_text(row: Mapping[str, Any], parts: list[Part]) -> bool:
    """Whether the row was joined before, as the output of `predict` is."""
    has_spans = any(
        isinstance(spans := row.get(key), list) or str(spans).startswith("[") for key in KEYS_WITH_OFFSETS if key in row
    )
    return has_spans and isinstance(row.get("text"), str) and all(part.text.strip() in row["text"] for part in parts)
