"""Name a topic after the targets that cover it, and a problem in a customer's words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from scd_hf.problems.codebook import RESERVED_SPELLINGS, as_cell, fold
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.phrases import WordUse, words_of
from scd_hf.problems.spelling import WORD
from scd_hf.text.contacts import MASK

MAX_TERMS = 3
# A further term must add this share of what the first covers.
MIN_FURTHER_COVERAGE = 0.15
# A term that is less like the topic's statements does not tell a reader what they are about.
MIN_TERM_SIMILARITY = 0.4
# A proper noun names a topic only if it means much the same as its statements: "WiFi", or any noun in German.
MIN_PROPER_NOUN_SIMILARITY = 0.65
# A word that is no target, such as "crowded", counts for this much of one.
PLAIN_WORD_WEIGHT = 0.35
CANDIDATE_TERMS = 25
# In bytes, which are about as many for one thought in any script.
SHORTEST_NAME, LONGEST_NAME = 16, 50
MAX_NAME_BYTES = 160
# What each flaw costs a name, in similarity to the centre of its problem.
FLAW_COST = 0.06


class Namer:
    """It learns from a file's `mentions` which words are names. It also avoids the `names` that it is given."""

    def __init__(self, mentions: Mentions, encoder: SentenceEncoder, names: Iterable[str]) -> None:
        self._encoder = encoder
        self._words = WordUse(mentions.table.drop_duplicates("statement")["text"])
        self._names = {tuple(words_of(str(name))) for name in names} - {()}
        self._name_lengths = {len(words) for words in self._names}

    def topic_terms(self, members: Mentions) -> list[str]:
        """Up to three terms that together cover the most of the `members`. There may be none."""
        centre = unit(members.subjects.sum(0))
        covered_by = self._term_weights(members)
        terms = sorted(covered_by, key=lambda term: (-covered_by[term].sum(), term))[:CANDIDATE_TERMS]
        vectors = self._encoder(terms)
        similarity = dict(zip(terms, vectors @ centre / self._encoder.scale, strict=True))
        is_verdict = self._encoder.verdict_odds(vectors) > 0
        terms = [term for term, verdict in zip(terms, is_verdict, strict=True) if not verdict]
        terms = [term for term in terms if similarity[term] >= self._min_similarity(term)]

        chosen: list[str] = []
        uncovered, first_gain = np.ones(len(members), bool), 0.0
        while terms and len(chosen) < MAX_TERMS:
            gains = {term: covered_by[term][uncovered].sum() * similarity[term] for term in terms}
            best = max(terms, key=gains.__getitem__)
            first_gain = first_gain or gains[best]
            if gains[best] < MIN_FURTHER_COVERAGE * first_gain:
                break
            chosen.append(best)
            uncovered &= covered_by[best] == 0
            terms = [term for term in terms if not _overlaps(term, best)]
        return [self._spelling(term, members.column("text")) for term in chosen]

    def problem_name(self, members: Mentions, centre: np.ndarray, topic: str) -> str:
        """The member that is most typical and has the fewest flaws, or "" if none can stand as a name."""
        texts, scores = members.column("text"), members.column("score")
        fit = members.vectors @ centre
        has_target = members.column("target") != ""
        for number, text in enumerate(texts):
            flaws = self._flaws(text) + (not has_target[number]) + (scores[number] < np.median(scores))
            fit[number] -= FLAW_COST * flaws
        allowed = set(words_of(topic))
        ranked = (texts[number] for number in np.argsort(-fit, kind="stable"))
        return next((_heading(text) for text in ranked if self._can_be_name(text, allowed)), "")

    def _term_weights(self, members: Mentions) -> dict[str, np.ndarray]:
        """For each target and word, how far it covers each of the members."""
        weights: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(members)))
        for number, (text, target) in enumerate(zip(members.column("text"), members.column("target"), strict=True)):
            for word in words_of(text):
                if len(word) > 3:
                    weights[word][number] = PLAIN_WORD_WEIGHT
            if target:
                weights[fold(as_cell(target))][number] = 1
        return {term: own for term, own in weights.items() if not self._is_private(term) and not _is_reserved(term)}

    def _spelling(self, term: str, texts: Iterable[str]) -> str:
        """In lower case, unless reviewers write it with a capital."""
        spellings = Counter(found for text in texts for found in re.findall(re.escape(term), text, re.IGNORECASE))
        return spellings.most_common(1)[0][0] if spellings and self._has_proper_noun(term) else term

    def _min_similarity(self, term: str) -> float:
        return MIN_PROPER_NOUN_SIMILARITY if self._has_proper_noun(term) else MIN_TERM_SIMILARITY

    def _has_proper_noun(self, text: str, allowed: Collection[str] = ()) -> bool:
        return any(self._words.is_proper_noun(word) for word in WORD.findall(text) if fold(word) not in allowed)

    def _flaws(self, text: str) -> int:
        words, size = words_of(text), len(text.encode(errors="replace"))
        return sum(
            (
                size < SHORTEST_NAME,
                size > LONGEST_NAME,
                size > 2 * LONGEST_NAME,
                not text[:1].isupper(),  # It starts within a sentence, and may lean on what went before.
                any(self._words.uses(word) < 2 for word in words),  # A typing slip, or one customer's detail.
                any(not (character.isalpha() or character in " '’-") for character in text),
                any(character.isdigit() for character in text) * 3,
            )
        )

    def _can_be_name(self, text: str, allowed: set[str]) -> bool:
        is_too_long = len(text.encode(errors="replace")) > MAX_NAME_BYTES
        is_unfit = is_too_long or self._words.is_fragment(text) or _is_reserved(_heading(text))
        return not (is_unfit or self._has_proper_noun(text, allowed) or self._is_private(text))

    def _is_private(self, text: str) -> bool:
        """Whether it holds an amount, a handle, a masked contact or one of the given names."""
        if any(character in ("@", MASK) or unicodedata.category(character) == "Sc" for character in text):
            return True
        words = tuple(words_of(text))
        return any(words[at : at + length] in self._names for length in self._name_lengths for at in range(len(words)))


def _overlaps(term: str, other: str) -> bool:
    """Whether two terms share a word, or the start of one, as "seats" and "seating area" do."""
    return not {word[:4] for word in words_of(term)}.isdisjoint(word[:4] for word in words_of(other))


def _is_reserved(name: str) -> bool:
    return name.startswith("(") or fold(name) in RESERVED_SPELLINGS


def _heading(text: str) -> str:
    name = as_cell(text).strip(" .,;:!…。！-–*")
    name = name.lower() if name.isupper() else name
    return name[:1].upper() + name[1:]
