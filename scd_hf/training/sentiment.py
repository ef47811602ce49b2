"""The phases of the polarity head and the opinion head. Each learns only from the sentences that label its task."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.modeling.opinion_head import split_links
from scd_hf.records import POLARITIES, Opinion, Record, Span
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.encoded_text import EncodedText, words_of
from scd_hf.training.losses import Loss
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import UNTAGGED, Batch, SentenceSet

LINK_WEIGHT = 0.3
# An opinion's word holds a bit for each target of its sentence.
MAX_TARGETS = 62

# Gives the rows of a text's words that a span touches.
Rows = Callable[[Span], slice]


@dataclass(frozen=True)
class HeadLoss(Loss):
    head: str

    def trained_parts(self, model: ScdForTokenClassification, role: Role | None) -> nn.ModuleDict:
        return nn.ModuleDict({self.head: model.heads[self.head]})

    def value(
        self, model: ScdForTokenClassification, batch: Batch, role: Role | None, args: ScdTrainingArguments
    ) -> torch.Tensor:
        logits = model.heads[self.head](words_of(model, batch.inputs).features, batch.lengths)
        if self.head == "polarity":
            return nn.functional.cross_entropy(logits, batch.tags, logits.new_tensor([1, args.neutral_weight, 1]))
        return opinion_loss(logits, batch)


def fit_heads(run: Run) -> None:
    """On the sources, before the method's phases."""
    args = run.args
    tasks = {"polarity": (polarity_set, args.polarity_steps), "opinions": (opinion_set, args.opinion_steps)}
    for name, (set_of, steps) in tasks.items():
        if name not in run.model.heads:
            continue
        head = run.model.heads[name]
        if sets := [part for part in map(set_of, run.domains.labelled_sets()) if len(part.sentences)]:
            for which, buffer in enumerate((head.feature_mean, head.feature_deviation)):
                buffer.copy_(torch.stack([part.text.moments[which] for part in run.domains.sources]).mean(0))
            run.fit(Phase(name, sets, steps, args.learning_rate, HeadLoss(name), role=None))


def head_steps(run: Run) -> int:
    """The steps that the settings give to all heads but the taggers."""
    args = run.args
    steps = {"polarity": args.polarity_steps, "opinions": args.opinion_steps}
    steps["statements"] = args.statement_steps if run.domains.statements else 0
    return sum(steps[name] for name in run.model.heads)


def opinion_loss(logits: torch.Tensor, batch: Batch) -> torch.Tensor:
    """The opinions' tags, and for each pair of a target's word and an opinion's word, whether they are linked."""
    (tag_logits, as_target, as_opinion), (tags, target_bit, linked_bits) = split_links(logits), batch.tags.unbind(1)
    sentence, in_target, in_opinion = torch.repeat_interleave(batch.lengths), target_bit > 0, tags > 0
    is_pair = sentence[in_target, None] == sentence[in_opinion]
    is_linked = (target_bit[in_target, None] & linked_bits[in_opinion]) > 0
    log_odds = as_target[in_target] @ as_opinion[in_opinion].T
    links = nn.functional.binary_cross_entropy_with_logits(log_odds, is_linked.float(), is_pair, reduction="sum")
    return nn.functional.cross_entropy(tag_logits, tags) + LINK_WEIGHT * links / is_pair.sum().clamp(min=1)


def polarity_set(part: SentenceSet) -> SentenceSet:
    """Opinion words count too, since an opinion without a target takes its polarity from this head."""
    tags = np.full(part.text.lengths.sum(), UNTAGGED)
    for record, rows in sentence_rows(part.text):
        for span in (*_opinions(record), *record["targets"]):
            if span.get("label") in POLARITIES:
                tags[rows(span)] = POLARITIES.index(span["label"])
    is_labelled = part.text.sentences_with(torch.from_numpy(tags != UNTAGGED))
    return replace(part, sentences=np.flatnonzero(is_labelled), tags=torch.from_numpy(tags))


def opinion_set(part: SentenceSet) -> SentenceSet:
    """For each word: its tag, the bit of the target that it is in, and the bits of those that its opinion is about."""
    tags = np.zeros((part.text.lengths.sum(), 3), dtype=np.int64)
    is_labelled = []
    for record, rows in sentence_rows(part.text):
        is_labelled.append("implicit" in record)
        for words in map(rows, _opinions(record)):
            tags[words, 0] = 2
            tags[words, 0][:1] = 1
        for number, target in enumerate(record["targets"][:MAX_TARGETS]):
            tags[rows(target), 1] = 1 << number
            for opinion in target.get("opinions", ()):
                tags[rows(opinion), 2] |= 1 << number
    return replace(part, sentences=np.flatnonzero(is_labelled), tags=torch.from_numpy(tags))


def _opinions(record: Record) -> list[Opinion]:
    return [*record.get("implicit", ()), *(one for target in record["targets"] for one in target.get("opinions", ()))]


def sentence_rows(text: EncodedText) -> Iterator[tuple[Record, Rows]]:
    for window, first in zip(text.windows, text.starts.tolist(), strict=True):
        starts, ends = window.words.T.tolist()

        def rows(span: Span, first: int = first, starts: list[int] = starts, ends: list[int] = ends) -> slice:
            return slice(first + bisect_right(ends, span["start"]), first + bisect_left(starts, span["end"]))

        yield text.records[window.record], rows
