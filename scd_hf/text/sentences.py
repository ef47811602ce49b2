"""Split a review into sentences, as character ranges of the original text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from sentencex import get_sentence_boundaries

from scd_hf.records import Record
from scd_hf.text.contacts import contact_ranges
from scd_hf.text.failures import blaming
from scd_hf.text.language import detect_language
from scd_hf.text.markup import after_entity, mask_markup
from scd_hf.text.spans import grapheme_around

# sentencex is quadratic on text that is not ASCII, so it reads a window at a time, with context on both sides.
WINDOW = 1000
CONTEXT = 100

# sentencex never splits between paired marks, and pairs inch marks and apostrophes too.
HIDDEN_FROM_SENTENCEX = re.compile(r"""["'`‘’“”«»()\[\]（）]""")
# sentencex panics on some spaces that are not ASCII, as in "vitamin C\u00a0."
OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
# An apostrophe inside a word is replaced by a letter. With a blank, the "t." of "don't." would pass for an initial.
# The 4 to 10 blanks are the padding that `mask_markup` leaves where the apostrophe was an entity, such as "&#39;".
APOSTROPHE = re.compile(r"['’`](?<=\w.)(?: {4,10})?(?=\w)")
# sentencex misses three kinds of end: "!" or "?" before a blank in lower-cased text, a line break before a line that
# does not start in lower case, and U+2029, which `mask_markup` leaves for a tag such as <br>.
MISSED_END = re.compile(r"[!?\n\u2029](?:(?<=[!?])(?=\s)|(?<=\n)(?=[^\Wa-zß-ÿ]|[(\[>*])|(?<=\u2029))")
# A page's link that was copied with the review: "It came lateREAD MORE".
GLUED_TAIL = re.compile(r"\b[a-zß-ÿ]{3,}+(?=(?:[A-Z]{2,}+(?: [A-Z]++){1,2}|[A-Z][a-z]++(?: [A-Za-z][a-z]++){1,2})\s*$)")
LONGEST_TAIL = 80
# The Spanish rules of sentencex take "bien." for an abbreviation, and its French ones cut after "M." and "Dr.".
BETTER_WITH_ENGLISH_RULES = ("es", "fr")
# Outside English, these words end a sentence before a capital, though sentencex may take them for abbreviations.
FALSE_ABBREVIATION = re.compile(r"\b(?i:ok|top|no|via|ore)\.(?=\s+[A-Z])")
# sentencex would end a sentence at these abbreviations, so their full stops are hidden from it.
MISSED_ABBREVIATIONS = {
    language: re.compile(rf"\b(?:{abbreviations})\.", re.IGNORECASE)
    for language, abbreviations in {
        "de": "inkl|exkl|zzgl|ggf|evtl|bzgl",
        "es": r"sras?|sres|srta|dra|dña|uds?|vds?|aprox|pág|núm|avda|tfno|p\. ?ej",
        "fr": r"mmes?|mlles?|env|bd|tél|réf|p\. ?ex",
        "nl": r"o\.a|i\.v\.m|t\.o\.v",
        "ru": r"т\. ?[ек]",
    }.items()
}
POSSIBLE_END = re.compile(r"[.!?\r\n]")
DOMAIN_SUFFIX = re.compile(r"(?<=\w\.)(?:com|net|org|edu|gov)\b", re.IGNORECASE)
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
TRAILING_MARKS = ".!?\"'’”»\u200d"


def record_sentences(record: Record) -> list[tuple[int, int]]:
    """A record from a corpus of sentences is never split again."""
    if record.get("is_sentence"):
        return [(0, len(record["text"]))]
    return split_sentences(record["text"])


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return (start, end) ranges, in order, that cover each non-whitespace character of `text` exactly once.

    Markup counts as whitespace, and a tag that breaks the line ends a sentence.
    """
    with blaming(text):
        masked = mask_markup(text)
        sentences = _split(masked)
        # A sentence that ends in an entity, as "caf&eacute;" does, must take in all of that entity.
        return sentences if masked == text else [(start, after_entity(text, end)) for start, end in sentences]


def _split(text: str) -> list[tuple[int, int]]:
    sentences: list[tuple[int, int]] = []
    for cut, next_cut in pairwise([*_cuts(text), len(text)]):
        piece = text[cut:next_cut]
        if not piece.strip():
            continue
        start = next_cut - len(piece.lstrip())
        end = cut + len(piece.rstrip())
        if sentences and not LETTER_OR_DIGIT.search(piece):  # A smiley belongs to the sentence before it.
            start, _ = sentences.pop()
        sentences.append((start, end))
    return sentences


def _cuts(text: str) -> list[int]:
    """Where the sentences start, with the blanks before them."""
    proposals = {*_sentencex_ends(text), *(match.end() for match in MISSED_END.finditer(text))}
    cuts = [0]
    for proposed in sorted(proposals):
        if proposed <= cuts[-1]:
            continue
        cut = _after_trailing_marks(text, proposed)
        if cut < len(text) and text[cut] not in ",;" and not _is_inside_word(text, cut):
            cuts.append(cut)
    if word := GLUED_TAIL.search(text, max(cuts[-1], len(text) - LONGEST_TAIL)):
        cuts.append(word.end())
    return _outside_contacts(text, cuts) if len(cuts) > 1 else cuts


def _sentencex_ends(text: str) -> Iterator[int]:
    """Propose where sentences end. sentencex reads a copy of equal length, in which what misleads it is hidden."""
    if text.isascii() and not POSSIBLE_END.search(text.rstrip(".!? ")):
        return  # Nothing inside the text could end a sentence, which saves detecting its language.
    visible = APOSTROPHE.sub(lambda match: "x" * len(match[0]), text)
    visible = OTHER_SPACE.sub(" ", HIDDEN_FROM_SENTENCEX.sub(" ", visible))
    language = detect_language(text) or "en"
    if language != "en":
        yield from (match.end() for match in FALSE_ABBREVIATION.finditer(text))
    if language in MISSED_ABBREVIATIONS:
        visible = MISSED_ABBREVIATIONS[language].sub(lambda match: match[0].replace(".", "x"), visible)
    rules = "en" if language in BETTER_WITH_ENGLISH_RULES else language
    for start in range(0, len(text), WINDOW):
        offset = max(0, start - CONTEXT)
        for sentence in get_sentence_boundaries(rules, visible[offset : start + WINDOW + CONTEXT]):
            end = offset + sentence["start_index"] + len(sentence["text"].rstrip())
            if start < end <= start + WINDOW and sentence["text"].strip():
                yield end


def _outside_contacts(text: str, cuts: list[int]) -> list[int]:
    """Drop the cuts inside contact details. Half a phone number would not be recognised and masked in a quote."""
    inside = {offset for start, end in contact_ranges(text) for offset in range(start + 1, end)}
    return [cut for cut in cuts if cut not in inside]


def _after_trailing_marks(text: str, cut: int) -> int:
    """Move a cut past closing quotes, closing brackets and combining characters."""
    while cut < len(text):
        _, grapheme_end = grapheme_around(text, cut)
        if grapheme_end > cut:
            cut = grapheme_end
        elif text[cut] in TRAILING_MARKS or unicodedata.category(text[cut]) in ("Pe", "Mn", "Mc"):
            cut += 1
        else:
            break
    return cut


def _is_inside_word(text: str, cut: int) -> bool:
    before, after = text[cut - 1], text[cut]
    if before.isspace() or after.isspace():
        return False
    return before.isalnum() or (before == "." and after.isdigit()) or bool(DOMAIN_SUFFIX.match(text, cut))
