"""Hide e-mail addresses, and phone, card and like numbers, in text that will be passed on."""

import re
from collections.abc import Sequence

from scd_hf.text.markup import MARKUP, shown_text

MASK = "•"

# Any space or dash, and the invisible marks that come along when a number is pasted.
_INVISIBLE = r"\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_BLANK = rf"(?:[^\S\r\n\u2029]|[{_INVISIBLE}])"
# Japanese keyboards give the mark of a long vowel for a dash.
_DASH = r"[\-\u058a\u05be\u2010-\u2015\u2043\u2212\u2500\u30fc\ufe58\ufe63\uff0d\uff70]"

# With the accents that are stored apart from their letters.
_LETTER = rf"\w\u0300-\u036f{_INVISIBLE}"
_MAILBOX = rf"(?<![{_LETTER}.+'’&%-])[{_LETTER}.+'’&%-]++"
_LABEL = rf"[{_LETTER}-]++"
_AT_SIGN = r"[@＠﹫]"
_AT_IN_BRACKETS = rf"[(\[{{<-][ ]?(?:at|ät|{_AT_SIGN})[ ]?[)\]}}>-]"
_AT = rf"{_BLANK}{{0,3}}(?:{_AT_SIGN}{{1,2}}|{_AT_IN_BRACKETS}){_BLANK}{{0,3}}"
_DOT = rf"(?:[.．]|{_BLANK}?[(\[{{]dot[)\]}}]{_BLANK}?|[ ]dot[ ])"
_ENDING = r"[^\W\d_]{2,}+"
_SPACED_ENDING = rf"{_BLANK}?[.,]{_BLANK}?(?:com|net|org|co{_BLANK}?\.{_BLANK}?uk)\b"
_PROVIDER = r"(?:g(?:oogle)?mail|hotmail|outlook|yahoo|icloud|aol|protonmail|gmx|yandex)"
EMAIL = re.compile(
    rf"""{_MAILBOX}(?:
        {_AT_SIGN}{_LABEL}(?:{_DOT}{_LABEL})*+(?:{_SPACED_ENDING})?
      | {_AT}(?:{_LABEL}{_DOT})+{_ENDING}  # With blanks it needs a domain, unlike "dinner @ 7.30".
      | {_AT}(?:{_LABEL}{_SPACED_ENDING}|{_PROVIDER}\b)
      | [ ]at[ ](?:{_LABEL}[ ]dot[ ])+{_ENDING}
      | [ ]at[ ]{_PROVIDER}(?:(?:{_DOT}{_ENDING})++|{_SPACED_ENDING})  # Not "bought at amazon.com".
    )
    | (?<![\w.])[a-z]++(?:[._][a-z\d]++)++[ ]at[ ](?:{_LABEL}\.)+{_ENDING}  # "ann.lee" is no word.
    """,
    re.IGNORECASE | re.VERBOSE,
)
SIGN_OF_EMAIL = re.compile(rf"{_AT_SIGN}|[aä]t ?[)\]}}>-]| dot | at [\w-]++ ?[.,．(\[{{]", re.IGNORECASE)

