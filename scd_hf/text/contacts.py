"""Hide e-mail addresses, and phone, card and like numbers, in text that will be passed on."""

import re

MASK = "•"

# Any space or dash, and the invisible marks that come along when a number is pasted.
_BLANK = r"(?:[^\S\r\n\u2029]|[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff])"
_DASH = r"[\-\u2010-\u2015\u2212\uff0d]"

_MAILBOX = r"(?<![\w.+'%-])[\w.+'%-]++"
_LABEL = r"[\w-]++"
_AT = rf"{_BLANK}{{0,3}}(?:[@＠]|[(\[{{]at[)\]}}]){_BLANK}{{0,3}}"
_DOT = rf"(?:\.|{_BLANK}?[(\[{{]dot[)\]}}]{_BLANK}?| dot )"
_ENDING = r"[^\W\d_]{2,}+"
EMAIL = re.compile(
    rf"""{_MAILBOX}(?:
        [@＠]{_LABEL}(?:{_DOT}{_LABEL})*+
      | {_AT}(?:{_LABEL}{_DOT})+{_ENDING}  # With blanks it needs a domain, unlike "dinner @ 7.30".
      | [ ]at[ ](?:{_LABEL}[ ]dot[ ])+{_ENDING}
    )""",
    re.IGNORECASE | re.VERBOSE,
)
SIGN_OF_EMAIL = re.compile(r"[@＠]|at[)\]}]| dot ", re.IGNORECASE)

# Between two digits of one number. It may go on in the next line, but not in the next paragraph.
_GAP = rf"(?:{_BLANK}|{_DASH}|[./()·_（）]){{0,5}}+(?:(?:\r?\n|\u2029){_BLANK}{{0,5}}+)?"
NUMBER = re.compile(
    rf"""\b[A-Z]{{2}}\d\d(?:{_BLANK}?[A-Z]{{4}})(?:{_BLANK}?\d){{8,}}+  # an IBAN with its bank's letters
      | (?:\b[A-Za-z]{{1,5}}(?=\d)|[+(])?\d(?:{_GAP}\d){{6,}}+(?:[A-Z]\w*+)?  # seven digits or more
      | (?:\b[A-Za-z]{{1,5}}{_DASH}?|\#)\d{{5,}}+\w*+  # a reference, of letters and five digits
    """,
    re.VERBOSE,
)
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


def contact_ranges(text: str) -> list[tuple[int, int]]:
    """The start and end of each contact. A number may lie inside an address."""
    ranges = []
    if SIGN_OF_EMAIL.search(text):
        ranges += [match.span() for match in EMAIL.finditer(text)]
    if SIGN_OF_NUMBER.search(text):
        ranges += [match.span() for match in NUMBER.finditer(text) if not HARMLESS.fullmatch(match[0])]
    return ranges


def mask_contacts(text: str) -> str:
    """The text at the same length, so that offsets hold."""
    if not (ranges := contact_ranges(text)):
        return text
    characters = list(text)
    for start, end in ranges:
        characters[start:end] = MASK * (end - start)
    return "".join(characters)
