"""A user's targets, statements and other spans, checked against their text. Other keys pass through."""

import json
from itertools import pairwise
from typing import Any, cast

from scd_hf.corpora.rows.columns import find_column, free_name, json_value
from scd_hf.corpora.rows.labels import polarity_label
from scd_hf.errors import InputError
from scd_hf.records import DEFAULT_LABEL, PASSED_OVER_LABELS, POLARITIES, SIGNAL_LABELS, STATEMENT_LABELS, Target
from scd_hf.text.spans import whole_span

TARGETS_HINT = 'write targets as a list like [{"start": 4, "end": 11}]'
SPAN_KEYS = ("start", "end", "text", "label")
# A `Dataset` gives None for these where a span lacks them.
OPTIONAL_KEYS = ("score", "opinions", "categories")
# A record's other lists of spans, with the labels that each allows.
SPAN_LISTS = {
    "implicit": (),
    "statements": STATEMENT_LABELS,
    "signals": SIGNAL_LABELS,
    "passed_over": PASSED_OVER_LABELS,
    "sections": STATEMENT_LABELS,
}


def checked_targets(targets: Any, text: str, place: str) -> list[Target]:
    """Check a user's targets against their text.

    Args:
        targets: A list of spans, or that list as JSON.
        text: The text in which their offsets count.
        place: Where they stand, for messages.

    Returns:
        One target for each distinct span, in text order. Of a repeated span the first stays, with the opinions of all.

    Raises:
        InputError: A span has no offsets, lies outside the text, or quotes other words than it covers.
    """
    if isinstance(targets, str):  # A table's cell can hold the list only as JSON.
        try:
            targets = json_value(json.loads(targets), place)
        except (ValueError, RecursionError):
            raise InputError(f"{place}: 'targets' is not JSON; {TARGETS_HINT}, or rename the column") from None
    if not isinstance(targets, list):
        raise InputError(f"{place}: 'targets' is not a list; {TARGETS_HINT}")
    distinct: dict[tuple[int, int], dict[str, Any]] = {}
    for given in targets:
        target = _checked_span(given, "target", text, place, DEFAULT_LABEL)
        first = distinct.setdefault((target["start"], target["end"]), target)
        if "opinions" in target:
            value = target.pop("opinions")
            if (opinions := checked_spans("opinions", value, text, place)) is None:
                target[free_name("opinions", {"opinions", *target})] = value
            else:
                known = first.setdefault("opinions", [])
                known += [opinion for opinion in opinions if opinion not in known] if known else opinions
    return [cast(Target, distinct[span]) for span in sorted(distinct)]


def checked_spans(key: str, value: Any, text: str, place: str) -> list[dict[str, Any]] | None:
    """None if the value is no list of spans, but something of the user's own under the same name."""
    if isinstance(value, str):
        value = list_in_cell(value, place)
    if not isinstance(value, list) or not all(isinstance(item, dict) and find_column(item, "start") for item in value):
        return None
    if not (labels := SPAN_LISTS.get(key)):
        return [_checked_span(item, "opinion", text, place) for item in value]
    kind = key.removesuffix("s")
    spans = sorted((_checked_span(item, kind, text, place) for item in value), key=lambda span: span["start"])
    for span in spans:
        if key == "sections":
            del span["text"]
            if "label" not in span and isinstance(span.get("question"), str):
                continue
        given = span.get("label", "")
        span["label"] = polarity_label(given).strip().upper()
        if span["label"] not in labels:
            raise InputError(
                f"{place}: {kind} {span['start']}..{span['end']} has the label {given[:40]!r}; "
                f"give it one of {', '.join(labels)}"
            )
    for first, second in pairwise(spans if key != "signals" else ()):
        if second["start"] < first["end"]:
            raise InputError(
                f"{place}: the {key} {first['start']}..{first['end']} and {second['start']}..{second['end']} overlap; "
                "end one where the other starts"
            )
    return spans


def checked_polarities(value: Any, place: str) -> list[str] | None:
    """None if the value is something of the user's own. A table's cell may hold JSON, or one polarity."""
    if isinstance(value, str):
        value = [value] if polarity_label(value) in POLARITIES else list_in_cell(value, place)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        return None
    if unknown := [item for item in value if polarity_label(item) not in POLARITIES]:
        raise InputError(f'{place}: {unknown[0][:40]!r} is not a polarity; write polarities like ["NEG", "POS"]')
    return [label for label in STATEMENT_LABELS if label in map(polarity_label, value)]


def list_in_cell(cell: str, place: str) -> list[Any] | None:
    try:
        return json_value(json.loads(cell), place) if cell.startswith("[") else None
    except (ValueError, RecursionError):
        return None


def same_words(quoted: str, text: str) -> bool:
    """Labelling tools collapse and trim the blanks in what they quote."""
    return quoted.split() == text.split()


def whole_number(value: Any, what: str, place: str) -> int:
    try:
        return value if type(value) is int else int(str(value).removesuffix(".0"))
    except ValueError:
        raise InputError(f"{place}: {what} is {value!r:.40}, not a whole number; count from 0") from None


def _checked_span(given: Any, kind: str, text: str, place: str, default_label: str | None = None) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{place}: {kind} {str(given)[:40]!r} has no offsets; {TARGETS_HINT}")
    rest = {key: value for key, value in given.items() if value is not None or key not in OPTIONAL_KEYS}
    start, end, quoted, label = [rest.pop(find_column(rest, key), None) for key in SPAN_KEYS]
    if start is None or end is None:
        raise InputError(f"{place}: {kind} {str(given)[:40]!r} has no offsets; {TARGETS_HINT}")
    start, end = whole_number(start, "a span's 'start'", place), whole_number(end, "a span's 'end'", place)
    if not 0 <= start < end <= len(text) or text[start:end].isspace():
        raise InputError(
            f"{place}: {kind} {start}..{end} is empty or outside the text of {len(text)} characters; "
            "count characters from 0, end exclusive"
        )
    if quoted is not None and quoted != text[start:end] and not same_words(str(quoted), text[start:end]):
        raise InputError(
            f"{place}: {kind} {start}..{end} covers {text[start:end][:60]!r}, not {str(quoted)[:60]!r}; "
            "correct the offsets (characters from 0, end exclusive)"
        )
    if isinstance(label, list | dict):
        raise InputError(f"{place}: {kind} {start}..{end} has a {type(label).__name__} as its label; give one name")
    start, end = whole_span(text, start, end)
    span = {"start": start, "end": end, "text": text[start:end]}
    if label := default_label if label in (None, "") else str(label):
        span["label"] = label
    return span | rest
