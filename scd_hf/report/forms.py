"""Decide which spellings are one wording: case, plural forms, and the words before an opinion."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile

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


def fold(text: str) -> str:
    """Remove differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def target_wordings(mentions_by_spelling: Mapping[str, int]) -> dict[str, str]:
    """Each spelling's wording: the commonest of its folded forms, singular or plural."""
    forms = _folded(mentions_by_spelling)
    commonest: dict[str, str] = {}
    for group in group_plurals(forms):
        commonest |= dict.fromkeys(group, max(group, key=forms.__getitem__))
    return {spelling: commonest[fold(spelling)] for spelling in mentions_by_spelling}


def opinion_wordings(mentions_by_spelling: Mapping[str, int], targets: Mapping[str, int]) -> dict[str, str]:
    """Each spelling's wording: its commonest ending, so that "far too loud" and "not loud" both speak of "loud".

    A word that also stands alone has a subject of its own, and stays: "works well" is not "well".
    """
    forms = _folded(mentions_by_spelling)
    alone = forms + _folded(targets)
    leading: Counter[str] = Counter()
    for form, mentions in forms.items():
        leading.update(dict.fromkeys(form.split()[:-1], mentions))

    def commonest_ending(words: list[str]) -> str:
        spare = len(list(takewhile(lambda word: alone[word] < 0.2 * leading[word], words[:-1])))
        return max((" ".join(words[start:]) for start in range(spare + 1)), key=forms.__getitem__)

    return {spelling: commonest_ending(fold(spelling).split()) for spelling in mentions_by_spelling}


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


def _folded(mentions_by_spelling: Mapping[str, int]) -> Counter[str]:
    forms: Counter[str] = Counter()
    for spelling, mentions in mentions_by_spelling.items():
        forms[fold(spelling)] += mentions
    return forms


def _singular(word: str, vocabulary: Counter[str]) -> str:
    proposals = [plural.sub(singular, word) for plural, singular in PLURAL_RULES if plural.search(word)]
    seen = [proposal for proposal in proposals if proposal in vocabulary]
    if not seen:
        return word
    # The commonest, so that the typo "lense" cannot claim "lenses"; and again, so that it follows "lens" anywhere.
    return _singular(max(seen, key=vocabulary.__getitem__), vocabulary)
