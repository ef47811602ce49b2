"""Find the words for the product itself. The words here belong to a language, and none to a domain."""

import re
from collections import Counter

import pandas as pd

from scd_hf.problems.codebook import fold
from scd_hf.problems.spelling import WORD

# Reviewers write "this kettle" of what they review, and "the lid" of its parts.
THIS = re.compile(
    r"(?:\b(?:this|these|est[ae]s?|estos|diese[mnrs]?|ce|cet|cette|ces|quest[aeio]|deze|dit)\s+|この|这[个款台部]?)$",
    re.IGNORECASE,
)
MIN_USES_AFTER_THIS = 3
# As shares of a word's uses.
MIN_SHARE_AFTER_THIS = 0.08
MIN_SHARE_AS_TARGET = 0.25
MIN_SHARE_OF_STATEMENTS = 0.03


def follows_this(text: str, start: int) -> bool:
    return THIS.search(text, max(0, start - 10), start) is not None


def product_words(statements: pd.DataFrame) -> tuple[str, ...]:
    """The frequent targets that often follow "this". They make any two statements look alike."""
    targets = Counter(fold(target) for own in statements.get("targets", ()) for target in own)
    uses, after_this = Counter[str](), Counter[str]()
    for text in map(fold, statements["text"]):
        for word in WORD.finditer(text):
            if word[0] in targets:
                uses[word[0]] += 1
                after_this[word[0]] += follows_this(text, word.start())
    return tuple(
        word
        for word, count in sorted(uses.items())
        if count >= MIN_SHARE_OF_STATEMENTS * len(statements)
        and targets[word] >= MIN_SHARE_AS_TARGET * count
        and after_this[word] >= max(MIN_USES_AFTER_THIS, MIN_SHARE_AFTER_THIS * count)
    )
