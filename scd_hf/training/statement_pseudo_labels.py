"""Pseudo-labels for the statement head.

The head reads a sentence alone. The second view corrects its answers, so it learns most where the two disagree.
"""

import torch

from scd_hf.modeling.statement_head import STATEMENT_LABELS, decide_statements, split_columns
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.second_view import second_view
from scd_hf.training.statement_voices import own_voice_labels

# Above 1, since evidence that was fitted to the teacher's imperfect answers looks weaker than it is.
SECOND_VIEW_WEIGHT = 2.0
TEMPERATURE = 0.5


def statement_pseudo_labels(text: EncodedText, logits: torch.Tensor) -> torch.Tensor:
    """From the head's `logits`, for `statement_loss`. Signals and voices are taught as they are, and so stay."""
    lengths, count = torch.from_numpy(text.lengths), len(STATEMENT_LABELS)
    voices, tag_logits, log_odds = split_columns(logits)
    polarities, signals = log_odds[:, :count], log_odds[:, count:]
    evidence = second_view(text, polarities[text.starts].sigmoid()).repeat_interleave(lengths, 0)
    polarities = (polarities + SECOND_VIEW_WEIGHT * evidence) / TEMPERATURE
    decided = decide_statements(torch.cat([tag_logits, polarities, signals], dim=1), lengths)
    labels = torch.cat([decided[:, :1], decided[:, 1:].sigmoid(), torch.ones_like(log_odds)], dim=1)
    return torch.cat([labels, own_voice_labels(voices)], dim=1) if voices.shape[1] else labels
