"""Token ids to inputs that the encoder can read: a text to sentences, and an overlong sentence to windows."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# The kinds of token.
CONTINUES_WORD, STARTS_WORD, NOT_TEXT = 0, 1, 2
# The heads learn on sentences, and attention is quadratic, so an overlong one is read in short windows.
WINDOW_TOKENS = 128


class Excerpt(NamedTuple):
    """One input of the encoder."""

    input_ids: np.ndarray
    words: np.ndarray  # (words, 2): the positions, in the sentence, of each word's first and last token
    owned: slice  # the words that take their tags from this input; the others are context


def split_into_windows(ids: np.ndarray, kinds: np.ndarray, max_tokens: int) -> Iterator[Excerpt]:
    """The sentence itself if it fits, and else overlapping windows that together own each word once."""
    (in_text,) = np.nonzero(kinds != NOT_TEXT)
    if len(in_text) == 0:
        return
    bounds = _word_bounds(kinds[in_text])
    words = np.stack([in_text[bounds[:-1]], in_text[bounds[1:] - 1]], axis=1)
    if len(ids) <= max_tokens:
        yield Excerpt(ids, words, slice(0, len(words)))
        return

    before, after = ids[: in_text[0]], ids[in_text[-1] + 1 :]
    room = min(max_tokens, WINDOW_TOKENS) - len(before) - len(after)
    margin = max(room // 5, 1)
    # A word of very many tokens, such as an encoded picture, is judged by its first ones and keeps its whole span.
    tokens = [word[:margin] for word in np.split(ids[in_text], bounds[1:-1])]
    bounds = np.cumsum([0, *map(len, tokens)])
    done = 0
    while done < len(words):
        first = int(np.searchsorted(bounds, bounds[done] - margin))
        stop = int(np.searchsorted(bounds, bounds[first] + room, side="right")) - 1
        owned_stop = stop if stop == len(words) else int(np.searchsorted(bounds, bounds[stop] - margin))
        input_ids = np.concatenate([before, *tokens[first:stop], after])
        yield Excerpt(input_ids, words[first:stop], slice(done - first, owned_stop - first))
        done = owned_stop


def split_into_sentences(ids: np.ndarray, kinds: np.ndarray, end_ids: Collection[int]) -> Iterator[np.ndarray]:
    """Cut after each run of full stops and their like. Each sentence gets the text's special tokens."""
    (in_text,) = np.nonzero(kinds != NOT_TEXT)
    if len(in_text) == 0:
        return
    before, tokens, after = ids[: in_text[0]], ids[in_text], ids[in_text[-1] + 1 :]
    bounds = _word_bounds(kinds[in_text])
    is_end = np.isin(tokens[bounds[1:] - 1], list(end_ids))
    for start, stop in pairwise([0, *bounds[1:-1][is_end[:-1] & ~is_end[1:]], len(tokens)]):
        yield np.concatenate([before, tokens[start:stop], after])


def _word_bounds(kinds: np.ndarray) -> np.ndarray:
    """Where each word starts, and where the last ends."""
    return np.concatenate([[0], np.flatnonzero(kinds[1:] == STARTS_WORD) + 1, [len(kinds)]])
