"""Which language a review is in, as an ISO 639 code."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import regex

from scd_hf.records import Record
from scd_hf.text.chunks import chunks_of
from scd_hf.text.failures import blaming, numbering
from scd_hf.text.language_names import LANGUAGE_NAMES
from scd_hf.text.markup import mask_markup

ENGLISH = "en"
SAMPLE_CHARACTERS = 600
# In Latin letters, fewer words are often a name, or fit several languages.
MIN_WORDS = 4
# A text is doubtful unless one language has this probability, and is so many times as likely as the expected one.
MIN_PROBABILITY = 0.2
MIN_ODDS = 30
# From so many short texts, read as one, the detector tells the language of them all.
SHORT_TEXTS_READ = 200

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")
# The detector knows Hindi only in its own script. These are its commonest words in Latin letters, as people type them.
_HINDI_WORDS = frozenset(
    """hai hain tha thi hoga hota hoti hua hui nahi nahin nhi bahut bohot bahot bhut bilkul ekdum thoda zyada jyada
    ka ki ke ko mein bhi aur lekin kyunki agar abhi phir kya kyu kyun kaise kuch koi yeh ye woh ek iska iski isme
    mera meri mujhe maine hum aap kar karna karta karti karo kiya raha rahi rahe gaya gayi jata jati diya liya liye aaya
    aayi wala wale wali accha acha achha acchi achi achhi badhiya bekar bekaar kharab ghatiya sahi yaar bhai""".split()  # noqa: SIM905
)
HINDI = "hi"
# Any one of them may be a word of another language, too.
MIN_HINDI_WORDS = 2
MIN_HINDI_SHARE = 0.2


def detect_language(text: str, expected: str = ENGLISH) -> str | None:
    """The text's language, or `None` if it is too short to tell or could also pass for the `expected` one."""
    with blaming(text):
        return _detect(_words(text), expected)


def main_language(texts: Sequence[str]) -> str:
    """The commonest language of the texts. Without any sign of another, it is English."""
    return _commonest(_votes(texts, list(map(detect_language, texts))))


def tell_languages(records: Iterable[Record]) -> Iterator[str]:
    """Each record's language, as `chunks_with_languages` tells it."""
    for _, languages in chunks_with_languages(records):
        yield from languages


def chunks_with_languages(records: Iterable[Record]) -> Iterator[tuple[list[Record], list[str]]]:
    """The records a chunk at a time, each chunk with its records' languages.

    A short or doubtful text goes with its record's own `language`, if that is a code, or else with the main one.
    The main language is that of all records up to the end of the chunk, so a stream gives what a file gives.
    """
    votes: Counter[str] = Counter()
    records_before = 0
    for chunk in chunks_of(records):
        with numbering(chunk, records_before):
            texts = [record["text"] for record in chunk]
            detected = list(map(detect_language, texts))
            votes += _votes(texts, detected)
            main = _commonest(votes)
            languages = [
                _record_language(record, language, main) for record, language in zip(chunk, detected, strict=True)
            ]
        records_before += len(chunk)
        yield chunk, languages


def with_language(record: Record, language: str) -> Record:
    """An input's own column of that name stays as it is."""
    return record if record.get("language") is not None else {**record, "language": language}


def language_name(code: str) -> str:
    """In English. An unknown code is its own name."""
    return LANGUAGE_NAMES.get(code, code)


def _record_language(record: Record, detected: str | None, main: str) -> str:
    """`detected` is the record's language if English is expected."""
    expected = _stated_language(record) or main
    if expected not in (ENGLISH, detected):
        detected = detect_language(record["text"], expected)
    return detected or expected


def _stated_language(record: Record) -> str | None:
    code = str(record.get("language")).lower().replace("_", "-").partition("-")[0]
    return code if code in LANGUAGE_NAMES else None


def _votes(texts: Sequence[str], detected: Sequence[str | None]) -> Counter[str]:
    """How many texts each language has. A survey may have only short answers, so the doubtful are read as one text."""
    votes = Counter(filter(None, detected))
    doubtful = [text for text, language in zip(texts, detected, strict=True) if not language and _WORD.search(text)]
    words = [word for text in islice(dict.fromkeys(doubtful), SHORT_TEXTS_READ) for word in _words(text)]
    if language := _detect(words, ENGLISH):
        votes[language] += len(doubtful)
    return votes


def _commonest(votes: Counter[str]) -> str:
    return max([ENGLISH, *sorted(votes)], key=votes.__getitem__)


def _words(text: str) -> list[str]:
    return _WORD.findall(mask_markup(text[: 2 * SAMPLE_CHARACTERS]).lstrip()[:SAMPLE_CHARACTERS].lower())


def _detect(words: list[str], expected: str) -> str | None:
    from scd_hf.text.language_detector import likeliest_language, probability_of  # `--help` does not wait for numpy.

    sample = " ".join(words)
    # Another script tells much even in one word.
    is_other_script = not sample.isascii() and 2 * len(_OTHER_SCRIPT.findall(sample)) > len(sample)
    if len(words) < MIN_WORDS and not is_other_script:
        return None
    if _is_hindi(words):
        return HINDI
    sample = f" {sample} "  # The detector goes by how words begin and end, too.
    language, probability = likeliest_language(sample)
    if language == expected:
        return language
    if probability < MIN_PROBABILITY and not is_other_script:
        return None
    return language if probability >= MIN_ODDS * probability_of(expected, sample) else None


def _is_hindi(words: list[str]) -> bool:
    hindi = [word for word in words if word in _HINDI_WORDS]
    return len(set(hindi)) >= MIN_HINDI_WORDS and len(hindi) >= MIN_HINDI_SHARE * len(words)
