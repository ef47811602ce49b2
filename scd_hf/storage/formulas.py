"""An apostrophe before whatever a spreadsheet would run as a formula."""

import re

# Where a cell may begin: Excel splits at ";" in many countries, and then ignores the quotes around a text.
FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=['\s"]*[=+\-@＝＋－＠])""")
GUARD = re.compile(r"""(?:^|(?<=[;\t\r\n]))'(?=['\s"]*[=+\-@＝＋－＠])""")


def as_text(cell: str) -> str:
    # Most cells have nowhere for a formula to begin, and to search them would take most of a large table's time.
    is_plain = cell[:1].isalnum() and ";" not in cell and "\n" not in cell and "\r" not in cell and "\t" not in cell
    return cell if is_plain else FORMULA.sub("'", cell)


def from_text(cell: str) -> str:
    return GUARD.sub("", cell)
