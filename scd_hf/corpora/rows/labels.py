"""Polarity, as people and corpora spell it."""

from typing import Any

POLARITY_LABELS = {"positive": "POS", "negative": "NEG", "neutral": "NEU"}
POLARITY_WORDS = (
    POLARITY_LABELS | {label.lower(): label for label in POLARITY_LABELS.values()} | {"conflict": "conflict"}
)


def polarity_label(label: Any) -> Any:
    """POS, NEG or NEU for a polarity in a user's words. Any other label stays."""
    found = POLARITY_WORDS.get(label.strip().lower(), label) if isinstance(label, str) else label
    return "NEU" if found == "conflict" else found
