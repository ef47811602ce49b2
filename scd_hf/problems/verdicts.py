"""Tell a group of bare verdicts from a problem, also where they name the product: "Worst lounge ever"."""

from collections import Counter
from collections.abc import Sequence
from re import Match

import numpy as np

from scd_hf.problems.clustering import Tree
from scd_hf.problems.codebook import fold
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.spelling import WORD

# A part is spoken of in a few groups. The product is named in at least half of them, by this fraction of each.
GROUPS = 20
MIN_RATE = 0.02
MAX_CLUSTERED = 1500
# A group is no problem if its log-odds of being a verdict lie nearer to 0 than this fraction of a typical statement's.
TYPICAL_FRACTION = 0.55
TESTED = 32


class VerdictTest:
    """For one file's complaints, or its praise. `texts` are in random order."""

    def __init__(self, texts: Sequence[str], encoder: SentenceEncoder) -> None:
        self._encoder = encoder
        odds = encoder.verdict_odds(texts)
        texts = [text for text, own in zip(texts, odds, strict=True) if own <= 0][:MAX_CLUSTERED]
        # Without an adapter, the log-odds are too rough to drop a group that may be a problem.
        self._max_odds = TYPICAL_FRACTION * np.median(odds[odds <= 0]) if texts and encoder.is_adapted else 0
        spread: Counter[str] = Counter()
        for members in Tree(encoder(texts)).cut(GROUPS, same=1):
            counts = Counter(word for at in members for word in {*WORD.findall(fold(texts[at]))})
            spread.update(word for word, count in counts.items() if count >= MIN_RATE * len(members))
        words = sorted(word for word, count in spread.items() if 2 * count >= GROUPS)
        odds = encoder.verdict_odds(words)  # Those of "the" and "very" are high.
        self._product = {word for word, own in zip(words, odds, strict=True) if own < self._max_odds}

    def __call__(self, groups: Sequence[Sequence[str]]) -> list[bool]:
        tested = [texts[:TESTED] for texts in groups]
        odds = self._encoder.verdict_odds(WORD.sub(self._bare, fold(text)) for texts in tested for text in texts)
        parts = np.split(odds, np.cumsum([len(texts) for texts in tested])[:-1])
        return [bool(part.mean() > self._max_odds) for part in parts]

    def _bare(self, word: Match[str]) -> str:
        return "" if word[0] in self._product else word[0]
