"""The stock pipeline passes a whole review as one row of token ids. Here it is read as `predict` reads it."""

import torch
from torch.nn.utils.rnn import pad_sequence

from .network import Network
from .windows import Excerpt, split_into_sentences, split_into_windows
from .words import Words

# A book-length text has thousands of sentences, which must not all be in the encoder at once.
WINDOWS_AT_ONCE = 32


def encode_texts(model: Network, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[Words, torch.Tensor]:
    """The words of all rows' windows, and which of them take their tags from that window.

    The heads read each window as a sentence. Its other words are context, which a neighbouring window tags.
    """
    windows = _windows(model, input_ids, attention_mask)
    if not windows:
        no_words = Words(model.feature_mean[:0], input_ids.new_zeros(1), model.word_classes(input_ids, attention_mask))
        return no_words, input_ids.new_zeros(0, dtype=torch.bool)

    padding_id = getattr(model.config, "pad_token_id", None) or 0
    rows = [input_ids.new_tensor(window.input_ids) for window in windows]
    features: dict[int, torch.Tensor] = {}
    by_length = sorted(range(len(rows)), key=lambda number: len(rows[number]))
    for first in range(0, len(rows), WINDOWS_AT_ONCE):
        batch = by_length[first : first + WINDOWS_AT_ONCE]
        words = model.encode(*_padded([rows[number] for number in batch], padding_id))
        features.update(zip(batch, words.features.split(words.lengths.tolist()), strict=True))

    words = Words(
        features=torch.cat([features[number] for number in range(len(rows))]),
        lengths=input_ids.new_tensor([len(window.words) for window in windows]),
        classes=model.word_classes(*_padded(rows, padding_id)),
    )
    is_owned = [
        window.owned.start <= word < window.owned.stop for window in windows for word in range(len(window.words))
    ]
    return words, input_ids.new_tensor(is_owned, dtype=torch.bool)


def _windows(model: Network, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> list[Excerpt]:
    kinds = model.piece_kinds.cpu().numpy()
    windows: list[Excerpt] = []
    for row, mask in zip(input_ids.cpu().numpy(), attention_mask.cpu().numpy(), strict=True):
        text = row[mask > 0]
        for sentence in split_into_sentences(text, kinds[text], model.config.sentence_end_ids or ()):
            windows += split_into_windows(sentence, kinds[sentence], model.config.max_tokens)
    return windows


def _padded(rows: list[torch.Tensor], padding_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The ids and the attention mask."""
    ones = [torch.ones_like(row) for row in rows]
    return pad_sequence(rows, batch_first=True, padding_value=padding_id), pad_sequence(ones, batch_first=True)
