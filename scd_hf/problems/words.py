"""How a file's statements use their words, and so which can be a name. It needs no knowledge of the language."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress

from scd_hf.problems.codebook import RESERVED_SPELLINGS, fold
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.spelling import WORD
from scd_hf.text.contacts import MASK

STEM_LETTERS = 5
MIN_USES = 10
# A whole statement begins and ends with words that do so in at least these shares of their uses.
MIN_FIRST_SHARE, MIN_LAST_SHARE = 0.05, 0.2


class WordUse:
    """Counts of the words in some statements: in all, at either end, and with a capital after the first word.

    Args:
        texts: The statements.
        encoder: It tells the proper names among the words that seldom stand in lower case.
        names: Such as those of shops. They are to name no topic and no problem.
    """

    def __init__(self, texts: Iterable[str], encoder: SentenceEncoder, names: Iterable[str] = ()) -> None:
        self._uses, self._firsts, self._lasts = Counter[str](), Counter[str](), Counter[str]()
        self._capital, self._lower = Counter[str](), Counter[str]()
        for text in texts:
            words = words_of(text)
            self._uses.update(words)
            self._firsts.update(words[:1])
            self._lasts.update(words[-1:])
            if not text.isupper() and not text.istitle():
                spellings = WORD.findall(text)
                self._capital.update(fold(word) for word in spellings[1:] if word[0].isupper())
                self._lower.update(fold(word) for word in spellings if word[0].islower())
        self._most_uses = max(self._uses.values(), default=1)
        capitalised = [word for word, uses in self._uses.items() if uses > max(1, 2 * self._lower[word])]
        capitalised = [word for word in capitalised if word != word.upper()]  # Many scripts have no capitals.
        proper_names = compress(capitalised, encoder.is_proper_name(capitalised))
        self._names = {words_of(str(name)) for name in (*names, *proper_names)} - {()}
        self._name_lengths = {len(words) for words in self._names}

    def rarity(self, word: str) -> float:
        """From 0 for the commonest word to 1 for one that is used once."""
        return 1 - math.log(self._uses[word] or 1) / math.log(self._most_uses + 1)

    def can_name(self, text: str) -> bool:
        """Whether it is no reserved name, and holds no amount, handle or masked contact, and none of the `names`."""
        is_reserved = text.startswith("(") or fold(text) in RESERVED_SPELLINGS
        is_private = any(character in ("@", MASK) or unicodedata.category(character) == "Sc" for character in text)
        words = words_of(text)
        runs = (words[start : start + length] for length in self._name_lengths for start in range(len(words)))
        return bool(words) and not is_reserved and not is_private and self._names.isdisjoint(runs)

    def has_proper_noun(self, text: str, but: str = "") -> bool:
        """Whether it has a word that is mostly written with a capital, other than the words of `but`."""
        allowed = words_of(but)
        return any(self._is_proper_noun(word) for word in WORD.findall(text) if fold(word) not in allowed)

    def is_fragment(self, text: str, target: str, is_cut_before: bool, is_cut_after: bool) -> bool:
        """Whether it was cut from its sentence at a word that hardly ever ends a statement, or begins one: "and"."""
        words, nouns = words_of(text), words_of(target)
        if not words:
            return True
        starts_badly = is_cut_before and words[0] not in nouns and self.starts_oddly(text)
        ends_badly = is_cut_after and words[-1] not in nouns and self._is_seldom(words[-1], self._lasts, MIN_LAST_SHARE)
        return starts_badly or ends_badly

    def starts_oddly(self, text: str) -> bool:
        """Whether its first word hardly ever begins a statement, as in "Was very slow"."""
        return any(self._is_seldom(word, self._firsts, MIN_FIRST_SHARE) for word in words_of(text)[:1])

    def _is_proper_noun(self, spelling: str) -> bool:
        word = fold(spelling)
        has_inner_capital = spelling[1:] != spelling[1:].lower() and not spelling.isupper()  # MaryJo
        return len(word) > 1 and self._capital[word] + has_inner_capital > self._lower[word]

    def _is_seldom(self, word: str, counts: Counter[str], share: float) -> bool:
        # The statement that is being judged is among those counted.
        return self._uses[word] >= MIN_USES and counts[word] - 1 < share * (self._uses[word] - 1)


@lru_cache(2**15)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(fold(text)))


@lru_cache(2**15)
def stems(text: str) -> frozenset[str]:
    """Words that begin with the same letters are taken for forms of one: "crash", "crashes"."""
    return frozenset(word.removesuffix("s")[:STEM_LETTERS] for word in words_of(text))
