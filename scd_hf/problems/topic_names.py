"""Name a topic after the two or three targets that cover it, such as "bill, direct debit"."""

import re
from collections import Counter
from itertools import product

import numpy as np

from scd_hf.problems.codebook import as_cell, fold
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.words import WordUse, stems, words_of

MAX_TERMS = 3
CANDIDATES = 25
# A further term must add this share of what the first covers.
MIN_FURTHER_GAIN = 0.2
# Statements whose words have less in common are no subject.
MIN_COVERAGE = 0.2
# A term that is less like the topic's statements does not tell a reader what they are about.
MIN_TERM_SIMILARITY = 0.4
# A proper noun names a topic only if it means much the same as its statements: "WiFi", or any noun in German.
MIN_PROPER_NOUN_SIMILARITY = 0.65
# A word that is no target, such as "crowded", counts less, and only if so much of its use lies in this topic,
# or so many of the topic's statements have it.
PLAIN_WORD_WEIGHT = 0.5
MIN_SHARE_OF_USES = 0.4
MIN_SHARE_OF_MEMBERS = 0.8
# From here on, two terms are one, as "seats" and "seating" are.
SAME_TERM_SIMILARITY = 0.7


def topic_terms(members: Mentions, all_uses: Counter[str], words: WordUse, encoder: SentenceEncoder) -> list[str]:
    """The terms that together cover the most of the `members`. There are none if they cover too few.

    `all_uses` counts the words of all the statements that were clustered.
    """
    weights = _candidates(members, all_uses, words, encoder)
    stems_of_members = [stems(text) for text in members.column("text")]
    covers = {term: np.array([*map(stems(term).issubset, stems_of_members)]) for term in weights}
    chosen: list[str] = []
    covered, first_gain = np.zeros(len(members), bool), 0.0
    while weights and len(chosen) < MAX_TERMS:
        gains = {term: weight * (covers[term] & ~covered).sum() for term, weight in weights.items()}
        best = max(gains, key=gains.__getitem__)
        first_gain = first_gain or gains[best]
        if gains[best] < MIN_FURTHER_GAIN * first_gain:
            break
        chosen.append(best)
        covered |= covers[best]
        weights = {term: weight for term, weight in weights.items() if not _share_a_word(term, best)}
    return [_spelling(term, members, words) for term in chosen] if covered.mean() >= MIN_COVERAGE else []


def topic_name(terms: list[str], names: list[str], encoder: SentenceEncoder) -> str:
    """A new name of these terms, or one of the `names` if either leads with a term that the other has."""
    all_terms = [*terms, *(term for name in names for term in name.split(", "))]
    vector_of = dict(zip(all_terms, encoder(all_terms), strict=True))

    def is_among(term: str, others: list[str]) -> bool:
        alike = (vector_of[term] @ vector_of[other] >= SAME_TERM_SIMILARITY for other in others)
        return stems(term) in map(stems, others) or any(alike)

    for name in names:
        its_terms = name.split(", ")
        if is_among(terms[0], its_terms) or is_among(its_terms[0], terms):
            return name
    return ", ".join(terms)


def word_counts(mentions: Mentions) -> Counter[str]:
    """Of words with two letters or more. One Chinese character is seldom a subject."""
    return Counter(word for text in mentions.column("text") for word in words_of(text) if word[1:].isalpha())


def _candidates(
    members: Mentions, all_uses: Counter[str], words: WordUse, encoder: SentenceEncoder
) -> dict[str, float]:
    """The commonest targets and telling words that say what the members are about, each with its weight."""
    targets = Counter(fold(as_cell(target)) for target in members.column("target") if words_of(target))
    uses = word_counts(members)
    # One use may be a slip, the writer's or the tagger's, unless there are hardly more statements.
    fewest = 2 if len(members) > MAX_TERMS else 1
    counts: dict[str, float] = {
        word: PLAIN_WORD_WEIGHT * count
        for word, count in uses.items()
        if count >= max(fewest, min(MIN_SHARE_OF_USES * all_uses[word], MIN_SHARE_OF_MEMBERS * len(members)))
    }
    sure_targets = {target: count for target, count in targets.items() if count >= fewest}
    counts |= sure_targets
    ranked = sorted(counts, key=lambda term: (-counts[term], term))
    terms = [term for term in ranked if words.can_name(term) and not _names_product(term, encoder)][:CANDIDATES]

    # Of a word's forms, such as "small" and "smaller", the commonest stands for all.
    commonest_form = {stems(term): term for term in sorted(terms, key=lambda term: max(uses[term], targets[term]))}
    terms = [term for term in terms if commonest_form[stems(term)] == term]
    stems_of_targets = set(map(stems, sure_targets))

    similarities = encoder(terms) @ unit(members.subjects.sum(0)) / encoder.scale
    weights = {}
    for term, similarity, odds in zip(terms, similarities, encoder.verdict_odds(terms), strict=True):
        least = MIN_PROPER_NOUN_SIMILARITY if words.has_proper_noun(term) else MIN_TERM_SIMILARITY
        is_named_by_most = targets[term] > len(members) / 2 and not words.has_proper_noun(term)
        if (similarity >= least or is_named_by_most) and odds < 0:
            weight = 1 if stems(term) in stems_of_targets else PLAIN_WORD_WEIGHT
            weights[term] = weight * max(float(similarity), least)
    return weights


def _share_a_word(term: str, other: str) -> bool:
    """Also in a longer form, as "app" and "application" do."""
    pairs = product(stems(term.replace("-", "")), stems(other.replace("-", "")))
    return any(one.startswith(two) or two.startswith(one) for one, two in pairs)


def _names_product(term: str, encoder: SentenceEncoder) -> bool:
    return any(word in encoder.left_out for word in words_of(term))


def _spelling(term: str, members: Mentions, words: WordUse) -> str:
    """In lower case, unless reviewers write it with a capital."""
    pattern = re.compile(re.escape(term), re.IGNORECASE)
    spellings = Counter(found for text in members.column("text") for found in pattern.findall(text))
    return spellings.most_common(1)[0][0] if spellings and words.has_proper_noun(term) else term
