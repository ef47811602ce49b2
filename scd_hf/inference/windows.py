"""Records to the encoder's inputs.

A record is split into sentences, and a sentence too long for the encoder into overlapping windows, so no text is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from scd_hf.modeling.network import Network
from scd_hf.modeling.windows import split_into_windows
from scd_hf.records import Record
from scd_hf.text.markup import mask_markup
from scd_hf.text.sentences import record_sentences

SENTENCES_TOKENISED_AT_ONCE = 1024


@dataclass(slots=True)
class Window:
    record: int
    sentence: int
    input_ids: np.ndarray
    words: np.ndarray  # (words, 2): offsets in the record's text
    owned: slice  # the words that take their tags from this window; the others are context


def cut_windows(model: Network, records: Sequence[Record]) -> list[Window]:
    """Windows in the order of the text. A sentence without words has none."""
    sentences = [(index, *span) for index, record in enumerate(records) for span in record_sentences(record)]
    kinds = model.piece_kinds.cpu().numpy()
    windows = []
    for first in range(0, len(sentences), SENTENCES_TOKENISED_AT_ONCE):
        chunk = sentences[first : first + SENTENCES_TOKENISED_AT_ONCE]
        texts = [mask_markup(records[index]["text"][start:end]) for index, start, end in chunk]
        encodings = model.tokenizer(texts, return_attention_mask=False, verbose=False).encodings
        for sentence, ((record, start, _), encoding) in enumerate(zip(chunk, encodings, strict=True), first):
            ids = np.array(encoding.ids, dtype=np.int32)
            offsets = np.array(encoding.offsets, dtype=np.int32).reshape(-1, 2) + start
            for input_ids, tokens, owned in split_into_windows(ids, kinds[ids], model.config.max_tokens):
                windows.append(Window(record, sentence, input_ids, offsets[tokens, [0, 1]], owned))
    return windows


def pad(windows: Sequence[Window], model: Network) -> dict[str, torch.Tensor]:
    lengths = np.array([len(window.input_ids) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.full(mask.shape, model.tokenizer.pad_token_id, dtype=np.int64)
    input_ids[mask] = np.concatenate([window.input_ids for window in windows])
    device = model.piece_kinds.device
    return {"input_ids": torch.from_numpy(input_ids).to(device), "attention_mask": torch.tensor(mask).long().to(device)}
