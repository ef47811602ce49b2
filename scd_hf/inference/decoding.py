"""The decisions on words, back to character spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from scd_hf.inference.statements import align_polarities, read_statements, statement_columns
from scd_hf.inference.voices import drop_passed_over
from scd_hf.inference.windows import Window
from scd_hf.modeling.opinion_head import split_links
from scd_hf.records import Opinion, Record, Span, Target
from scd_hf.text.spans import tags_to_spans

if TYPE_CHECKING:
    from scd_hf.modeling import ScdConfig

# An opinion is about each target that is more likely than not, or else about the likeliest, if it has these log-odds.
LEAST_LINK = -1.0
# In words. The head has learnt on sentences, and knows nothing of the distances in a text without full stops.
FARTHEST_LINK = 40
SPAN_KEYS = ("targets", "implicit", "statements", "signals", "passed_over")


def annotated(
    records: Sequence[Record], windows: Sequence[Window], decisions: torch.Tensor, config: "ScdConfig"
) -> list[Record]:
    """The records with what the model found in place of any labels, from the packed decisions on the windows' words."""
    keys = SPAN_KEYS[: 1 + config.opinion_head] + (SPAN_KEYS[2 : 4 + config.voices] if config.statement_head else ())
    found: list[Any] = [{key: [] for key in keys} for _ in records]
    if windows:
        decisions = decisions.float().cpu()
        if config.statement_head:
            width = statement_columns(config.voices)
            decisions, statement_rows = decisions[:, :-width], decisions[:, -width:].numpy()
        reader = _Reader(decisions, config)
        for number, group in groupby(_sentences(windows), lambda sentence: sentence[0]):
            record, sentences = records[number], [(rows, words) for _, rows, words in group]
            for rows, words in sentences:
                for key, spans in zip(SPAN_KEYS, reader.spans(record["text"], rows, words), strict=False):
                    found[number][key] += spans
            if config.statement_head:
                found[number] |= read_statements(record, [(statement_rows[rows], words) for rows, words in sentences])
                drop_passed_over(found[number])
            # A head with voices has judged each answer itself, and a contented one keeps its praise.
            if not config.voices:
                align_polarities(found[number], [one for one in record.get("sections", ()) if "label" in one])
            align_polarities(found[number], found[number].get("statements", ()))
    return [
        {"text": record["text"]} | spans | {key: value for key, value in record.items() if key not in SPAN_KEYS}
        for record, spans in zip(records, found, strict=True)
    ]


def _sentences(windows: Sequence[Window]) -> Iterator[tuple[int, list[int], list[list[int]]]]:
    """Each sentence's record, and the rows and offsets of its words."""
    row = 0
    for (record, _), parts in groupby(windows, lambda window: (window.record, window.sentence)):
        rows: list[int] = []
        words = []
        for window in parts:
            rows += range(row + window.owned.start, row + window.owned.stop)
            words += window.words[window.owned].tolist()
            row += len(window.words)
        yield record, rows, words


class _Reader:
    def __init__(self, decisions: torch.Tensor, config: "ScdConfig") -> None:
        self.tag_names = np.array([config.id2label[index] for index in range(len(config.id2label))], dtype=object)
        if config.opinion_head:
            decisions, as_target, as_opinion = split_links(decisions)
            self.as_target, self.as_opinion = as_target.numpy(), as_opinion.numpy()
        self.scores_and_tags = [
            [values.numpy() for values in logits.softmax(1).max(1)]
            for logits in decisions.split(len(self.tag_names), 1)
        ]

    def spans(self, text: str, rows: list[int], words: list[list[int]]) -> list[Any]:
        """The sentence's targets and, with an opinion head, its opinions that are about none of them."""
        spans: list[Any] = [
            tags_to_spans(text, words, self.tag_names[tags].tolist(), scores[rows].tolist()) if tags.any() else []
            for scores, all_tags in self.scores_and_tags
            for tags in [all_tags[rows]]
        ]
        return spans if len(spans) == 1 else [spans[0], self._link(spans[0], spans[1], rows, words)]

    def _link(
        self, targets: list[Target], opinions: list[Opinion], rows: list[int], words: list[list[int]]
    ) -> list[Opinion]:
        """Give each target its opinions, and return the others."""
        for target in targets:
            target["opinions"] = []
        if not (targets and opinions):
            return opinions
        starts, ends = zip(*words, strict=True)

        def vectors(spans: Sequence[Span], of_words: np.ndarray) -> np.ndarray:
            places = (rows[bisect_right(ends, span["start"]) : bisect_left(starts, span["end"])] for span in spans)
            return np.array([of_words[place].sum(0) / max(len(place), 1) for place in places])

        log_odds = vectors(opinions, self.as_opinion) @ vectors(targets, self.as_target).T
        first_words = [np.searchsorted(starts, [span["start"] for span in spans]) for spans in (opinions, targets)]
        log_odds[abs(np.subtract.outer(*first_words)) > FARTHEST_LINK] = -np.inf
        is_linked = (log_odds > 0) | ((log_odds == log_odds.max(1, keepdims=True)) & (log_odds > LEAST_LINK))
        for opinion, target_number in np.argwhere(is_linked).tolist():
            one = opinions[opinion]
            targets[target_number]["opinions"].append({"start": one["start"], "end": one["end"], "text": one["text"]})
        return [opinion for opinion, links in zip(opinions, is_linked, strict=True) if not links.any()]
