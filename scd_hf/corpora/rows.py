"""A user's row, from a file or from memory, checked and turned into a record."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from scd_hf.corpora.columns import find_column, free_name, json_value, no_text_column
from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.marks import Mark, targets_of, token_record
from scd_hf.corpora.tags import TAG, TAG_HINT, token_spans
from scd_hf.errors import InputError
from scd_hf.records import DEFAULT_LABEL, Record

RECORD_KEYS = ("text", "targets", "is_sentence")
TARGETS_HINT = 'write targets as a list like [{"start": 4, "end": 11}]'


def record_from_row(row: Any, place: str, text_column: str | None = None, tag_names: Sequence[str] = ()) -> Record:
    """`row` is a text, or columns: `text` with optional `targets`, or `tokens` with optional `ner_tags`."""
    if row is None or isinstance(row, str) or (isinstance(row, float) and math.isnan(row)):  # NaN: pandas' empty cell
        row, text_column = {"text": row}, None
    if not isinstance(row, Mapping):
        raise InputError(f'{place}: found {type(row).__name__}, not a record; write {{"text": "..."}} or a string')
    text_key = _text_key(row, text_column)
    if text_key and isinstance(row[text_key], bytes):
        raise InputError(f"{place}: column {text_key!r} holds bytes; store it as strings")
    columns = json_value(row, place)
    text = columns.pop(text_key, None)
    is_sentence = columns.pop("is_sentence", None)
    targets = columns.pop(find_column(columns, "targets"), None)

    is_tagged = targets is None and columns.get("ner_tags") is not None
    if isinstance(columns.get("tokens"), list) and (is_tagged or text is None):
        record = _token_record(columns.pop("tokens"), columns.pop("ner_tags", None), tag_names, place)
        if text not in (None, record["text"]):
            columns[text_key] = text
    elif text_key:
        record = {"text": _text(text, text_key, place)}
    else:
        raise no_text_column(place, text_column, row)
    check_record_length(len(record["text"]), place)

    if targets not in (None, ""):
        record["targets"] = _checked_targets(targets, record["text"], place)
    if str(is_sentence).lower() in ("true", "1"):
        record["is_sentence"] = True
    for name, value in columns.items():
        record[free_name(name, {*RECORD_KEYS, *columns}) if name in RECORD_KEYS else name] = value
    return record


def _text_key(row: Mapping[str, Any], text_column: str | None) -> str | None:
    if text_column:
        # One option serves all the files of a command, so labelled records may keep their own `text`.
        return find_column(row, text_column) or ("text" if "text" in row and "targets" in row else None)
    return find_column(row, "text")


def _text(value: Any, column: str, place: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{place}: {column!r} holds a {type(value).__name__}; it must be one string")
    return "" if value is None else str(value)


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


def _checked_targets(targets: Any, text: str, place: str) -> list[dict[str, Any]]:
    if isinstance(targets, str):  # A table's cell can hold the list only as JSON.
        try:
            targets = json_value(json.loads(targets), place)
        except (ValueError, RecursionError):
            raise InputError(f"{place}: 'targets' is not JSON; {TARGETS_HINT}, or rename the column") from None
    if not isinstance(targets, list):
        raise InputError(f"{place}: 'targets' is not a list; {TARGETS_HINT}")
    return targets_of(text, (_checked_span(target, text, place) for target in targets))


def _checked_span(target: Any, text: str, place: str) -> Mark:
    if not isinstance(target, dict):
        raise InputError(f"{place}: target {str(target)[:40]!r} has no offsets; {TARGETS_HINT}")
    start, end, quoted, label = (target.get(find_column(target, key)) for key in ("start", "end", "text", "label"))
    start, end = _offset(start, "start", place), _offset(end, "end", place)
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"{place}: target {start}..{end} is empty or outside the text of {len(text)} characters; "
            "count characters from 0, end exclusive"
        )
    if quoted is not None and quoted != text[start:end]:
        raise InputError(
            f"{place}: target {start}..{end} covers {text[start:end][:60]!r}, not {str(quoted)[:60]!r}; "
            "correct the offsets (characters from 0, end exclusive)"
        )
    if isinstance(label, list | dict):
        raise InputError(f"{place}: target {start}..{end} has a {type(label).__name__} as its label; give one name")
    return Mark(start, end, DEFAULT_LABEL if label in (None, "") else str(label))


def _offset(value: Any, key: str, place: str) -> int:
    try:
        return int(str(value).removesuffix(".0"))
    except ValueError:
        raise InputError(f"{place}: a target's {key!r} is {value!r:.40}, not a whole number; {TARGETS_HINT}") from None
