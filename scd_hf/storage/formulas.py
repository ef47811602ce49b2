"""An apostrophe before whatever a spreadsheet would run as a formula."""

import re

# Where a cell may begin: Excel splits at ";" in many countries, and then ignores the quotes around a text.
FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=['\s"]*[=+\-@＝＋－＠])""")
GUARD = re.compile(r"""(?:^|(?<=[;\t\r\n]))'(?=['\s"]*[=+\-@＝＋－＠])""")


def as_text(cell: str) -> str:
    return FORMULA.sub("'", cell)


def from_text(cell: str) -> str:
    return GUARD.sub("", cell)
