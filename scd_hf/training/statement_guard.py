"""What keeps an adapted statement head near its teacher. It needs no labels."""

import torch

from scd_hf.modeling.decision import threshold_for
from scd_hf.modeling.statement_head import STATEMENT_LABELS, StatementHead, split_columns
from scd_hf.training.encoded_text import EncodedText


def sentence_log_odds(text: EncodedText, logits: torch.Tensor) -> torch.Tensor:
    """From the head's `logits`, for each sentence: does it complain, and does it praise?"""
    return split_columns(logits)[2][text.starts, : len(STATEMENT_LABELS)]


@torch.no_grad()
def hold_counts(head: StatementHead, student: torch.Tensor, teacher: torch.Tensor) -> torch.Tensor:
    """Move the head's bias so that as many sentences complain and praise as for the teacher. Returns its new log-odds.

    Self-training makes a few more complain, and on people's labels those are mostly wrong.
    """
    shifts = student.new_zeros(len(STATEMENT_LABELS))
    for column, (own, wanted) in enumerate(zip(student.T, (teacher > 0).sum(0).tolist(), strict=True)):
        if (own > 0).sum() != wanted:
            shifts[column] = threshold_for(own, wanted / len(own)) if wanted < len(own) else own.min() - 1
    bias = head.sentence_classifier[-1].bias
    bias[: len(shifts)] -= shifts.to(bias)
    return student - shifts


def polarity_agreement(student: torch.Tensor, teacher: torch.Tensor) -> float:
    """The F1 between two heads on which sentences complain, or on which praise if that is lower."""
    one, other = student > 0, teacher > 0
    f1 = (2 * (one & other).sum(0) + 1) / (one.sum(0) + other.sum(0) + 1)  # With the 1, two that find none agree.
    return float(f1.min())
