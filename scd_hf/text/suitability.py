"""Why some text may not suit a model of reviews."""

import re
from collections.abc import Sequence

import regex

from scd_hf.text.language import guess_language
from scd_hf.text.markup import mask_markup

ENGLISH_ENCODERS = ("all-mpnet-base-v2", "all-MiniLM-L6-v2", "t5-small")
SAMPLE_TEXTS = 500
# Addresses, codes and numbers. In a script without spaces, a whole sentence would be one such word.
_NO_WORD = re.compile(r"(?<!\S)(?=[!-~]*?[\d/\\=_@{}|])[!-~]++(?!\S)")
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_LATIN = re.compile("[A-Za-zÀ-ɏ]")


def why_unsuited(texts: Sequence[str], encoder: str) -> str | None:
    """What is wrong with most of the texts, and the mend."""
    sample = [mask_markup(text[:1000]) for text in texts[:: 1 + len(texts) // SAMPLE_TEXTS] if text.strip()]
    joined = " ".join(sample)
    letters = len(_LETTER.findall(_NO_WORD.sub("", joined)))
    if 2 * letters < len("".join(joined.split())):
        return "it is not prose, but mostly addresses, codes or numbers; check --text_column"
    if encoder.endswith(ENGLISH_ENCODERS):
        fives = [" ".join(sample[first : first + 5]) for first in range(0, len(sample), 5)]  # One may be too short.
        if (
            2 * sum(guess_language(text) != "en" for text in fives) > len(fives)
            or 2 * len(_LATIN.findall(joined)) < letters
        ):
            return "it is not English, as the encoder needs; use --model ready-multilingual or --preset multilingual"
    return None
