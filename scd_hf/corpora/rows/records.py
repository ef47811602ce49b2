"""A user's row, from a file or from memory, checked and turned into a record."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.rows.checked_spans import SPAN_LISTS, checked_polarities, checked_spans, checked_targets
from scd_hf.corpora.rows.columns import NoTextColumnError, cell_text, find_column, free_name, json_value
from scd_hf.corpora.rows.labelling_tools import exported_targets
from scd_hf.corpora.rows.marks import token_record
from scd_hf.corpora.rows.span_table import span_columns
from scd_hf.corpora.rows.tags import TAG, TAG_HINT, token_spans
from scd_hf.errors import InputError
from scd_hf.records import Record

RECORD_KEYS = ("text", "targets", *SPAN_LISTS, "polarities", "is_sentence")


def record_from_row(row: Any, place: str, text_column: str | None = None, tag_names: Sequence[str] = ()) -> Record:
    """Check one row, and turn it into a record.

    Args:
        row: A text, or columns: `text` with optional `targets`, or `tokens` with optional `ner_tags`.
        place: Where the row stands, for messages.
        text_column: The column that holds the text, if it is not `text`.
        tag_names: The tags' names, where `ner_tags` holds their ids.

    Returns:
        The record, with the row's other columns.

    Raises:
        InputError: The row has no text column, or its labels do not fit its text.
    """
    if row is None or isinstance(row, str) or (isinstance(row, float) and math.isnan(row)):  # NaN: pandas' empty cell
        row, text_column = {"text": row}, None
    if not isinstance(row, Mapping):
        raise InputError(f'{place}: found {type(row).__name__}, not a record; write {{"text": "..."}} or a string')
    text_key = text_name(row, text_column)
    if text_key and isinstance(row[text_key], bytes):
        cell_text(row[text_key], text_key, place)  # Refuses them, before they become hexadecimal.
    columns = json_value(row, place)
    text = columns.pop(text_key, None)
    is_sentence = columns.pop("is_sentence", None)
    targets_key = find_column(columns, "targets")
    targets = columns.pop(targets_key, None)

    is_tagged = targets is None and columns.get("ner_tags") is not None
    if isinstance(columns.get("tokens"), list) and (is_tagged or text is None):
        record = _token_record(columns.pop("tokens"), columns.pop("ner_tags", None), tag_names, place)
        if text not in (None, record["text"]):
            columns[text_key] = text
    elif text_key:
        record = {"text": cell_text(text, text_key, place)}
        if targets in (None, "") and columns:
            targets = exported_targets(columns, record["text"], place)
    else:
        raise NoTextColumnError(place, text_column, [row])
    check_record_length(len(record["text"]), place)

    if targets not in (None, ""):
        record["targets"] = checked_targets(targets, record["text"], place)
    if targets_key not in (None, "targets"):  # A database has changed the case of all names.
        columns = {name.lower() if name.lower() in SPAN_LISTS else name: value for name, value in columns.items()}
    _take_labels(columns, record, place)
    if str(is_sentence).lower() in ("true", "1"):
        record["is_sentence"] = True
    for name in RECORD_KEYS:
        if name in columns:  # The user's own column of that name.
            new_name = free_name(name, columns)
            columns[new_name] = columns.pop(name)
    return cast(Record, record | columns)


def _take_labels(columns: dict[str, Any], record: Any, place: str) -> None:
    """Move the lists of labels other than targets into the record. Anything else under their names stays behind."""
    for key in (*SPAN_LISTS, "polarities"):
        if key not in columns:
            continue
        labels: Any
        if key == "polarities":
            labels = checked_polarities(columns[key], place)
        else:
            labels = checked_spans(key, columns[key], record["text"], place)
        if labels is not None:
            record[key] = labels
        if labels is not None or columns[key] in (None, ""):
            del columns[key]


def text_name(names: Iterable[Any], text_column: str | None) -> str | None:
    """Which of these columns holds the text."""
    if text_column:
        # One option serves all the files of a command, so labelled records may keep their own `text`.
        if found := find_column(names, text_column):
            return found
        is_labelled = any(key in names for key in ("targets", "statements", "polarities"))
        return "text" if "text" in names and (is_labelled or span_columns(names)) else None
    return find_column(names, "text") or (find_column(names, "sentence") if span_columns(names) else None)


def has_text(row: Any, text_column: str | None) -> bool:
    return not isinstance(row, Mapping) or bool(text_name(row, text_column)) or isinstance(row.get("tokens"), list)


def _token_record(tokens: list[Any], tags: Any, tag_names: Sequence[str], place: str) -> Record:
    if not all(isinstance(token, str) for token in tokens):
        raise InputError(f"{place}: 'tokens' holds something other than strings; give the words themselves")
    if tags is None:
        return token_record(tokens, None)
    if not isinstance(tags, list) or len(tags) != len(tokens):
        raise InputError(f"{place}: 'ner_tags' does not match the {len(tokens)} tokens; give a list of one tag a token")
    tags = [tag_names[tag] if isinstance(tag, int) and 0 <= tag < len(tag_names) else tag for tag in tags]
    for tag in tags:
        if not isinstance(tag, str) or not TAG.fullmatch(tag):
            raise InputError(f"{place}: {tag!r} is not a tag; {TAG_HINT}, or as ids of a ClassLabel feature")
    return token_record(tokens, token_spans(tags))
