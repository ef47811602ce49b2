"""The decisions on words, back to character spans."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch

from scd_hf.inference.windows import Window
from scd_hf.records import Record
from scd_hf.text.spans import tags_to_spans


def find_targets(
    records: Sequence[Record], windows: Sequence[Window], decisions: torch.Tensor, id2label: dict[int, str]
) -> list[list[dict[str, Any]]]:
    """Each record's targets, from the packed decisions on the windows' words."""
    scores, tag_ids = (values.numpy() for values in decisions.float().softmax(1).cpu().max(1))
    targets: list[list[dict[str, Any]]] = [[] for _ in records]
    row = 0
    for (record, _), parts in groupby(windows, lambda window: (window.record, window.sentence)):
        rows: list[int] = []
        words = []
        for window in parts:
            rows += range(row + window.owned.start, row + window.owned.stop)
            words += window.words[window.owned].tolist()
            row += len(window.words)
        tags = [id2label[tag] for tag in tag_ids[rows].tolist()]
        targets[record] += tags_to_spans(records[record]["text"], words, tags, scores[rows].tolist())
    return targets
