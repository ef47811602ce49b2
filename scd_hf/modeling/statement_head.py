"""Statements: the clauses that complain or praise, whether or not they name a target.

The head answers two questions. Of each sentence: does it complain, praise, or speak of a signal? Of each word: given
those answers, which statement is it in? So a corpus that marks no clauses still teaches the first.
"""

from typing import TYPE_CHECKING

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from .head import SentimentHead
from .polarity_head import with_types
from .words import segment_max, segment_mean

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig

# Checkpoints depend on these orders.
STATEMENT_LABELS = ("NEG", "POS")
HEADINGS = ("CONS", "PROS")  # They give their polarity to the sentences that follow.
SIGNALS = ("LEAVING", "ESCALATING", "HARM")
NON_ANSWER = "NON_ANSWER"  # "No comment"
SENTENCE_LABELS = (*STATEMENT_LABELS, *SIGNALS, NON_ANSWER)
TAGS = ("O", *(f"{prefix}-{name}" for name in (*STATEMENT_LABELS, *HEADINGS) for prefix in "BI"))
RULED_OUT = -1e4


class StatementHead(SentimentHead):
    def __init__(self, config: "ScdConfig") -> None:
        super().__init__(config, 3 + len(TAGS) // 2)
        width = self.state_size + (config.projection_size or config.feature_size)
        self.sentence_classifier = nn.Sequential(
            nn.Dropout(config.state_dropout), nn.Linear(2 * width, 128), nn.GELU(), nn.Linear(128, len(SENTENCE_LABELS))
        )

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """For each word, the logits of `TAGS`, and then its sentence's log-odds of `SENTENCE_LABELS`."""
        words = self.project(self.standardise(features))
        logits, states = self.classify(words, lengths)
        both = torch.cat([states, words], dim=1)
        sentences = self.sentence_classifier(torch.cat([segment_mean(both, lengths), segment_max(both, lengths)], 1))
        return torch.cat([with_types(logits[:, :3], logits[:, 3:]), sentences.float().repeat_interleave(lengths, 0)], 1)


def split_sentence_labels(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return rows[:, : -len(SENTENCE_LABELS)], rows[:, -len(SENTENCE_LABELS) :]


def given_polarities(tag_logits: torch.Tensor, has_polarity: torch.Tensor) -> torch.Tensor:
    """The tags' log-probabilities, once it is known whether each word's sentence complains and whether it praises."""
    ruled_out = nn.functional.pad(~has_polarity.repeat_interleave(2, dim=1), (1, 2 * len(HEADINGS)))
    return tag_logits.masked_fill(ruled_out, RULED_OUT).log_softmax(1)


def decide_statements(rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """For each word, the number of its tag, and then its sentence's log-odds."""
    tag_logits, log_odds = split_sentence_labels(rows)
    has_polarity = log_odds[:, : len(STATEMENT_LABELS)] > 0
    tags = _best_tags(given_polarities(tag_logits, has_polarity), lengths, has_polarity)
    return torch.cat([tags[:, None].to(log_odds.dtype), log_odds], dim=1)


def _best_tags(scores: torch.Tensor, lengths: torch.Tensor, has_polarity: torch.Tensor) -> torch.Tensor:
    """Viterbi's search for the likeliest well-formed tags that hold a statement of each polarity of the sentence.

    A state is a tag, and a bit for each polarity that has had its statement.
    """
    if len(scores) == 0:
        return scores.new_zeros(0, dtype=torch.long)
    lengths = lengths[lengths > 0]
    seen, tag = torch.cartesian_prod(torch.arange(4), torch.arange(len(TAGS))).to(scores.device).unbind(1)
    bit = (tag == TAGS.index("B-NEG")) + 2 * (tag == TAGS.index("B-POS"))
    continues = (tag > 0) & (tag % 2 == 0)
    may_follow = (seen == seen[:, None] | bit) & (~continues | ((tag[:, None] + 1) // 2 == tag // 2))
    transitions = torch.where(may_follow, 0.0, -torch.inf)

    # The longest sentences come first, so that each step works on those that have not ended.
    lengths_sorted, order = lengths.sort(descending=True, stable=True)
    padded = pad_sequence(scores.split(lengths.tolist()))[:, order]
    counts = (lengths_sorted > torch.arange(len(padded), device=scores.device)[:, None]).sum(1).tolist()
    best = torch.full((len(lengths), len(tag)), -torch.inf, device=scores.device)
    best[:, 0] = 0
    origins = []
    for step, count in enumerate(counts):
        so_far, origin = (best[:count, :, None] + transitions).max(1)
        best[:count] = so_far + padded[step, :count][:, tag]
        origins.append(origin)

    wanted = (has_polarity[:, 0] + 2 * has_polarity[:, 1])[lengths.cumsum(0) - 1][order]
    state = (best + RULED_OUT * (seen != wanted[:, None])).argmax(1)
    path = torch.zeros(padded.shape[:2], dtype=torch.long, device=scores.device)
    for step, count in reversed(list(enumerate(counts))):
        path[step, :count] = tag[state[:count]]
        state[:count] = origins[step].gather(1, state[:count, None])[:, 0]
    return path.T[order.argsort()][torch.arange(len(padded), device=scores.device) < lengths[:, None]]
