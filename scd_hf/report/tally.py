"""Count a stream of predictions without keeping it."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from scd_hf.errors import InputError
from scd_hf.records import DEFAULT_LABEL
from scd_hf.report.examples import Example, context_of, keep_if_good
from scd_hf.report.forms import fold
from scd_hf.text.sentences import record_sentences


@dataclass(slots=True)
class FormCounts:
    """All that is known of one case-folded form."""

    spellings: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    candidates: dict[str, list[Example]] = field(default_factory=dict)
    # Numbers, not a count: plurals merge only at the end, and a review with both forms must count once.
    reviews: "array[int]" = field(default_factory=lambda: array("I"))


class Tally:
    def __init__(self, group_by: str | None = None) -> None:
        self.group_by = group_by
        self.forms: defaultdict[str, FormCounts] = defaultdict(FormCounts)
        self.labels: Counter[str] = Counter()
        self.reviews = 0
        self.reviews_with_targets = 0
        self.group_sizes: Counter[str] = Counter()
        self.group_of_review: list[str] = []
        self._group_names: dict[str, str] = {}

    def add(self, record: dict[str, Any]) -> None:
        if self.group_by is not None:
            self._add_group(record, self.group_by)
        text = record.get("text") or ""
        targets = [target for target in record.get("targets") or [] if text[target["start"] : target["end"]].strip()]
        if targets:
            sentences = record_sentences(record)
            for target in targets:
                self._add_mention(text, sentences, target)
            self.reviews_with_targets += 1
        self.reviews += 1

    def _add_group(self, record: dict[str, Any], column: str) -> None:
        if self.reviews == 0 and column not in record:
            columns = ", ".join(repr(name) for name in record if name not in ("targets", "is_sentence"))
            raise InputError(f"The first record has no column {column!r} to group by. Choose one of: {columns}.")
        name = _group_name(record.get(column))
        self.group_sizes[name] += 1
        self.group_of_review.append(self._group_names.setdefault(name, name))  # One string a group, not one a review.

    def _add_mention(self, text: str, sentences: list[tuple[int, int]], target: dict[str, Any]) -> None:
        start, end, label = target["start"], target["end"], target.get("label") or DEFAULT_LABEL
        spelling = " ".join(text[start:end].split())
        form = self.forms[fold(spelling)]
        form.spellings[spelling] += 1
        form.labels[label] += 1
        form.reviews.append(self.reviews)
        self.labels[label] += 1

        before, after = context_of(text, sentences, start, end)
        example = Example(before, text[start:end], after, label, target.get("score") or 0.0, self.reviews)
        keep_if_good(form.candidates.setdefault(label, []), example)


def _group_name(value: Any) -> str:
    """The value as text, with 5 and 5.0 alike, and "" for every kind of missing value."""
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
