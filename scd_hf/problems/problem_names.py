"""Name a problem in a customer's words: a short, whole clause that says what the others say, and no more."""

import re
from collections import Counter

import numpy as np

from scd_hf.problems.codebook import as_cell
from scd_hf.problems.encoder import unit
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.words import WordUse, words_of

MAX_CHARACTERS = 160
# A unit may follow at once, as in "25mg". After a Latin letter, digits are part of a name: "MP3".
NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?:[.,:]\d+)*")
# A name's worth is its similarity to the other members, with this gain and these costs.
TAGGER_SCORE_GAIN = 0.6
WORD_COST = 0.015
# For a rare word that the others lack: a typing slip, or one customer's own detail.
OWN_WORD_COST = 0.07
# For being a lone word, for an odd first word, for digits, and for marks.
FLAW_COST = 0.05
# For each unit by which its log-odds of being a bare verdict exceed those of a specific statement.
VAGUENESS_COST, SPECIFIC_LOG_ODDS = 0.04, -3
# A word costs nothing more once this share of the members has it.
USUAL_SHARE = 0.3


def best_name(members: Mentions, topic: str, words: WordUse) -> int | None:
    """The number of the member that makes the best name, or None if none can stand as one."""
    others = unit(members.vectors.sum(0) - members.vectors)
    worth = (members.vectors * others).sum(1) + TAGGER_SCORE_GAIN * members.column("score")
    worth -= _costs(members.column("text"), words)
    worth -= VAGUENESS_COST * (members.verdict_odds - SPECIFIC_LOG_ODDS).clip(0)
    for number in np.argsort(-worth, kind="stable"):
        text, target, cut_before, cut_after = members.table.loc[number, ["text", "target", "cut_before", "cut_after"]]
        is_whole = len(text) <= MAX_CHARACTERS and not words.is_fragment(text, target, cut_before, cut_after)
        if is_whole and words.can_name(_heading(text)) and not words.has_proper_noun(text, but=topic):
            return int(number)
    return None


def name_of(number: int, members: Mentions) -> str:
    """That member as a name. A number that most of the others lack is one customer's, and gives way to dots."""
    texts = members.column("text")
    uses = Counter(found for text in texts for found in set(NUMBER.findall(text)))
    return NUMBER.sub(lambda found: found[0] if 2 * uses[found[0]] > len(texts) else "…", _heading(texts[number]))


def _heading(text: str) -> str:
    name = as_cell(text).strip(" .,;:!…。！-–*")
    name = name.lower() if name.isupper() else name
    return name[:1].upper() + name[1:]


def _costs(texts: np.ndarray, words: WordUse) -> np.ndarray:
    uses = Counter(word for text in texts for word in set(words_of(text)))
    cost_of_word = {}
    for word, count in uses.items():
        usualness = min(1, (count - 1) / (USUAL_SHARE * len(texts)))
        cost_of_word[word] = WORD_COST + OWN_WORD_COST * words.rarity(word) * (1 - usualness)
    word_costs = np.array([sum(cost_of_word[word] for word in words_of(text)) for text in texts])
    return word_costs + FLAW_COST * np.array([_flaws(text, words) for text in texts])


def _flaws(text: str, words: WordUse) -> int:
    has_marks = any(not (character.isalpha() or character in " '’-") for character in text)
    return (len(words_of(text)) == 1) + words.starts_oddly(text) + has_marks + any(map(str.isdigit, text))
