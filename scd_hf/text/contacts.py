"""Hide e-mail addresses, and phone, card and like numbers, in text that will be passed on."""

import re

MASK = "•"
EMAIL = re.compile(r"(?<![\w.+'%-])[\w.+'%-]++@[\w-]++(?:\.[\w-]++)*+")
# Seven digits or more, perhaps in groups; or a reference of letters and five digits.
NUMBER = re.compile(
    r"(?:\b[A-Za-z]{1,5}(?=\d)|\+|\()?\d(?:[ \u00a0./()\-–]{0,2}\d){6,}+(?:[A-Z]\w*+)?"
    r"|(?:\b[A-Za-z]{1,5}-?|#)\d{5,}+\w*+"
)
DATE = r"(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)?\d\d|(?:19|20)\d\d)"
AMOUNT = r"\d{1,4}\.\d\d"
HARMLESS = re.compile(rf"\(?(?:{DATE}(?:[ ./()\-–]{{1,2}}(?:{DATE}|\d\d?))?|{AMOUNT}[ ./()\-–]{{1,2}}{AMOUNT})")


def mask_contacts(text: str) -> str:
    """The text at the same length, so that offsets hold."""
    if "@" in text:
        text = EMAIL.sub(lambda match: MASK * len(match[0]), text)
    return NUMBER.sub(lambda match: match[0] if HARMLESS.fullmatch(match[0]) else MASK * len(match[0]), text)
