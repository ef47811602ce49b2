"""Statements: the clauses that complain or praise, whether or not they name a target.

The head answers two questions. Of each sentence: does it complain, praise, or speak of a signal? Of each word: given
those answers, which statement is it in? So a corpus that marks no clauses still teaches the first.

With `config.voices` it also says whose each word is, and whether the sentence would take its polarity from a question.
Those columns come first, so that all the others lie at the same place from the end with or without them.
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
VOICES = (
    "CUSTOMER",
    "OTHER",  # a badge, a footer, a sentence of a reply
    "OTHER_TURN",  # "Reply from the owner:", after which someone else speaks
    "CUSTOMER_TURN",  # "Visitor:", after which the customer speaks again
    "QUESTION",  # a form's question that asks for no polarity
    "NEG_QUESTION",  # "What should we improve?"
    "POS_QUESTION",
)
# The voices, and for each polarity: is all of the sentence a statement of it, if a question has asked for that?
VOICE_COLUMNS = len(VOICES) + len(STATEMENT_LABELS)
STATEMENT_COLUMNS = 1 + len(SENTENCE_LABELS)  # of a decision: the tag, and the sentence's log-odds
RULED_OUT = -1e4
HIDDEN_SIZE = 128


class StatementHead(SentimentHead):
    def __init__(self, config: "ScdConfig") -> None:
        super().__init__(config, 3 + len(TAGS) // 2)
        width = self.state_size + (config.projection_size or config.feature_size)
        self.sentence_classifier = nn.Sequential(
            nn.Dropout(config.state_dropout),
            nn.Linear(2 * width, HIDDEN_SIZE),
            nn.GELU(),
            nn.Linear(HIDDEN_SIZE, len(SENTENCE_LABELS)),
        )
        if config.voices:
            self.word_voices = nn.Linear(self.state_size, len(VOICES))
            self.sentence_voices = nn.Linear(HIDDEN_SIZE, VOICE_COLUMNS)

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """For each word, the three parts that `split_columns` names."""
        words = self.project(self.standardise(features))
        logits, states = self.classify(words, lengths)
        both = torch.cat([states, words], dim=1)
        hidden = self.sentence_classifier[:-1](torch.cat([segment_mean(both, lengths), segment_max(both, lengths)], 1))
        log_odds = self.sentence_classifier[-1](hidden).float().repeat_interleave(lengths, 0)
        columns = [with_types(logits[:, :3], logits[:, 3:]), log_odds]
        if self.config.voices:
            of_words = nn.functional.pad(self.word_voices(states), (0, len(STATEMENT_LABELS)))
            columns.insert(0, (of_words + self.sentence_voices(hidden).repeat_interleave(lengths, 0)).float())
        return torch.cat(columns, dim=1)


def split_columns(rows: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """The `VOICE_COLUMNS`, if the head has them; the logits of `TAGS`; the sentence's log-odds of `SENTENCE_LABELS`."""
    return rows.split([rows.shape[1] - len(TAGS) - len(SENTENCE_LABELS), len(TAGS), len(SENTENCE_LABELS)], dim=1)


def given_polarities(tag_logits: torch.Tensor, has_polarity: torch.Tensor) -> torch.Tensor:
    """The tags' log-probabilities, once it is known whether each word's sentence complains and whether it praises."""
    ruled_out = nn.functional.pad(~has_polarity.repeat_interleave(2, dim=1), (1, 2 * len(HEADINGS)))
    return tag_logits.masked_fill(ruled_out, RULED_OUT).log_softmax(1)


def decide_statements(rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """The head's rows, with the number of each word's tag in place of the tags' logits."""
    voices, tag_logits, log_odds = split_columns(rows)
    has_polarity = log_odds[:, : len(STATEMENT_LABELS)] > 0
    tags = _best_tags(given_polarities(tag_logits, has_polarity), lengths, has_polarity)
    return torch.cat([voices, tags[:, None].to(log_odds.dtype), log_odds], dim=1)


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