# Between two digits of one number. It may go on in the next line, but not in the next paragraph.
_GAP = rf"(?:{_BLANK}|{_DASH}|[./()·_（）．／・･‧∙⋅\ufe0f\u20e3]){{0,8}}+(?:(?:\r?\n|\u2029){_BLANK}{{0,5}}+)?"
NUMBER = re.compile(
    rf"""\b[A-Z]{{2}}\d\d(?:{_BLANK}?[A-Z]{{4}})(?:{_BLANK}?\d){{8,}}+  # an IBAN with its bank's letters
      | (?:\b[A-Za-z]{{1,5}}(?=\d)|[+(])?\d(?:{_GAP}\d){{6,}}+(?:[A-Z]\w*+)?  # seven digits or more
      | (?:\b[A-Za-z]{{1,5}}{_DASH}?|\#)\d{{5,}}+\w*+  # a reference, of letters and five digits
    """,
    re.VERBOSE,
)
# Other marks also stand between numbers that are apart, so with them it takes the shape of a card or phone number.
_ANY_GAP = r"[^\w\r\n\u2029$€£¥%×]{1,12}+"
GROUPED_NUMBER = re.compile(
    rf"""(?<!\d)(?:
        \d{{4}}(?:(?:{_ANY_GAP}\d{{4}}(?!\d)){{3,}}+|{_ANY_GAP}\d{{6}}{_ANY_GAP}\d{{5}})  # a card
      | \d{{2,5}}+(?P<gap>(?![,，、:;]){_ANY_GAP})\d{{2,5}}+(?:(?P=gap)\d{{2,6}}+(?!\d))++
      | \d{{3}}{_ANY_GAP}\d{{3}}{_ANY_GAP}\d{{4}}
    )(?!\d)""",
    re.VERBOSE,
)
MIN_GROUPED_DIGITS = 9
SIGN_OF_NUMBER = re.compile(r"\d(?:\D{0,12}+\d){4}")

_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:[012]?\d|3[01])"
_MONTH = r"(?:0?\d|1[012])"
_MARK = rf"(?:[./]|{_DASH})"
_DATE = rf"(?:{_YEAR}{_MARK}{_MONTH}{_MARK}{_DAY}|(?:{_DAY}{_MARK}{_MONTH}|{_MONTH}{_MARK}{_DAY}){_MARK}(?:19|20)?\d\d)"
_AMOUNT = r"(?:\d{1,4}\.\d\d|[1-9]\d?0{2,3})"
# With only a space between them, two years may be a phone number.
_UNTIL = rf"{_BLANK}*(?:{_DASH}|/|\.{_BLANK}){_BLANK}*"
HARMLESS = re.compile(
    rf"""\(?(?:
        {_DATE}(?:{_GAP}{_DATE}|\.?\s{_GAP}\d\d?(?:\.\d\d)?)?  # perhaps with an hour
      | {_YEAR}{_UNTIL}(?:{_YEAR}|{_DATE})
      | {_AMOUNT}{_UNTIL}{_AMOUNT}
      | \d{{1,4}}\.\d\d\s{_AMOUNT}
    )""",
    re.VERBOSE,
)

YEARS_OR_AMOUNTS = re.compile(rf"(?:(?:{_YEAR}|{_AMOUNT})(?:\D++|$))+")


def contact_ranges(text: str) -> list[tuple[int, int]]:
    """The start and end of each contact. They may overlap."""
    ranges = []
    if SIGN_OF_EMAIL.search(text):
        ranges += [match.span() for match in EMAIL.finditer(text)]
    if SIGN_OF_NUMBER.search(text):
        ranges += [match.span() for match in NUMBER.finditer(text) if not HARMLESS.fullmatch(match[0])]
        ranges += [match.span() for match in GROUPED_NUMBER.finditer(text) if _is_contact(match[0])]
    return ranges


def contact_ranges_across_markup(text: str) -> list[tuple[int, int]]:
    """The `contact_ranges`, and those of contacts that a tag or an entity interrupts."""
    ranges = contact_ranges(text)
    if MARKUP.search(text):
        shown, origins = shown_text(text)
        ranges += [(origins[start][0], origins[end - 1][1]) for start, end in contact_ranges(shown)]
    return ranges


def _is_contact(groups: str) -> bool:
    is_harmless = HARMLESS.fullmatch(groups) or YEARS_OR_AMOUNTS.fullmatch(groups)
    return not is_harmless and sum(map(str.isdigit, groups)) >= MIN_GROUPED_DIGITS


def mask_contacts(text: str) -> str:
    """The text at the same length, so that offsets hold."""
    return mask_ranges(text, contact_ranges(text))


def mask_ranges(text: str, ranges: Sequence[tuple[int, int]]) -> str:
    if not ranges:
        return text
    characters = list(text)
    for start, end in ranges:
        characters[start:end] = MASK * (end - start)
    return "".join(characters)
