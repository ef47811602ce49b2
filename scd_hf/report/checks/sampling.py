"""The order of the cards. To stop after any number of them leaves a random sample."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest

import numpy as np

# How many cards go to sentences with a complaint, with nothing, and with only praise, where those are equally many.
EMPHASIS = np.array([2.0, 1.0, 1.0])
# At first, one card in this many is no part of the sample, but a complaint of each leading finding in turn.
CHOSEN_EVERY = 5
MAX_CHOSEN = 30
LEADING = 15


def card_order(count: int, points: Iterable[tuple[int, str, str, str]], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` sentences in order, and each one's chance at one draw, which is 0 if it was chosen.

    `points` are what the model counted: (sentence, label, topic, problem).
    """
    generator, kinds = np.random.default_rng(seed), np.ones(count, int)
    waits = generator.exponential(size=count)
    complaints = defaultdict(list)
    for sentence, label, *finding in points:
        kinds[sentence] = 0 if label == "NEG" or kinds[sentence] == 0 else 2
        if label == "NEG":
            complaints[tuple(finding)].append(sentence)
    leading = [generator.permutation(own)[:MAX_CHOSEN] for own in sorted(complaints.values(), key=len)[::-1][:LEADING]]
    in_turn = dict.fromkeys(sentence for row in zip_longest(*leading) for sentence in row if sentence is not None)
    chosen = np.array(list(in_turn), int)[: min(MAX_CHOSEN, (kinds == 0).sum() // CHOSEN_EVERY)]

    # A kind of sentence gets cards by the root of its number.
    chances = (EMPHASIS / np.sqrt(np.bincount(kinds, minlength=len(EMPHASIS)).clip(1)))[kinds]
    # This is the order of drawing one after another, each by its chance among those that are left.
    drawn = np.argsort(waits / chances)
    drawn, chances[chosen] = drawn[~np.isin(drawn, chosen)], 0
    return np.insert(drawn, (CHOSEN_EVERY - 1) * np.arange(1, len(chosen) + 1), chosen), chances / chances.sum()
