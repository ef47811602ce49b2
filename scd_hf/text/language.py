"""Which language a review is in, as an ISO 639 code, by the Compact Language Detector 2."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pycld2
import regex

from scd_hf.records import Record
from scd_hf.text.chunks import chunks_of
from scd_hf.text.markup import mask_markup

ENGLISH = "en"
SAMPLE_CHARACTERS = 600
# In Latin letters, fewer words are often a name, or fit several languages.
MIN_WORDS = 4
# From so many short texts, read as one, the detector tells the language of them all.
SHORT_TEXTS_READ = 200

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")
# The detector has some codes of its own, and takes informal English for Scots.
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sco": ENGLISH}
_DETECTED = {name: code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES and name[:2] != "X_"}
_NAMES = {_ISO_CODES.get(code, code): name for name, code in _DETECTED.items() if code not in ("sco", "zh-Hant")}


def detect_language(text: str, expected: str = ENGLISH) -> str | None:
    """`None` if the text is short or doubtful, which it also is if it could pass for the `expected` language."""
    return _detect(_words(text), expected, MIN_WORDS)


def main_language(texts: Sequence[str]) -> str:
    """The commonest. Without any sign of another, it is English."""
    return _commonest(_votes(texts, list(map(detect_language, texts))))


def tell_languages(records: Iterable[Record]) -> Iterator[str]:
    for _, languages in chunks_with_languages(records):
        yield from languages


def chunks_with_languages(records: Iterable[Record]) -> Iterator[tuple[list[Record], list[str]]]:
    """A short or doubtful text goes with its record's own `language`, if that is a code, or else with the main one.

    The main language is that of all records up to the end of the chunk, so a stream gives what a file gives.
    """
    votes: Counter[str] = Counter()
    for chunk in chunks_of(records):
        texts = [record["text"] for record in chunk]
        detected = list(map(detect_language, texts))
        votes += _votes(texts, detected)
        main, languages = _commonest(votes), []
        for record, language in zip(chunk, detected, strict=True):
            expected = _stated_language(record) or main
            if expected not in (ENGLISH, language):
                language = detect_language(record["text"], expected)
            languages.append(language or expected)
        yield chunk, languages


def with_language(record: Record, language: str) -> Record:
    """An input's own column of that name stays as it is."""
    return record if record.get("language") is not None else {**record, "language": language}


def language_name(code: str) -> str:
    """In English. An unknown code is its own name."""
    return _NAMES[code].replace("_", " ").title() if code in _NAMES else code


def _stated_language(record: Record) -> str | None:
    code = str(record.get("language")).lower().replace("_", "-").partition("-")[0]
    return code if code in _NAMES else None


def _votes(texts: Sequence[str], detected: Sequence[str | None]) -> Counter[str]:
    """A survey may have only short answers. Together they tell their language."""
    votes = Counter(filter(None, detected))
    doubtful = [text for text, language in zip(texts, detected, strict=True) if not language and _WORD.search(text)]
    words = [word for text in islice(dict.fromkeys(doubtful), SHORT_TEXTS_READ) for word in _words(text)]
    if language := _detect(words, ENGLISH, min_words=1):
        votes[language] += len(doubtful)
    return votes


def _commonest(votes: Counter[str]) -> str:
    return max([ENGLISH, *sorted(votes)], key=votes.__getitem__)


def _words(text: str) -> list[str]:
    return _WORD.findall(mask_markup(text[: 2 * SAMPLE_CHARACTERS]).lstrip()[:SAMPLE_CHARACTERS].lower())


def _detect(words: list[str], expected: str, min_words: int) -> str | None:
    sample = " ".join(words)
    # Another script tells much even in one word.
    is_other_script = not sample.isascii() and 2 * len(_OTHER_SCRIPT.findall(sample)) > len(sample)
    if len(words) < min_words and not is_other_script:
        return None

    def ask(**hint: str) -> str | None:
        is_reliable, _, ((_, code, _, _), *_) = pycld2.detect(sample, True, bestEffort=is_other_script, **hint)
        code = _ISO_CODES.get(code, code)
        return code if is_reliable and code in _NAMES else None

    language = ask()
    is_doubtful = language not in (None, expected) and ask(hintLanguage=_NAMES[expected]) == expected
    return None if is_doubtful else language
