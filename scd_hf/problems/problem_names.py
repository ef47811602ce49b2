"""Name a problem in a customer's words: a short, whole clause that says what the others say."""

from collections import Counter
from itertools import pairwise

import numpy as np

from scd_hf.problems.codebook import as_cell
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.words import WordUse, words_of

# In bytes, which are about as many for one thought in any script.
SHORTEST, LONGEST, MAX_BYTES = 16, 50, 160
# What each flaw costs a name, in similarity to the centre of its problem.
FLAW_COST = 0.06
# What it gains if the tagger is sure of it, and if the encoder finds that it plainly judges.
SCORE_WEIGHT = 0.3
TONE_WEIGHT = 0.2
# A name is the vaguer, the further its log-odds of being a verdict lie above this.
SPECIFIC_LOG_ODDS = -3
# A word or a pair of words is usual if this share of the members has it.
USUAL_SHARE = 0.04


def problem_name(members: Mentions, centre: np.ndarray, topic: str, words: WordUse, encoder: SentenceEncoder) -> str:
    """The member that is most typical and has the fewest flaws, or "" if none can stand as a name."""
    texts, label = members.column("text"), members.column("label")[0]
    uses = Counter(phrase for text in texts for phrase in _phrases(text))
    usual = {phrase for phrase, count in uses.items() if count >= max(2, USUAL_SHARE * len(texts))}
    flaws = np.array([_flaws(text, usual) for text in texts]) + (members.column("target") == "")
    flaws += (members.verdict_odds - SPECIFIC_LOG_ODDS).clip(0)
    fit = members.vectors @ centre - FLAW_COST * flaws
    fit += SCORE_WEIGHT * members.column("score") + TONE_WEIGHT * encoder.name_chances(texts)[label]
    for text in texts[np.argsort(-fit, kind="stable")]:
        is_unfit = _bytes(text) > MAX_BYTES or words.is_fragment(text) or words.has_proper_noun(text, but=topic)
        if not is_unfit and words.can_name(_heading(text)):
            return _heading(text)
    return ""


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Its words and its pairs of words. The first and the last word are paired with the edge."""
    words = words_of(text)
    return {*zip(words), *pairwise(["", *words, ""])}


def _flaws(text: str, usual: set[tuple[str, ...]]) -> float:
    # Each is an odd wording, a typing slip, or one customer's own detail.
    unusual_phrases = len(_phrases(text) - usual)
    starts_within_sentence = text[:1].islower()
    has_marks = any(not (character.isalpha() or character in " '’-") for character in text)
    has_number = any(map(str.isdigit, text))
    is_odd_size = not SHORTEST <= _bytes(text) <= LONGEST
    return unusual_phrases / 4 + starts_within_sentence / 2 + has_marks + 3 * has_number + 1.5 * is_odd_size


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _heading(text: str) -> str:
    name = as_cell(text).strip(" .,;:!…。！-–*")
    name = name.lower() if name.isupper() else name
    return name[:1].upper() + name[1:]
