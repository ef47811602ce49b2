"""Cut whole reviews into sentences and windows inside the model.

The token-classification pipeline of Transformers passes a whole review as one row of token ids, while `predict` cuts
it up first. Cutting the row here lets the model read the same short pieces in both cases.
"""

import torch
from torch.nn.utils.rnn import pad_sequence

from .network import Network
from .windows import Excerpt, split_into_sentences, split_into_windows
from .words import Words

# A book-length text has thousands of sentences, which must not all be in the encoder at once.
WINDOWS_AT_ONCE = 32


def encode_texts(model: Network, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[Words, torch.Tensor]:
    """Encode each window of each row. Return the words of all windows, and a mask of those that their window owns.

    The heads read each window as a sentence. The windows of a long sentence overlap, so a word may be in several.
    One of them owns the word and gives it its tag, and in the others it is only context.
    """
    windows = _windows(model, input_ids, attention_mask)
    if not windows:
        no_words = Words(
            features=model.feature_mean[:0],  # This has no rows, but the width, type and device of features.
            lengths=input_ids.new_zeros(1),
            classes=model.word_classes(input_ids, attention_mask),
        )
        return no_words, input_ids.new_zeros(0, dtype=torch.bool)

    padding_id = getattr(model.config, "pad_token_id", None) or 0
    window_ids = [input_ids.new_tensor(window.input_ids) for window in windows]
    features: dict[int, torch.Tensor] = {}
    by_length = sorted(range(len(windows)), key=lambda number: len(window_ids[number]))
    for first in range(0, len(windows), WINDOWS_AT_ONCE):
        batch = by_length[first : first + WINDOWS_AT_ONCE]
        encoded = model.encode(*_padded([window_ids[number] for number in batch], padding_id))
        features.update(zip(batch, encoded.features.split(encoded.lengths.tolist()), strict=True))

    words = Words(
        features=torch.cat([features[number] for number in range(len(windows))]),
        lengths=input_ids.new_tensor([len(window.words) for window in windows]),
        classes=model.word_classes(*_padded(window_ids, padding_id)),
    )
    is_owned = [
        window.owned.start <= word < window.owned.stop for window in windows for word in range(len(window.words))
    ]
    return words, input_ids.new_tensor(is_owned, dtype=torch.bool)


def _windows(model: Network, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> list[Excerpt]:
    kinds = model.piece_kinds.cpu().numpy()  # For each token id, this says whether it is text and starts a word.
    windows: list[Excerpt] = []
    for row, mask in zip(input_ids.cpu().numpy(), attention_mask.cpu().numpy(), strict=True):
        token_ids = row[mask > 0]
        for sentence in split_into_sentences(token_ids, kinds[token_ids], model.config.sentence_end_ids or ()):
            windows += split_into_windows(sentence, kinds[sentence], model.config.max_tokens)
    return windows


def _padded(rows: list[torch.Tensor], padding_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The ids and the attention mask."""
    ones = [torch.ones_like(row) for row in rows]
    return pad_sequence(rows, batch_first=True, padding_value=padding_id), pad_sequence(ones, batch_first=True)
