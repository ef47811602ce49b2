"""Name a problem in a customer's words: a short, whole clause that says what the others say."""

from collections import Counter

import numpy as np

from scd_hf.problems.codebook import as_cell
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.words import WordUse, words_of

# In bytes, which are about as many for one thought in any script.
SHORTEST, LONGEST, MAX_BYTES = 16, 50, 160
# What each flaw costs a name, in similarity to the centre of its problem.
FLAW_COST = 0.06
# The tagger is surer of a statement that plainly judges.
SCORE_WEIGHT = 0.4
MIN_SHARE_OF_USUAL_WORD = 0.07


def problem_name(members: Mentions, centre: np.ndarray, topic: str, words: WordUse) -> str:
    """The member that is most typical and has the fewest flaws, or "" if none can stand as a name."""
    texts = members.column("text")
    uses = Counter(word for text in texts for word in set(words_of(text)))
    usual = {word for word, count in uses.items() if count >= max(2, MIN_SHARE_OF_USUAL_WORD * len(texts))}
    flaws = np.array([_flaws(text, usual) for text in texts]) + (members.column("target") == "")
    fit = members.vectors @ centre - FLAW_COST * flaws + SCORE_WEIGHT * members.column("score")
    for text in texts[np.argsort(-fit, kind="stable")]:
        is_unfit = _bytes(text) > MAX_BYTES or words.is_fragment(text) or words.has_proper_noun(text, but=topic)
        if not is_unfit and words.can_name(_heading(text)):
            return _heading(text)
    return ""


def _flaws(text: str, usual_words: set[str]) -> float:
    # Each is a typing slip, or one customer's own detail.
    unusual_words = sum(word not in usual_words for word in words_of(text))
    starts_within_sentence = text[:1].islower()
    has_marks = any(not (character.isalpha() or character in " '’-") for character in text)
    has_number = any(map(str.isdigit, text))
    is_odd_size = not SHORTEST <= _bytes(text) <= LONGEST
    return unusual_words / 2 + starts_within_sentence / 2 + has_marks + 3 * has_number + is_odd_size


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _heading(text: str) -> str:
    name = as_cell(text).strip(" .,;:!…。！-–*")
    name = name.lower() if name.isupper() else name
    return name[:1].upper() + name[1:]
