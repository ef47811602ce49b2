"""Label Studio's tasks, as it exports and imports them."""

from typing import Any

from scd_hf.corpora.rows import record_from_row
from scd_hf.errors import InputError
from scd_hf.records import Record


def is_task(item: Any, text_column: str | None) -> bool:
    has_own_text = isinstance(item, dict) and (text_column or "text") in item
    return isinstance(item, dict) and isinstance(item.get("data"), dict) and not has_own_text


def record_from_task(task: dict[str, Any], place: str, text_column: str | None) -> Record:
    """The last annotation that was not cancelled gives the targets. Predictions are a model's guesses, not labels."""
    try:
        annotations = [item for item in task.get("annotations") or [] if not item.get("was_cancelled")]
        targets = None
        if annotations:
            values = [result.get("value") or {} for result in annotations[-1]["result"]]
            targets = [_target(value) for value in values if "labels" in value]
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{place}: the annotations are not in Label Studio's form; export the tasks as JSON") from None
    return record_from_row({**task["data"], "targets": targets}, place, text_column)


def _target(value: dict[str, Any]) -> dict[str, Any]:
    # Label Studio writes a line break within a span as `\n`, so such a quotation cannot be compared with the text.
    quoted = None if "\\n" in (value.get("text") or "") else value.get("text")
    labels = [value["labels"]] if isinstance(value["labels"], str) else value["labels"]
    return {"start": value["start"], "end": value["end"], "text": quoted, "label": next(iter(labels), None)}
