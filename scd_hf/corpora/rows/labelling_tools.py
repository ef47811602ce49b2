"""Spans as labelling tools export them: Label Studio (JSON, JSON-MIN, CSV), doccano and Prodigy."""

import re
from typing import Any

from scd_hf.corpora.rows.checked_spans import list_in_cell, same_words, whole_number
from scd_hf.corpora.rows.columns import find_column
from scd_hf.corpora.rows.labels import polarity_label
from scd_hf.errors import InputError
from scd_hf.text.markup import shown_text

LABEL_STUDIO_KINDS = ("labels", "hypertextlabels", "htmllabels", "taxonomy")
SPAN_LISTS = ("label", "labels", "spans", "entities")


def row_of_task(item: Any, place: str, text_column: str | None) -> Any:
    """A Label Studio task as an ordinary row. Any other item comes back as it is.

    The ground truth gives the targets, or else the last annotation that was not cancelled. Predictions are no labels.
    """
    wanted = text_column or "text"
    if not isinstance(item, dict) or not isinstance(item.get("data"), dict) or wanted in item:
        return item
    row = item["data"]
    try:
        annotations = [entry for entry in item.get("annotations") or [] if not entry.get("was_cancelled")]
        if not annotations or not (text_key := find_column(row, wanted)):
            return row | {"targets": None}
        text = str(row[text_key] or "")
        chosen = max(reversed(annotations), key=lambda entry: bool(entry.get("ground_truth")))
        values = (result.get("value") for result in chosen["result"])
        return row | {"targets": [_region(value, text, place) for value in values if _is_region(value)]}
    except (AttributeError, LookupError, TypeError):
        raise InputError(f"{place}: the annotations are not in Label Studio's form; export the tasks as JSON") from None


def exported_targets(row: dict[str, Any], text: str, place: str) -> list[dict[str, Any]] | None:
    """The targets that a tool keeps under a name of its own, or None if the row is unlabelled."""
    is_label_studio = "annotation_id" in row and "annotator" in row
    if row.get("answer") in ("reject", "ignore"):  # Prodigy's
        return None
    has_empty_list = False
    for name in row if is_label_studio else SPAN_LISTS:  # Label Studio's user names the column.
        spans = list_in_cell(row[name], place) if isinstance(row.get(name), str) else row.get(name)
        if not isinstance(spans, list):
            continue
        try:
            targets = [target for span in spans if (target := _exported_span(span, name, text, place))]
        except (AttributeError, LookupError, TypeError):
            raise InputError(
                f"{place}: {name!r} holds a span without offsets or label; correct it, or rename it"
            ) from None
        if targets:
            return [target | {"label": polarity_label(target.get("label"))} for target in targets]
        has_empty_list |= not spans
    is_answered = (is_label_studio and row["annotation_id"]) or ("_task_hash" in row and row.get("answer") == "accept")
    return [] if has_empty_list or is_answered else None


def _exported_span(span: Any, name: str, text: str, place: str) -> dict[str, Any] | None:
    match span:
        case [int(start), int(end), str(label)] | {"start_offset": start, "end_offset": end, "label": label}:  # doccano
            return {"start": start, "end": end, "label": label}
        case dict() if _is_region(span):
            return _region(span, text, place)
        case {"start": int(start), "end": int(end)} if name == "spans":  # Prodigy
            return {"start": start, "end": end, "label": span.get("label")}
    return None


def _is_region(value: Any) -> bool:
    """Without a start, a taxonomy classifies the whole text."""
    return isinstance(value, dict) and "start" in value and any(kind in value for kind in LABEL_STUDIO_KINDS)


def _region(value: dict[str, Any], text: str, place: str) -> dict[str, Any]:
    label = next(value[kind] for kind in LABEL_STUDIO_KINDS if kind in value)
    if isinstance(label, list):
        label = next(iter(label), None)
    if isinstance(label, list):  # A path in a taxonomy.
        label = label[-1]
    start, end, quoted = value["start"], value["end"], value.get("text")
    if "startOffset" in value or "globalOffsets" in value:
        start, end = _in_hypertext(value, text, place)
        return {"start": start, "end": end, "label": label}
    start, end = whole_number(start, "a span's 'start'", place), whole_number(end, "a span's 'end'", place)
    if isinstance(quoted, str):
        units = text.encode("utf-16-le", "surrogatepass")
        # Some versions count as JavaScript does, where an emoji is two units.
        counted = [len(units[: 2 * offset].decode("utf-16-le", "replace")) for offset in (start, end)]
        for first, stop in ((start, end), counted):
            if same_words(_unescaped(quoted), _unescaped(text[first:stop])):
                return {"start": first, "end": stop, "label": label}
    return {"start": start, "end": end, "text": quoted, "label": label}


def _in_hypertext(value: dict[str, Any], text: str, place: str) -> tuple[int, int]:
    """Its offsets count what a browser shows, so they only choose among the mentions of the quotation."""
    shown, origins = shown_text(text)
    words = _unescaped(value.get("text") or "").split()
    mentions = [match.span() for match in re.finditer(r"\s*".join(map(re.escape, words)), shown)] if words else []
    near = (value.get("globalOffsets") or {}).get("start")
    if not mentions or (len(mentions) > 1 and near is None):
        raise InputError(
            f"{place}: the span {' '.join(words)[:60]!r} stands {len(mentions)} times in the text, and its offsets "
            "do not say where; label it in a <Text> tag, not <HyperText>"
        )
    start, end = min(mentions, key=lambda mention: abs(mention[0] - (near or 0)))
    return origins[start][0], origins[end - 1][1]


def _unescaped(quoted: str) -> str:
    """Label Studio quotes a line break as `\\n`."""
    return quoted.replace("\\n", "\n")
