"""How a file's statements use their words. It needs no knowledge of the language."""

from collections import Counter
from collections.abc import Iterable

from scd_hf.problems.codebook import fold
from scd_hf.problems.spelling import WORD

MIN_USES = 10
# A whole statement begins and ends with words that do so in at least these shares of their uses.
MIN_FIRST_SHARE, MIN_LAST_SHARE = 0.03, 0.08


class WordUse:
    """Counts of the words in some statements: in all, at either end, and with a capital after the first word."""

    def __init__(self, texts: Iterable[str]) -> None:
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

    def uses(self, word: str) -> int:
        return self._uses[word]

    def is_proper_noun(self, spelling: str) -> bool:
        """Whether a word is mostly written with a capital, or has one inside, as "MaryJo" does. "I" is none."""
        word = fold(spelling)
        has_inner_capital = spelling[1:] != spelling[1:].lower() and not spelling.isupper()
        return len(word) > 1 and self._capital[word] + has_inner_capital > self._lower[word]

    def is_fragment(self, text: str) -> bool:
        """Whether it ends in a word that hardly ever ends a statement, such as "and", or begins likewise."""
        words = words_of(text)
        if not words:
            return True
        starts_badly = self._is_seldom(words[0], self._firsts, MIN_FIRST_SHARE)
        return starts_badly or self._is_seldom(words[-1], self._lasts, MIN_LAST_SHARE)

    def _is_seldom(self, word: str, counts: Counter[str], share: float) -> bool:
        # The statement that is being judged is among those counted.
        return self._uses[word] >= MIN_USES and counts[word] - 1 < share * (self._uses[word] - 1)


def words_of(text: str) -> list[str]:
    return WORD.findall(fold(text))
