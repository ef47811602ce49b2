"""Which words follow each other in some statements: a bigram model that needs no knowledge of the language."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from scd_hf.problems.codebook import fold
from scd_hf.problems.spelling import WORD

EDGE = ""  # It stands before and after each statement.
MIN_USES = 15
# A whole statement begins and ends with words that do so in at least these fractions of their uses.
MIN_FIRST_RATE, MIN_LAST_RATE = 0.03, 0.06


class Phrases:
    def __init__(self, texts: Iterable[str]) -> None:
        self._pairs = Counter(pair for text in texts for pair in _pairs(text))
        self._uses = Counter(word for _, word in self._pairs.elements())
        self._total = max(1, self._uses.total())

    def rate(self, word: str) -> float:
        return self._uses[word] / self._total

    def usualness(self, texts: Iterable[str], wider: "Phrases") -> np.ndarray:
        """Of texts that were counted, the mean log-probability of a word by the others.

        "My claim was denied" beats "After my claim was denied", and a statement with a typing slip.
        """

        def log_probability(first: str, second: str) -> float:
            alone = max(0, self._uses[second] - 1) / self._total
            return float(np.log(self._after(first, second) + wider._after(first, second) / 2 + alone + 1e-4))

        return np.array([np.mean([log_probability(*pair) for pair in _pairs(text)]) for text in texts])

    def keyness(self, texts: Iterable[str], wider: "Phrases") -> np.ndarray:
        """From 0 to 1: how much a text's most telling word sets these statements apart from the `wider` ones."""
        rates = {word: self.rate(word) for word in self._uses if word != EDGE}
        keys = {word: rate * np.log(rate / max(wider.rate(word), rate / 100)) for word, rate in rates.items()}
        best = np.array([max(keys.get(word, 0) for word, _ in _pairs(text)) for text in texts])
        return best / max(best.max(), 1e-9)

    def is_fragment(self, text: str) -> bool:
        """Whether it ends in a word that hardly ever ends a statement, such as "and", or begins likewise."""
        pairs = _pairs(text)
        ends = ((pairs[0], pairs[0][1], MIN_FIRST_RATE), (pairs[-1], pairs[-1][0], MIN_LAST_RATE))
        return any(MIN_USES <= self._uses[word] > self._pairs[pair] / rate for pair, word, rate in ends)

    def _after(self, first: str, second: str) -> float:
        return max(0, self._pairs[first, second] - 1) / (self._uses[first] + 5)


def _pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise([EDGE, *WORD.findall(fold(text)), EDGE]))
