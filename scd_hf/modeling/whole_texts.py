"""The stock pipeline passes a whole review as one row of token ids. Here it is read as `predict` reads it."""

import torch
from torch.nn.utils.rnn import pad_sequence

from .network import Network
from .windows import split_into_sentences, split_into_windows
from .words import Words

# A book-length text has thousands of sentences, which must not all be in the encoder at once.
WINDOWS_AT_ONCE = 32


def encode_texts(model: Network, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> Words:
    """The words of all rows in their order, with a length for each sentence."""
    config, kinds = model.config, model.piece_kinds.cpu().numpy()
    texts = [ids[mask > 0] for ids, mask in zip(input_ids.cpu().numpy(), attention_mask.cpu().numpy(), strict=True)]
    sentences = [
        list(split_into_windows(sentence, kinds[sentence], config.max_tokens))
        for ids in texts
        for sentence in split_into_sentences(ids, kinds[ids], config.sentence_end_ids or ())
    ]
    windows = [window for sentence in sentences for window in sentence]
    features = [model.feature_mean.new_zeros(0, config.feature_size)] * (len(windows) + 1)
    by_length = sorted(range(len(windows)), key=lambda number: len(windows[number].input_ids))
    for first in range(0, len(windows), WINDOWS_AT_ONCE):
        batch = by_length[first : first + WINDOWS_AT_ONCE]
        rows = [input_ids.new_tensor(windows[number].input_ids) for number in batch]
        padded = pad_sequence(rows, batch_first=True, padding_value=getattr(config, "pad_token_id", None) or 0)
        words = model.encode(padded, pad_sequence(list(map(torch.ones_like, rows)), batch_first=True))
        for number, of_window in zip(batch, words.features.split(words.lengths.tolist()), strict=True):
            features[number] = of_window[windows[number].owned]
    lengths = [sum(window.owned.stop - window.owned.start for window in sentence) for sentence in sentences]
    return Words(
        torch.cat(features), input_ids.new_tensor(lengths or [0]), model.word_classes(input_ids, attention_mask)
    )
