"""Tell the product itself from its parts. The words here belong to a language, and none to a domain."""

import re
from collections.abc import Mapping

MIN_MENTIONS = 3
MIN_RATE_AFTER_THIS = 0.1
MIN_OF_ALL_AFTER_THIS = 0.02
# A product's name needs no "this". It has a capital, and reviewers say that they love it.
AFFECTION = re.compile("love|like|enjoy", re.IGNORECASE)
MIN_RATE_LOVED = 0.2
MIN_OF_ALL_TARGETS = 0.02


def product_names(mentions: Mapping[str, int], after_this: Mapping[str, int]) -> set[str]:
    """The terms that often follow "this"."""
    fewest = max(MIN_MENTIONS, MIN_OF_ALL_AFTER_THIS * sum(after_this.values()))
    return {name for name, count in after_this.items() if count >= max(fewest, MIN_RATE_AFTER_THIS * mentions[name])}


def proper_names(mentions: Mapping[str, int], with_capital: Mapping[str, int], loved: Mapping[str, int]) -> set[str]:
    """The frequent names, and their models: "Kindle", and then "Kindle Oasis"."""
    candidates = {name for name, count in loved.items() if count >= MIN_RATE_LOVED * mentions[name]}
    fewest = max(MIN_MENTIONS, MIN_OF_ALL_TARGETS * sum(mentions.values()))
    names = {
        name
        for name in candidates
        if 2 * with_capital.get(name, 0) > mentions[name] and loved[name] >= MIN_MENTIONS and mentions[name] >= fewest
    }
    return {name for name in candidates if name in names or name.partition(" ")[0] in names}
