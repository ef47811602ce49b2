"""Words that stand in a text although the writer does not say them: those struck out, and a form's unticked options."""

import re
from collections.abc import Iterator

STRUCK_OUT = re.compile(
    r"""<(?P<tag>s|strike|del)(?:\s[^<>]*+)?> .{1,2000}? </(?P=tag)>
    | (?<!\w)\[(?P<code>s|strike)\] .{1,2000}? \[/(?P=code)\]
    | (?<![~\w])~~ [^\s~][^~\n]*+ (?<=\S)~~(?!~)
    | (?:.\u0336)++""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
END_OF_STRIKE = re.compile(r"</[sd]|\[/s|~~|\u0336", re.IGNORECASE)
EMPTY_BOX = re.compile(r"[☐□▢◻⬜🔲🔳○◯⚪]\ufe0f?|\[ ?\]|\( \)")
TICKED_BOX = re.compile(r"[☑☒✅✔✓■▣◼⬛●◉⚫🔘🗹]\ufe0f?|\[ ?[xX✓✔] ?\]|\([xX•]\)")
BOX = re.compile(f"{EMPTY_BOX.pattern}|{TICKED_BOX.pattern}")
LINE = re.compile(r"(?:(?!<br|</?(?:p|li|div)\b|\\n|\[\*\])[^\n])+", re.IGNORECASE)
WORD_CHARACTER = re.compile(r"\w")

Range = tuple[int, int]


def struck_out(text: str) -> list[Range]:
    """What HTML, BBCode, Markdown or Unicode strikes through, with the marks that do it."""
    return [match.span() for match in STRUCK_OUT.finditer(text)] if END_OF_STRIKE.search(text) else []


def is_form(text: str) -> bool:
    """Whether the text has both empty and ticked boxes. Either kind alone may be mere bullets."""
    return bool(EMPTY_BOX.search(text) and TICKED_BOX.search(text))


def unticked(text: str) -> list[Range]:
    """Each empty box of a form, with its option."""
    if not is_form(text):
        return []
    return [option for line in LINE.finditer(text) for option in _unticked_in_line(text, *line.span())]


def _unticked_in_line(text: str, start: int, end: int) -> Iterator[Range]:
    """An option follows its box, unless no words follow the line's last box."""
    boxes = list(BOX.finditer(text, start, end))
    if not boxes:
        return
    if WORD_CHARACTER.search(text, boxes[-1].end(), end):
        edges = [*(box.start() for box in boxes), end]
    else:
        edges = [start, *(box.end() for box in boxes)]
    for number, box in enumerate(boxes):
        if EMPTY_BOX.fullmatch(box[0]):
            yield edges[number], edges[number + 1]
