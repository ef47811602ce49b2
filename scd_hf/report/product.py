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

# An opinion that lies near one of these judges the whole, and names no subject.
VERDICTS = (
    *("good", "great", "excellent", "nice", "best", "perfect", "love", "like", "happy", "impressed", "recommend"),
    *("bad", "poor", "terrible", "worst", "hate", "disappointed", "okay", "average", "better"),
)


def follows_this(text: str, start: int) -> bool:
    return THIS.search(text, max(0, start - 10), start) is not None


def product_names(mentions: Mapping[str, int], after_this: Mapping[str, int]) -> set[str]:
    """The wordings that often follow "this"."""
    fewest = max(FEWEST_AFTER_THIS, SHARE_OF_ALL_AFTER_THIS * sum(after_this.values()))
    return {name for name, count in after_this.items() if count >= max(fewest, SHARE_OF_OWN_MENTIONS * mentions[name])}
