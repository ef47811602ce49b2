"""Decide which spellings of a target are one term: those that differ in case, spacing or number."""

import re
from collections import Counter
from collections.abc import Mapping

from scd_hf.problems.codebook import fold

# (plural ending, singular ending) in English and Spanish. A rule only proposes; the singular has to occur too.
PLURAL_RULES = [
    (re.compile(plural + "$"), singular)
    for plural, singular in [
        (r"(?<=\w[^\Ws])s", ""),
        (r"(?<=\w\w[sxzholrndjyíú])es", ""),
        (r"(?<=\w)ies", "y"),
        (r"(?<=\w\w)ves", "f"),
        (r"(?<=\w\w)ves", "fe"),
        (r"(?<=\w\w)ces", "z"),
        ("anes", "án"),
        ("enes", "én"),
        ("ines", "ín"),
        ("ones", "ón"),
        ("eses", "és"),
        ("children", "child"),
        ("feet", "foot"),
        ("men", "man"),
        ("mice", "mouse"),
        ("teeth", "tooth"),
    ]
]


def terms_of(mentions_by_spelling: Mapping[str, int]) -> dict[str, str]:
    """Each spelling's term: the commonest of its folded forms, singular or plural."""
    forms: Counter[str] = Counter()
    for spelling, mentions in mentions_by_spelling.items():
        forms[fold(spelling)] += mentions
    commonest: dict[str, str] = {}
    for group in group_plurals(forms):
        commonest |= dict.fromkeys(group, max(group, key=forms.__getitem__))
    return {spelling: commonest[fold(spelling)] for spelling in mentions_by_spelling}


def group_plurals(mentions_by_form: Mapping[str, int]) -> list[list[str]]:
    """Group folded forms whose words differ only in number. Any word may: "tarjetas de memoria"."""
    vocabulary: Counter[str] = Counter()
    for form, mentions in mentions_by_form.items():
        for word in form.split():
            vocabulary[word] += mentions
    singulars = {word: _singular(word, vocabulary) for word in vocabulary}

    groups: dict[tuple[str, ...], list[str]] = {}
    for form in mentions_by_form:
        groups.setdefault(tuple(singulars[word] for word in form.split()), []).append(form)
    return list(groups.values())


def _singular(word: str, vocabulary: Counter[str]) -> str:
    proposals = [plural.sub(singular, word) for plural, singular in PLURAL_RULES if plural.search(word)]
    seen = [proposal for proposal in proposals if proposal in vocabulary]
    if not seen:
        return word
    # The commonest, so that the typo "lense" cannot claim "lenses"; and again, so that it follows "lens" anywhere.
    return _singular(max(seen, key=vocabulary.__getitem__), vocabulary)
