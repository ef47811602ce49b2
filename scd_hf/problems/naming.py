"""Name a group of statements in a customer's words, and its topic after their targets."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from scd_hf.problems.clustering import join
from scd_hf.problems.codebook import OTHER, RESERVED_SPELLINGS, Codebook, as_cell, fold
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.grouping import Group, tagger_scores
from scd_hf.problems.phrases import Phrases
from scd_hf.problems.spelling import spelling_vectors

WORD = re.compile(r"[^\W\d_]{3,}")
# In bytes, which are about as many for one thought in any script.
SHORT, LONG = 14, 36
MAX_NAME_CHARACTERS = 120
CANDIDATE_TOPICS = 12
# A reader takes two names for one from this similarity on. Shared words add to it.
SAME_NAME = 0.55
SPELLING_WEIGHT = 0.2
# A word that names a topic is this many times as frequent in the group as in the file.
MIN_LIFT = 3


class Namer:
    """No two problems get one name, and the `names`, such as those of shops, are avoided."""

    def __init__(
        self, encoder: SentenceEncoder, codebook: Codebook, names: Iterable[str], sample: pd.DataFrame
    ) -> None:
        """From the `sample` of the file's statements it learns how a complaint sounds, and how a statement ends."""
        self._encoder = encoder
        vectors, complains = encoder(sample["text"]), (sample["label"] == "NEG").to_numpy(bool)
        self._shared = vectors.sum(0) / max(1, len(vectors))
        has_both = complains.any() and not complains.all()
        self._tone = unit(vectors[complains].mean(0) - vectors[~complains].mean(0)) if has_both else vectors[:0].sum(0)
        self._phrases = Phrases(sample["text"])
        self._taken = {*RESERVED_SPELLINGS, *(fold(one.name) for one in codebook.categories)}
        self._topics = {fold(topic): topic for topic in codebook.topics} | RESERVED_SPELLINGS
        self._names = {_words(str(name)) for name in names} - {()}
        self._name_lengths = {len(words) for words in self._names}

    def problem(self, group: Group, rivals: np.ndarray, label: str) -> str | None:
        """A statement that is typical of the group and not of its `rivals`, short, whole, and plainly a judgement."""
        texts, vectors = group.members["text"].tolist(), group.vectors
        lengths = np.array([len(text.encode(errors="replace")) for text in texts])
        fit = vectors @ unit(vectors.sum(0)) - 0.3 * (vectors @ rivals.T).max(1, initial=0)
        fit -= 0.003 * (lengths - LONG).clip(0) + 0.012 * (SHORT - lengths).clip(0)
        own = Phrases(texts)
        fit += 0.08 * own.usualness(texts, self._phrases) + 0.15 * own.keyness(texts, self._phrases)
        fit += 0.6 * tagger_scores(group.members)
        fit += (0.5 if label == "NEG" else -0.5) * vectors @ self._tone
        fit -= [0.25 * self._phrases.is_fragment(text) for text in texts]
        fit -= 0.06 * (self._encoder.verdict_odds(texts) + 3).clip(0)
        fit -= [0.1 * bool(re.search(r"[^\w\s'’,.!-]|\d|\s'", text)) + 0.3 * self._holds_a_name(text) for text in texts]
        for index in np.argsort(-fit, kind="stable"):
            name = _heading(texts[index])
            if name and fold(name) not in self._taken and _words(name) not in self._names:
                self._taken.add(fold(name))
                return name
        return None

    def alike(self, names: list[str]) -> list[list[str]]:
        """The sets of names that say the same, each in the given order."""
        if not self._encoder.by_meaning:  # By spelling, "the soup was cold" is like "the room was cold".
            return [[name] for name in names]
        meant, spelt = unit(self._encoder(names) - self._shared), unit(spelling_vectors([*map(fold, names)]))
        similarities = meant @ meant.T + SPELLING_WEIGHT * spelt @ spelt.T
        return [[names[at] for at in own] for own in join((1 - similarities) / (1 - SAME_NAME), len(names))]

    def topic(self, group: Group, name: str) -> str:
        """The frequent target that is nearest to the group and its name. Without one, any of its words will do."""
        members, centre = group.members, unit(group.vectors.sum(0))
        counts = self._counts(target for targets in members.get("targets", ()) for target in targets)
        if max(counts.values(), default=0) < len(members) / 9:
            own = Phrases(members["text"])
            words = self._counts(word for text in members["text"] for word in WORD.findall(text.lower()))
            is_telling = {word: own.rate(word) > MIN_LIFT * self._phrases.rate(word) for word in words}
            counts = Counter({word: count for word, count in words.items() if is_telling[word]}) or words
        if not counts:
            return OTHER
        commonest = counts.most_common(CANDIDATE_TOPICS)
        candidates, numbers = zip(
            *((one, count) for one, count in commonest if 6 * count >= commonest[0][1]), strict=True
        )
        fit = self._encoder(candidates) @ (centre + self._encoder([name])[0]) / 2 + 0.1 * np.log(numbers)
        fit -= 0.1 * (self._encoder.verdict_odds(candidates) + 3).clip(0)  # "the" and "that" are about nothing.
        best = candidates[int(fit.argmax())]
        key = fold(best)
        forms = (form for form in (key, key + "s", key.removesuffix("s")) if form in self._topics)
        return self._topics.setdefault(next(forms, key), best)

    def _counts(self, subjects: Iterable[str]) -> Counter[str]:
        cells = map(as_cell, subjects)
        return Counter(cell for cell in cells if cell and cell[0] != "(" and not self._holds_a_name(cell))

    def _holds_a_name(self, text: str) -> bool:
        words = _words(text)
        return any(words[at : at + length] in self._names for length in self._name_lengths for at in range(len(words)))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold(text)))


def _heading(text: str) -> str:
    name = as_cell(text).strip(" .,;:!…。！-–*")
    if len(name) > MAX_NAME_CHARACTERS:  # Only the name is cut: the group's examples are whole.
        name = re.sub(r" \S{0,20}$", "", name[:MAX_NAME_CHARACTERS]) + "…"
    name = name.lower() if name.isupper() else name
    return name[:1].upper() + name[1:]
