"""From a tagger's logits to logits whose argmax is the decision.

In a new domain a tagger ranks words better than it judges how many are targets. So a word is a target when the
log-odds of 1 − P(O) pass a threshold that was fitted to the target's text. Without one, the likelier side wins.
"""

from collections.abc import Mapping

import torch
from torch import nn

from .opinion_head import split_links
from .polarity_head import with_types
from .statement_head import STATEMENT_COLUMNS, decide_statements
from .tidy import compound_mean, continues_compound, needless_openers
from .words import opens_sentence, segment_mean

NEVER = -1e4
# Neighbouring target words are one span, unless the log-odds of B against I pass this. Checkpoints depend on it.
NEW_SPAN_LOG_ODDS = 3.0


class DecisionRule(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("is_fitted", torch.tensor(False))
        self.register_buffer("threshold", torch.tensor(0.0))
        # The target rate: the fraction of the target domain's words that the threshold makes targets.
        self.register_buffer("share", torch.tensor(0.0))

    def forward(self, logits: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if not self.is_fitted or len(logits) == 0:
            return logits
        return decide(logits, lengths, target_log_odds(logits) - self.threshold)

    def reset(self) -> None:
        self.is_fitted.fill_(False)
        self.threshold.zero_()

    def fit(self, logits: torch.Tensor, target_rate: float) -> None:
        self.threshold.fill_(threshold_for(target_log_odds(logits), target_rate))
        self.share.fill_(target_rate)
        self.is_fitted.fill_(True)


def target_log_odds(logits: torch.Tensor) -> torch.Tensor:
    """The logit of 1 − P(O)."""
    return logits[:, 1:].logsumexp(1) - logits[:, 0]


def threshold_for(scores: torch.Tensor, target_rate: float) -> float:
    """The value that `target_rate` of the scores pass. It lies between two, so rounding moves no word across it."""
    descending = scores.sort(descending=True).values
    count = round(target_rate * len(scores))
    return float(descending[count - 1 : count + 1].mean() if count else descending[0] + 1)


def widened(margin: torch.Tensor, lengths: torch.Tensor, slack: float) -> torch.Tensor:
    """Neighbours that fall short by less than `slack` join a span. They never make one of their own."""
    if not slack:
        return margin
    is_near = margin > -slack
    run = (~(is_near & is_near.roll(1)) | opens_sentence(lengths)).cumsum(0) - 1
    best = margin.scatter_reduce(0, run, margin, "amax", include_self=False)[run]
    return torch.minimum(margin + slack, best)


def decide(
    logits: torch.Tensor,
    lengths: torch.Tensor,
    margin: torch.Tensor,
    word_classes: torch.Tensor | None = None,
    are_targets: bool = True,
) -> torch.Tensor:
    """Make well-formed spans of the words whose `margin` is positive. O gets the logit 0, and the best tag `margin`.

    With `word_classes`, the spans are tidied.
    """
    begin, inside = logits[:, 1::2], logits[:, 2::2]
    may_continue = (begin.logsumexp(1) - inside.logsumexp(1) < NEW_SPAN_LOG_ODDS) & ~opens_sentence(lengths)

    def continuing(margin: torch.Tensor) -> torch.Tensor:
        return may_continue & (margin > 0) & (margin > 0).roll(1)

    if word_classes is not None:
        margin = compound_mean(margin, word_classes, lengths)
        may_continue |= continues_compound(word_classes, lengths)
        if are_targets:
            margin = margin.masked_fill(needless_openers(continuing(margin), word_classes), NEVER)
    continues = continuing(margin)

    # The words of a span vote on its type.
    span = (~continues).cumsum(0) - 1
    types = segment_mean(torch.logaddexp(begin, inside).log_softmax(1), span.bincount())[span]
    types = margin[:, None] + (types - types.amax(1, keepdim=True))
    decided = torch.zeros_like(logits)
    decided[:, 1::2] = types.masked_fill(continues[:, None], NEVER)
    decided[:, 2::2] = types.masked_fill(~continues[:, None], NEVER)
    return decided


def decide_all(
    logits: torch.Tensor,
    heads: Mapping[str, torch.Tensor],
    lengths: torch.Tensor,
    word_classes: torch.Tensor | None,
    rule: DecisionRule,
    slack: float,
) -> torch.Tensor:
    """A row for each word: its tag's logits as a target, and then the columns of the heads that the model has.

    Those are its tag's logits as an opinion and its two link vectors, and last what `decide_statements` gives.
    """
    if not (heads or slack) and word_classes is None:
        return rule(logits, lengths)
    polarity, statements = heads.get("polarity"), []
    if "statements" in heads:
        statements = [decide_statements(heads["statements"], lengths)]
        polarity = None if polarity is None else without_contradiction(polarity, statements[0][:, -STATEMENT_COLUMNS])
    typed = logits if polarity is None else with_types(logits, polarity)
    targets = decide(typed, lengths, widened(target_log_odds(logits) - rule.threshold, lengths, slack), word_classes)
    if "opinions" not in heads:
        return torch.cat([targets, *statements], dim=1)
    tags, *links = split_links(heads["opinions"])
    margin = widened(target_log_odds(tags).masked_fill(targets.argmax(1) > 0, NEVER), lengths, slack)
    opinions = decide(with_types(tags, polarity), lengths, margin, word_classes, are_targets=False)
    return torch.cat([targets, opinions, *links, *statements], dim=1)


def without_contradiction(polarity: torch.Tensor, statement_tags: torch.Tensor) -> torch.Tensor:
    """In a complaint, a word's odds of being positive go to its being negative, and in praise the other way round."""
    negative, neutral, positive = polarity.unbind(1)
    label, either = (statement_tags + 1) // 2, torch.logaddexp(negative, positive)
    negative = torch.where(label == 1, either, torch.where(label == 2, either - 20, negative))
    positive = torch.where(label == 2, either, torch.where(label == 1, either - 20, positive))
    return torch.stack([negative, neutral, positive], dim=1)


def as_continuation(logits: torch.Tensor) -> torch.Tensor:
    """The same decision for a word's later tokens: B turns to I."""
    later = logits.clone()
    later[:, 2::2] = torch.maximum(logits[:, 1::2], logits[:, 2::2])
    later[:, 1::2] = NEVER
    return later
