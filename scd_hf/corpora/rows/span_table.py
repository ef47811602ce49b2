"""Tables with a row for each target: SetFit's `text`, `span`, `label` and `ordinal`, or a term with its offsets."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, cast

from scd_hf.corpora.rows.checked_spans import checked_targets, whole_number
from scd_hf.corpora.rows.columns import find_column
from scd_hf.corpora.rows.labels import polarity_label
from scd_hf.errors import InputError
from scd_hf.records import DEFAULT_LABEL, POLARITIES, Record
from scd_hf.storage.formulas import as_text, from_text
from scd_hf.text.spans import is_inside_word

logger = logging.getLogger(__name__)


class SpanColumns(NamedTuple):
    span: str
    label: str | None
    ordinal: str | None
    start: str | None
    end: str | None


def span_columns(names: Iterable[Any]) -> SpanColumns | None:
    """None for an ordinary table. Words as common as `target` count only beside offsets."""
    names = list(names)

    def first(*wanted: str) -> str | None:
        return next(filter(None, (find_column(names, name) for name in wanted)), None)

    start, end = first("from", "start"), first("to", "end")
    if not (start and end):
        start = end = None
    span = first("span", "aspect term", *(("aspect", "term", "target") if start else ()))
    if not span or first("targets"):
        return None
    return SpanColumns(span, first("label", "polarity", "sentiment"), first("ordinal"), start, end)


def merged_records(rows: Iterable[tuple[str, Record]], columns: SpanColumns) -> Iterator[Record]:
    """A record for each distinct text, with the other columns of its first row. A sorted sheet reads the same."""
    by_text: dict[str, Record] = {}
    first_places: dict[str, str] = {}
    for place, record in rows:
        cells: dict[Any, Any] = dict(record)
        span, label, ordinal, start, end = (_cell(cells.pop(name, None)) for name in columns)
        text = cells["text"] = record["text"] if columns.start else from_text(record["text"])
        merged = by_text.setdefault(text, cast(Record, {"text": text, "targets": []} | cells))
        if not span or (columns.start and span == "NULL"):
            continue
        if start or end:
            target: dict[str, Any] = {"start": start, "end": end, "text": span}
        else:
            first, stop = _locate(text, from_text(span), ordinal, place)
            target = {"start": first, "end": stop}
        [new] = checked_targets([target | {"label": polarity_label(label)}], text, place)
        first_places.setdefault(new["label"], place)
        for old in merged["targets"]:
            if (old["start"], old["end"]) == (new["start"], new["end"]) and old["label"] != new["label"]:
                raise InputError(f"{place}: {span[:60]!r} is {old['label']} in an earlier row; keep one of the rows")
        merged["targets"] = checked_targets([*merged["targets"], new], text, place)
    if first_places.keys() & POLARITIES and (others := [label for label in first_places if label not in POLARITIES]):
        found = "has no label" if others[0] == DEFAULT_LABEL else f"its label {others[0][:40]!r} is no polarity"
        raise InputError(f"{first_places[others[0]]}: {found}, unlike other rows; write positive, negative or neutral")
    yield from by_text.values()


def span_rows(record: Record) -> Iterator[Mapping[str, Any]]:
    """Turn a record into rows of a table of spans, which a spreadsheet opens safely and the readers take back.

    Args:
        record: A text and its targets.

    Yields:
        The `text`, `span`, `label` and `ordinal` of each target, or one row without a span if there is none.
    """
    text = record["text"]
    if not record.get("targets"):
        yield {"text": as_text(text), "span": "", "label": "", "ordinal": ""}
    for target in record.get("targets", []):
        span = text[target["start"] : target["end"]]
        starts = [start for start, _ in _mentions(text, span)]
        ordinal = starts.index(target["start"])
        yield {"text": as_text(text), "span": as_text(span), "label": target["label"], "ordinal": ordinal}


def _locate(text: str, span: str, ordinal: str, place: str) -> tuple[int, int]:
    mentions = _mentions(text, span) or _mentions(text, span, re.IGNORECASE)
    if not mentions:
        raise InputError(f"{place}: the span {span[:60]!r} is not in the row's text; copy it from there, or clear it")
    if ordinal:  # As in SetFit, it counts from 0, and also what stands inside other words.
        index = whole_number(ordinal, "'ordinal'", place)
        if not 0 <= index < len(mentions):
            raise InputError(
                f"{place}: {span[:60]!r} has the ordinal {index}, but its last mention is {len(mentions) - 1}; "
                "count mentions from 0"
            )
        if any(is_inside_word(text, edge) for edge in mentions[index]):
            logger.warning(
                "%s: by its ordinal, %r is part of a longer word; if not, clear the ordinal", place, span[:60]
            )
        return mentions[index]
    whole = [mention for mention in mentions if not any(is_inside_word(text, edge) for edge in mention)] or mentions
    if len(whole) > 1:
        raise InputError(
            f"{place}: {span[:60]!r} stands {len(whole)} times in the text; say which in a column named 'ordinal': "
            + " or ".join(str(mentions.index(mention)) for mention in whole[:5])
        )
    return whole[0]


def _mentions(text: str, span: str, flags: int = 0) -> list[tuple[int, int]]:
    words = r"\s+".join(map(re.escape, span.split()))
    return [match.span(1) for match in re.finditer(f"(?=({words}))", text, flags)]


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()
