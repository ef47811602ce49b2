"""The decisions on words, back to character spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from scd_hf.inference.statements import align_polarities, read_statements, statement_columns
from scd_hf.inference.voices import drop_passed_over
from scd_hf.inference.windows import Window
from scd_hf.modeling.opinion_head import split_links
from scd_hf.records import Opinion, Record, Span, Target
from scd_hf.text.failures import blaming
from scd_hf.text.spans import tags_to_spans, without_overlaps

if TYPE_CHECKING:
    from scd_hf.modeling import ScdConfig

# An opinion is about each target that is more likely than not, or else about the likeliest, if it has these log-odds.
LEAST_LINK = -1.0
# In words. The head has learnt on sentences, and knows nothing of the distances in a text without full stops.
FARTHEST_LINK = 40
SPAN_KEYS = ("targets", "implicit", "statements", "signals", "passed_over")


class _Sentence(NamedTuple):
    rows: slice  # of the decisions, once those on context are taken out
    words: list[list[int]]  # their offsets


def annotated(
    records: Sequence[Record], windows: Sequence[Window], decisions: torch.Tensor, config: "ScdConfig"
) -> list[Record]:
    """The records with what the model found in place of any labels. `decisions` has a row for each window's words."""
    found = [_no_spans(config) for _ in records]
    if windows:
        decoder = _Decoder(decisions.float().cpu()[_owned_rows(windows)], config)
        for number, sentences in _sentences_by_record(windows):
            with blaming(records[number]["text"]):
                found[number] = decoder.spans(records[number], sentences)
    return [_with_spans(record, spans) for record, spans in zip(records, found, strict=True)]


def _no_spans(config: "ScdConfig") -> dict[str, list[Any]]:
    """A key for each kind of span that the model looks for."""
    keys = ["targets"]
    if config.opinion_head:
        keys.append("implicit")
    if config.statement_head:
        keys += ["statements", "signals"]
        if config.voices:
            keys.append("passed_over")
    return {key: [] for key in keys}


def _with_spans(record: Record, spans: dict[str, list[Any]]) -> Any:
    columns = {key: value for key, value in record.items() if key not in SPAN_KEYS}
    return {"text": record["text"], **spans, **columns}


def _owned_rows(windows: Sequence[Window]) -> np.ndarray:
    rows: list[int] = []
    first = 0
    for window in windows:
        rows += range(first + window.owned.start, first + window.owned.stop)
        first += len(window.words)
    return np.array(rows)


def _sentences_by_record(windows: Sequence[Window]) -> Iterator[tuple[int, list[_Sentence]]]:
    """Each record's number, and its sentences with their windows joined."""
    first = 0
    for number, of_record in groupby(windows, lambda window: window.record):
        sentences = []
        for _, of_sentence in groupby(of_record, lambda window: window.sentence):
            words = [word for window in of_sentence for word in window.words[window.owned].tolist()]
            sentences.append(_Sentence(slice(first, first + len(words)), words))
            first += len(words)
        yield number, sentences


class _Tags:
    """Each word's likeliest tag, and its probability."""

    def __init__(self, logits: torch.Tensor, config: "ScdConfig") -> None:
        scores, tags = logits.softmax(1).max(1)
        self.scores, self.tags = scores.tolist(), [config.id2label[tag] for tag in tags.tolist()]

    def spans(self, text: str, sentence: _Sentence) -> list[Any]:
        return tags_to_spans(text, sentence.words, self.tags[sentence.rows], self.scores[sentence.rows])


class _Decoder:
    """Takes the columns apart as `decide_all` has laid them out."""

    def __init__(self, decisions: torch.Tensor, config: "ScdConfig") -> None:
        self.config = config
        if config.statement_head:
            width = statement_columns(config.voices)
            self.statement_rows = decisions[:, -width:].numpy()
            decisions = decisions[:, :-width]
        if config.opinion_head:
            tags, as_target, as_opinion = split_links(decisions)
            self.as_target, self.as_opinion = as_target.numpy(), as_opinion.numpy()
            decisions, opinion_logits = tags.chunk(2, dim=1)
            self.opinion_tags = _Tags(opinion_logits, config)
        self.target_tags = _Tags(decisions, config)

    def spans(self, record: Record, sentences: list[_Sentence]) -> dict[str, list[Any]]:
        found = _no_spans(self.config)
        for sentence in sentences:
            targets = self.target_tags.spans(record["text"], sentence)
            found["targets"] += targets
            if self.config.opinion_head:
                opinions = self.opinion_tags.spans(record["text"], sentence)
                found["implicit"] += self._link(targets, opinions, sentence)
        if self.config.statement_head:
            found |= read_statements(record, [(self.statement_rows[rows], words) for rows, words in sentences])
            found["statements"] = without_overlaps(record["text"], found["statements"])
            drop_passed_over(found)
        # A head with voices has judged each answer itself, and a contented one keeps its praise.
        if not self.config.voices:
            align_polarities(found, [section for section in record.get("sections", ()) if "label" in section])
        align_polarities(found, found.get("statements", ()))
        return found

    def _link(self, targets: list[Target], opinions: list[Opinion], sentence: _Sentence) -> list[Opinion]:
        """Give each target its opinions, and return the opinions that are about none."""
        for target in targets:
            target["opinions"] = []
        if not (targets and opinions):
            return opinions
        target_places, target_vectors = _mean_vectors(targets, sentence.words, self.as_target[sentence.rows])
        opinion_places, opinion_vectors = _mean_vectors(opinions, sentence.words, self.as_opinion[sentence.rows])
        log_odds = opinion_vectors @ target_vectors.T
        log_odds[abs(opinion_places[:, None] - target_places) > FARTHEST_LINK] = -np.inf
        is_likeliest = log_odds == log_odds.max(1, keepdims=True)
        is_linked = log_odds > np.where(is_likeliest, LEAST_LINK, 0)

        implicit = []
        for opinion, links in zip(opinions, is_linked, strict=True):
            (linked,) = links.nonzero()
            for number in linked:
                span: Opinion = {"start": opinion["start"], "end": opinion["end"], "text": opinion["text"]}
                targets[number]["opinions"].append(span)
            if len(linked) == 0:
                implicit.append(opinion)
        return implicit


def _mean_vectors(spans: Sequence[Span], words: list[list[int]], vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each span, the number of its first word and the mean of its words' vectors."""
    firsts, means = [], []
    for span in spans:
        first = bisect_right(words, span["start"], key=lambda word: word[1])
        stop = bisect_left(words, span["end"], key=lambda word: word[0])
        firsts.append(first)
        means.append(vectors[first:stop].sum(0) / max(stop - first, 1))
    return np.array(firsts), np.array(means)
