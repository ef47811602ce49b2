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

    def __init__(
        self, encoder: SentenceEncoder, codebook: Codebook, names: Iterable[str], sample: pd.DataFrame
    ) -> None:
        """From the `sample` of the file's statements it learns how a complaint sounds, and how a statement ends."""
        self._encoder = encoder
        vectors, complains = encoder(sample["text"]), (sample["label"] == "NEG").to_numpy(bool)
        has_both = complains.any() and not complains.all()
        self._tone = unit(vectors[complains].mean(0) - vectors[~complains].mean(0)) if has_both else vectors[:0].sum(0)
        words = [spelling.WORD.findall(fold(text)) for text in sample["text"]]
        self._uses = Counter(word for own in words for word in own)
        self._firsts, self._lasts = (Counter(own[at] for own in words if own) for at in (0, -1))
        self._taken = {*RESERVED, *(fold(one.name) for one in codebook.categories)}
        self._topics = {fold(topic): topic for topic in codebook.topics}
        self._names = {_words(str(name)) for name in names} - {()}
        self._name_lengths = {len(words) for words in self._names}

    def problem(self, texts: Sequence[str], vectors: np.ndarray, rivals: np.ndarray, label: str) -> str | None:
        """A statement that is typical of the group and not of its `rivals`, short, whole, and plainly a judgement."""
        lengths = np.array([len(text.encode(errors="replace")) for text in texts])
        fit = vectors @ unit(vectors.sum(0)) - 0.3 * (vectors @ rivals.T).max(1, initial=0)
        fit -= 0.004 * (lengths - LONG).clip(0) + 0.012 * (SHORT - lengths).clip(0)
        fit += 0.03 * _commonness(texts) + (0.5 if label == "NEG" else -0.5) * vectors @ self._tone
        fit -= [0.25 * self._is_fragment(text) for text in texts]
        fit -= 0.03 * (self._encoder.verdict_odds(texts) + 3).clip(0)
        fit -= [0.1 * bool(re.search(r"[\d?(\"•]", text)) + 0.3 * self._holds_a_name(text) for text in texts]
        for index in np.argsort(-fit, kind="stable"):
            name = _heading(texts[index])
            if name and fold(name) not in self._taken and _words(name) not in self._names:
                self._taken.add(fold(name))
                return name
        return None

    def topic(self, members: pd.DataFrame, centre: np.ndarray) -> str:
        """The frequent target that is nearest to the group. Without one, any of its words will do."""
        counts = self._counts(target for targets in members.get("targets", ()) for target in targets)
        if max(counts.values(), default=0) < len(members) / 12:
            counts = self._counts(word for text in members["text"] for word in WORD.findall(text.lower()))
        if not counts:
            return OTHER
        candidates, numbers = zip(*counts.most_common(CANDIDATE_TOPICS), strict=True)
        fit = self._encoder(candidates) @ centre + 0.15 * np.log(numbers)
        fit -= 0.1 * (self._encoder.verdict_odds(candidates) + 3).clip(0)  # "the" and "that" are about nothing.
        best = candidates[int(fit.argmax())]
        return self._topics.setdefault(fold(best), best)

    def _is_fragment(self, text: str) -> bool:
        """Whether it ends in a word that hardly ever ends a statement, such as "and", or begins likewise."""
        words = spelling.WORD.findall(fold(text)) or [""]
        ends = ((self._lasts, words[-1], 0.06), (self._firsts, words[0], 0.03))
        return any(self._uses[word] >= 15 and counts[word] < rate * self._uses[word] for counts, word, rate in ends)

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
