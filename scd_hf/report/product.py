"""Tell the product itself from its parts. The words here belong to a language, and none to a domain."""

import re
from collections.abc import Mapping

# Reviewers write "this kettle" of what they review, and "the lid" of its parts.
THIS = re.compile(
    r"(?:\b(?:this|these|est[ae]s?|estos|diese[mnrs]?|ce|cet|cette|ces|quest[aeio]|deze|dit)\s+|この|这[个款台部]?)$",
    re.IGNORECASE,
)
FEWEST_AFTER_THIS = 3
SHARE_OF_OWN_MENTIONS = 0.1
SHARE_OF_ALL_AFTER_THIS = 0.02
# A product's name needs no "this". It has a capital, and reviewers say that they love it.
AFFECTION = r"(?:love|like|enjoy)"
SHARE_LOVED = 0.2
SHARE_OF_ALL_TARGETS = 0.02

# An opinion that lies near one of these judges the whole, and names no subject.
VERDICTS = (
    *("good", "great", "excellent", "nice", "best", "perfect", "love", "like", "happy", "impressed", "recommend"),
    *("bad", "poor", "terrible", "worst", "hate", "disappointed", "okay", "average", "better"),
    *("thanks", "glad", "enjoy", "pleased", "not", "no"),
)


def follows_this(text: str, start: int) -> bool:
    return THIS.search(text, max(0, start - 10), start) is not None


def product_names(mentions: Mapping[str, int], after_this: Mapping[str, int]) -> set[str]:
    """The wordings that often follow "this"."""
    fewest = max(FEWEST_AFTER_THIS, SHARE_OF_ALL_AFTER_THIS * sum(after_this.values()))
    return {name for name, count in after_this.items() if count >= max(fewest, SHARE_OF_OWN_MENTIONS * mentions[name])}


def proper_names(mentions: Mapping[str, int], with_capital: Mapping[str, int], loved: Mapping[str, int]) -> set[str]:
    """The frequent names, and their models: "Kindle", and then "Kindle Oasis"."""
    candidates = {name for name, count in loved.items() if count >= SHARE_LOVED * mentions[name]}
    fewest = max(FEWEST_AFTER_THIS, SHARE_OF_ALL_TARGETS * sum(mentions.values()))
    names = {
        name
        for name in candidates
        if 2 * with_capital.get(name, 0) > mentions[name]
        and loved[name] >= FEWEST_AFTER_THIS
        and mentions[name] >= fewest
    }
    return {name for name in candidates if name in names or name.partition(" ")[0] in names}
