"""Records to the encoder's inputs.

A record is split into sentences, and a sentence too long for the encoder into overlapping windows, so no text is lost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scd_hf.modeling.windows import split_into_windows
from scd_hf.records import Record
from scd_hf.text.failures import blaming
from scd_hf.text.markup import mask_markup
from scd_hf.text.sentences import record_sentences

if TYPE_CHECKING:
    import torch

    from scd_hf.modeling.network import Network

SENTENCES_TOKENISED_AT_ONCE = 1024

# From texts to the `Encoding` of each.
Tokenise = Callable[[list[str]], list[Any]]


@dataclass(slots=True)
class Window:
    record: int
    sentence: int
    input_ids: np.ndarray
    words: np.ndarray  # (words, 2): offsets in the record's text
    owned: slice  # the words that take their tags from this window; the others are context


class _Sentence(NamedTuple):
    record: int
    start: int
    text: str  # with its markup masked


def cut_windows(model: "Network", records: Sequence[Record]) -> list[Window]:
    def tokenise(texts: list[str]) -> list[Any]:
        return model.tokenizer(texts, return_attention_mask=False, verbose=False).encodings

    return windows_of(records, tokenise, model.piece_kinds.cpu().numpy(), model.config.max_tokens)


def windows_of(records: Sequence[Record], tokenise: Tokenise, kinds: np.ndarray, max_tokens: int) -> list[Window]:
    """Windows in the order of the text. A sentence without words has none."""
    sentences = [sentence for number, record in enumerate(records) for sentence in _sentences(number, record)]
    windows = []
    for first in range(0, len(sentences), SENTENCES_TOKENISED_AT_ONCE):
        batch = sentences[first : first + SENTENCES_TOKENISED_AT_ONCE]
        encodings = _encodings(batch, records, tokenise)
        for number, (sentence, encoding) in enumerate(zip(batch, encodings, strict=True), first):
            ids = np.array(encoding.ids, dtype=np.int32)
            offsets = np.array(encoding.offsets, dtype=np.int32).reshape(-1, 2) + sentence.start
            for excerpt in split_into_windows(ids, kinds[ids], max_tokens):
                words = offsets[excerpt.words, [0, 1]]  # The start of each first token, and the end of each last one.
                windows.append(Window(sentence.record, number, excerpt.input_ids, words, excerpt.owned))
    return windows


def _sentences(number: int, record: Record) -> list[_Sentence]:
    with blaming(record["text"]):
        masked = mask_markup(record["text"])
        return [_Sentence(number, start, masked[start:end]) for start, end in record_sentences(record)]


def _encodings(sentences: list[_Sentence], records: Sequence[Record], tokenise: Tokenise) -> list[Any]:
    try:
        return tokenise([sentence.text for sentence in sentences])
    except BaseException:  # If one sentence is at fault, it fails alone too.
        for sentence in sentences:
            with blaming(records[sentence.record]["text"]):
                tokenise([sentence.text])
        raise


def pad(windows: Sequence[Window], model: "Network") -> dict[str, "torch.Tensor"]:
    import torch

    arrays = pad_ids([window.input_ids for window in windows], model.tokenizer.pad_token_id)
    input_ids, mask = (torch.from_numpy(array).to(model.piece_kinds.device, torch.long) for array in arrays)
    return {"input_ids": input_ids, "attention_mask": mask}


def pad_ids(sentences: Sequence[np.ndarray], padding_id: int) -> tuple[np.ndarray, np.ndarray]:
    """The ids, and the mask of those that are no padding."""
    lengths = np.array(list(map(len, sentences)))
    mask = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.full(mask.shape, padding_id, dtype=np.int64)
    input_ids[mask] = np.concatenate(sentences)
    return input_ids, mask
