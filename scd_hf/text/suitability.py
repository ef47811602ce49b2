"""Why some text may not suit a model of reviews."""

import re
from collections.abc import Sequence

import regex

from scd_hf.text.language import ENGLISH, main_language
from scd_hf.text.markup import mask_markup

ENGLISH_ENCODERS = ("all-mpnet-base-v2", "all-MiniLM-L6-v2", "t5-small")
SAMPLE_TEXTS = 500
# Addresses, codes and numbers. In a script without spaces, a whole sentence would be one such word.
_NO_WORD = re.compile(r"(?<!\S)(?=[!-~]*?[\d/\\=_@{}|])[!-~]++(?!\S)")
_LETTER = regex.compile(r"[\p{L}\p{M}]")


def why_unsuited(texts: Sequence[str], encoder: str) -> str | None:
    """What is wrong with most of the texts, and what to do."""
    sample = [mask_markup(text[:1000]) for text in texts[:: 1 + len(texts) // SAMPLE_TEXTS] if text.strip()]
    joined = " ".join(sample)
    letters = len(_LETTER.findall(_NO_WORD.sub("", joined)))
    if 2 * letters < len("".join(joined.split())):
        return "it is not prose, but mostly addresses, codes or numbers; check --text_column"
    if encoder.endswith(ENGLISH_ENCODERS) and main_language(sample) != ENGLISH:
        return "it is not English, as the encoder needs; use --model ready-multilingual or --preset multilingual"
    return None
