"""Records to the encoder's inputs.

A record is split into sentences, and a sentence too long for the encoder into overlapping windows, so no text is lost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from scd_hf.modeling.network import Network
from scd_hf.modeling.words import NOT_TEXT, STARTS_WORD
from scd_hf.records import Record
from scd_hf.text.markup import mask_markup
from scd_hf.text.sentences import record_sentences

# The taggers learn on sentences, and attention is quadratic, so an overlong one is read in short windows.
WINDOW_PIECES = 128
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
    kinds, limit = model.piece_kinds.cpu().numpy(), model.tokenizer.model_max_length
    windows = []
    for first in range(0, len(sentences), SENTENCES_TOKENISED_AT_ONCE):
        chunk = sentences[first : first + SENTENCES_TOKENISED_AT_ONCE]
        texts = [mask_markup(records[index]["text"][start:end]) for index, start, end in chunk]
        encodings = model.tokenizer(texts, return_attention_mask=False, verbose=False).encodings
        for sentence, ((record, start, _), encoding) in enumerate(zip(chunk, encodings, strict=True), first):
            ids = np.array(encoding.ids, dtype=np.int32)
            offsets = np.array(encoding.offsets, dtype=np.int32).reshape(-1, 2) + start
            windows += [Window(record, sentence, *parts) for parts in _cut_sentence(ids, offsets, kinds[ids], limit)]
    return windows


def _cut_sentence(
    ids: np.ndarray, offsets: np.ndarray, kinds: np.ndarray, limit: int
) -> Iterator[tuple[np.ndarray, np.ndarray, slice]]:
    (in_text,) = np.nonzero(kinds != NOT_TEXT)
    if len(in_text) == 0:
        return
    before, after = ids[: in_text[0]], ids[in_text[-1] + 1 :]
    starts_word = kinds[in_text] == STARTS_WORD
    starts_word[0] = True
    bounds = np.append(np.flatnonzero(starts_word), len(in_text))
    words = np.stack([offsets[in_text[bounds[:-1]], 0], offsets[in_text[bounds[1:] - 1], 1]], axis=1)
    if len(ids) <= limit:
        yield ids, words, slice(0, len(words))
        return

    room = min(limit, WINDOW_PIECES) - len(before) - len(after)
    margin = max(room // 5, 1)
    # A word of very many pieces, such as an encoded picture, is judged by its first ones and keeps its whole span.
    pieces = [word[:margin] for word in np.split(ids[in_text], bounds[1:-1])]
    bounds = np.cumsum([0, *map(len, pieces)])
    done = 0
    while done < len(words):
        first = int(np.searchsorted(bounds, bounds[done] - margin))
        stop = int(np.searchsorted(bounds, bounds[first] + room, side="right")) - 1
        owned_stop = stop if stop == len(words) else int(np.searchsorted(bounds, bounds[stop] - margin))
        input_ids = np.concatenate([before, *pieces[first:stop], after])
        yield input_ids, words[first:stop], slice(done - first, owned_stop - first)
        done = owned_stop


def pad(windows: Sequence[Window], model: Network) -> dict[str, torch.Tensor]:
    lengths = np.array([len(window.input_ids) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.full(mask.shape, model.tokenizer.pad_token_id, dtype=np.int64)
    input_ids[mask] = np.concatenate([window.input_ids for window in windows])
    device = model.piece_kinds.device
    return {"input_ids": torch.from_numpy(input_ids).to(device), "attention_mask": torch.tensor(mask).long().to(device)}
