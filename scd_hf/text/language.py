"""A text's language, as far as splitting it into sentences needs to know: by its script or its commonest words."""

import re
from collections import Counter

SAMPLE_CHARACTERS = 400
# Words that are also common in English ("die", "per", "come") are left out, so that English is never taken for another.
COMMON_WORDS = {
    "en": "the and is was it of to for with this that but not very are have my you",
    "de": "der das und ist nicht sehr ich ein eine mit für auf aber zu sich auch es den dem sind wir habe gut von wie",
    "es": "el la los las es muy que una con pero por para del está y se en lo de un bien más fue mi",
    "fr": "le la les est très et une pas pour avec mais je des du il que en de un ce qui bien dans au nous était",
    "it": "il la le è molto che non una con ma di della sono gli e un del ho anche più era",
    "pt": "o os é muito que não uma com mas para da e um de em foi bem por mais está",
    "nl": "de het een en niet zeer erg ik voor maar van zijn dat ook goed te op heel",
    "da": "og er det ikke meget jeg en et med på til af har som",
    "pl": "jest nie się bardzo na że z w ale jak od dla po był",
    "fi": "ja ei oli että mutta hyvä se kun ovat myös erittäin",
    "ru": "и не на что очень это но как был с все",
    "uk": "і не на що дуже це але як був з все",
    "bg": "и не на че много това но като беше с е",
}
ENGLISH = set(COMMON_WORDS["en"].split())
LANGUAGES_OF_WORD: dict[str, list[str]] = {}
for _language, _words in COMMON_WORDS.items():
    for _word in _words.split():
        LANGUAGES_OF_WORD.setdefault(_word, []).append(_language)

# The scripts whose sentences end in ways of their own, or that have abbreviations.
SCRIPTS = re.compile(
    "(?P<ru>[а-я]{3})|(?P<el>[ά-ώ]{3})|(?P<hy>[ա-ֆ]{3})|(?P<ar>[\u0621-\u064a]{3})|(?P<hi>[\u0900-\u097f]{3})"
    "|(?P<my>[\u1000-\u109f]{3})"
)


def guess_language(text: str) -> str:
    """An ISO 639-1 code. English, unless at least two different words speak for another language, and more so."""
    sample = text[:SAMPLE_CHARACTERS].lower()
    words = LANGUAGES_OF_WORD.keys() & sample.split()
    if len(words - ENGLISH) >= 2:
        votes = Counter(language for word in words for language in LANGUAGES_OF_WORD[word])
        best = max(COMMON_WORDS, key=votes.__getitem__)  # Of equals, the first.
        if votes[best] >= 2:
            return best
    script = None if sample.isascii() else SCRIPTS.search(sample)
    return str(script.lastgroup) if script else "en"
