"""Name a group of statements in a customer's words, and its topic after their targets."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from scd_hf.problems import spelling
from scd_hf.problems.codebook import OTHER, RESERVED, Codebook, as_cell, fold
from scd_hf.problems.encoder import SentenceEncoder, unit

WORD = re.compile(r"[^\W\d_]{3,}")
# In bytes, which are about as many for one thought in any script.
SHORT, LONG = 14, 36
MAX_NAME_CHARACTERS = 120
CANDIDATE_TOPICS = 12


class Namer:
    """No two problems get one name, and the `names`, such as those of shops, are avoided."""

    def __init__(self, encoder: SentenceEncoder, codebook: Codebook, names: Iterable[str]) -> None:
        self._encoder = encoder
        self._taken = {*RESERVED, *(fold(one.name) for one in codebook.categories)}
        self._topics = {fold(topic): topic for topic in codebook.topics}
        self._names = {words for name in names if (words := _words(str(name)))}
        self._name_lengths = {len(words) for words in self._names}

    def problem(self, texts: Sequence[str], vectors: np.ndarray, rivals: np.ndarray) -> str | None:
        """The statement that is most typical of the group and not of its `rivals`, short, and about something."""
        lengths = np.array([len(text.encode(errors="replace")) for text in texts])
        fit = vectors @ unit(vectors.sum(0)) - 0.3 * (vectors @ rivals.T).max(1, initial=0)
        fit -= 0.004 * (lengths - LONG).clip(0) + 0.012 * (SHORT - lengths).clip(0)
        fit += 0.04 * _commonness(texts)
        fit -= 0.03 * (self._encoder.verdict_odds(texts) + 3).clip(0)
        fit -= [0.1 * bool(re.search(r"[\d?(\"•]", text)) + 0.3 * self._holds_a_name(text) for text in texts]
        for index in np.argsort(-fit, kind="stable"):
            name = _heading(texts[index])
            if name and fold(name) not in self._taken and _words(name) not in self._names:
                self._taken.add(fold(name))
                return name
        return None

    def topic(self, members: pd.DataFrame, centre: np.ndarray) -> str:
        """The frequent target that is nearest to the group. Without targets, any of its words will do."""
        counts = self._counts(target for targets in members.get("targets", ()) for target in targets)
        if counts.total() < len(members) / 10:
            counts = self._counts(word for text in members["text"] for word in WORD.findall(text.lower()))
        if not counts:
            return OTHER
        candidates, numbers = zip(*counts.most_common(CANDIDATE_TOPICS), strict=True)
        best = candidates[int((self._encoder(candidates) @ centre + 0.1 * np.log(numbers)).argmax())]
        return self._topics.setdefault(fold(best), best)

    def _counts(self, subjects: Iterable[str]) -> Counter[str]:
        cells = map(as_cell, subjects)
        return Counter(cell for cell in cells if cell and cell[0] != "(" and not self._holds_a_name(cell))

    def _holds_a_name(self, text: str) -> bool:
        words = _words(text)
        return any(words[at : at + length] in self._names for length in self._name_lengths for at in range(len(words)))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold(text)))


def _commonness(texts: Sequence[str]) -> np.ndarray:
    """How usual each text's words are in the group: "very crowded" beats "quite crowded that day"."""
    words = [{*spelling.WORD.findall(fold(text))} for text in texts]
    counts = Counter(word for own in words for word in own)
    return np.array([np.log([counts[word] for word in own] or [1]).mean() for own in words])


def _heading(text: str) -> str:
    name = as_cell(text).strip(" .,;:!…。！-–*")
    if len(name) > MAX_NAME_CHARACTERS:  # Only the name is cut: the group's examples are whole.
        name = re.sub(r" \S{0,20}$", "", name[:MAX_NAME_CHARACTERS]) + "…"
    name = name.lower() if name.isupper() else name
    return name[:1].upper() + name[1:]
