"""Find the words for the product itself. The words here belong to a language, and none to a domain."""

import re
from collections import Counter

import pandas as pd

from scd_hf.problems.codebook import fold
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.spelling import WORD
from scd_hf.problems.words import WordUse, words_of

# Reviewers write "this kettle" of what they review, and "the lid" of its parts.
THIS = re.compile(
    r"(?:\b(?:this|these|est[ae]s?|estos|diese[mnrs]?|ce|cet|cette|ces|quest[aeio]|deze|dit)\s+|この|这[个款台部]?)$",
    re.IGNORECASE,
)
MIN_SHARE_OF_STATEMENTS = 0.015
MIN_USES_AFTER_THIS = 3
MIN_USES_OF_BRAND = 10
NEAR_VERDICT_LOG_ODDS = -1
# As shares of a word's uses.
MIN_SHARE_AFTER_THIS = 0.08
MIN_SHARE_AS_TARGET = 0.25
MIN_SHARE_IN_VERDICTS = 0.12


def follows_this(text: str, start: int) -> bool:
    return THIS.search(text, max(0, start - 10), start) is not None


def product_words(statements: pd.DataFrame, words: WordUse, encoder: SentenceEncoder) -> tuple[str, ...]:
    """The words for what is reviewed, and its frequent brands. They make any two statements look alike."""
    targets = [target for own in statements.get("targets", ()) for target in own]
    found = _called_this(statements["text"], targets)
    # Where every noun has a capital, as in German, that tells no brand.
    if 2 * sum(map(words.has_proper_noun, targets)) < len(targets):
        found |= _brands(statements["text"], words, encoder)
    return tuple(sorted(found))


def _called_this(texts: pd.Series, targets: list[str]) -> set[str]:
    as_target = Counter(word for target in targets for word in words_of(target)[-1:])
    uses, after_this = Counter[str](), Counter[str]()
    for text in map(fold, texts):
        for word in WORD.finditer(text):
            if word[0] in as_target:
                uses[word[0]] += 1
                after_this[word[0]] += follows_this(text, word.start())
    return {
        word
        for word, count in uses.items()
        if count >= MIN_SHARE_OF_STATEMENTS * len(texts)
        and as_target[word] >= MIN_SHARE_AS_TARGET * count
        and after_this[word] >= max(MIN_USES_AFTER_THIS, MIN_SHARE_AFTER_THIS * count)
    }


def _brands(texts: pd.Series, words: WordUse, encoder: SentenceEncoder) -> set[str]:
    """Reviewers pass verdicts on a brand, and hardly on a part with a capital, such as Bluetooth."""
    uses, in_verdicts = Counter[str](), Counter[str]()
    for text, odds in zip(texts, encoder.verdict_odds(texts), strict=True):
        uses.update(set(words_of(text)))
        if odds > NEAR_VERDICT_LOG_ODDS:
            in_verdicts.update(set(words_of(text)))
    return {
        word
        for word, count in uses.items()
        if count >= max(MIN_USES_OF_BRAND, MIN_SHARE_OF_STATEMENTS * len(texts))
        and in_verdicts[word] >= MIN_SHARE_IN_VERDICTS * count
        and words.has_proper_noun(word)
    }
