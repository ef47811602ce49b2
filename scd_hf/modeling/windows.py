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
    """The sentence itself if it fits, and else overlapping windows that together own each word once.

    `kinds` has the kind of each of the `ids`.
    """
    (in_text,) = np.nonzero(kinds != NOT_TEXT)
    if len(in_text) == 0:
        return
    bounds = _word_bounds(kinds[in_text])
    words = np.stack([in_text[bounds[:-1]], in_text[bounds[1:] - 1]], axis=1)
    if len(ids) <= max_tokens:
        yield Excerpt(ids, words, slice(0, len(words)))
        return

    opening, closing = ids[: in_text[0]], ids[in_text[-1] + 1 :]  # The special tokens, which each window gets.
    room = min(max_tokens, WINDOW_TOKENS) - len(opening) - len(closing)
    context = max(room // 5, 1)
    # A word of very many tokens, such as an encoded picture, is judged by its first ones and keeps its whole span.
    tokens_of_words = [tokens[:context] for tokens in np.split(ids[in_text], bounds[1:-1])]
    for read, owned in _overlapping_ranges(list(map(len, tokens_of_words)), room, context):
        input_ids = np.concatenate([opening, *tokens_of_words[read], closing])
        yield Excerpt(input_ids, words[read], slice(owned.start - read.start, owned.stop - read.start))


def _overlapping_ranges(token_counts: list[int], room: int, context: int) -> Iterator[tuple[slice, slice]]:
    """For each window of `room` tokens, the words that it reads and those that it owns.

    It reads up to `context` tokens on either side of those that it owns.
    """
    tokens_before = np.cumsum([0, *token_counts])
    owned_start = 0
    while owned_start < len(token_counts):
        start = int(np.searchsorted(tokens_before, tokens_before[owned_start] - context))
        stop = int(np.searchsorted(tokens_before, tokens_before[start] + room, side="right")) - 1
        is_last = stop == len(token_counts)
        owned_stop = stop if is_last else int(np.searchsorted(tokens_before, tokens_before[stop] - context))
        yield slice(start, stop), slice(owned_start, owned_stop)
        owned_start = owned_stop


def split_into_sentences(ids: np.ndarray, kinds: np.ndarray, end_ids: Collection[int]) -> Iterator[np.ndarray]:
    """Cut after each run of full stops and their like. Each sentence gets the text's special tokens."""
    (in_text,) = np.nonzero(kinds != NOT_TEXT)
    if len(in_text) == 0:
        return
    opening, tokens, closing = ids[: in_text[0]], ids[in_text], ids[in_text[-1] + 1 :]
    word_ends = _word_bounds(kinds[in_text])[1:]
    is_mark = np.isin(tokens[word_ends - 1], list(end_ids))
    is_last_of_run = is_mark[:-1] & ~is_mark[1:]
    cuts = word_ends[:-1][is_last_of_run]
    for start, stop in pairwise([0, *cuts, len(tokens)]):
        yield np.concatenate([opening, tokens[start:stop], closing])


def _word_bounds(kinds: np.ndarray) -> np.ndarray:
    """Where each word starts, and where the last ends."""
    return np.concatenate([[0], np.flatnonzero(kinds[1:] == STARTS_WORD) + 1, [len(kinds)]])
