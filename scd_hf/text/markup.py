"""Markup in reviews, hidden from the model while every offset still counts the text as it came in."""

import html
import re
from html.entities import html5

from scd_hf.text.unsaid import TICKED_BOX, is_form, struck_out, unticked

BLOCK_TAGS = "br|p|div|li|ul|ol|dl|dt|dd|hr|h[1-6]|table|thead|tbody|tr|td|th|blockquote|pre|section|article|body|html"
INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|img|sub|sup|small|big|code|strike|del|ins|mark|center|input|video|wbr"
BLOCK_CODES = r"quote|list|\*|br|hr|code|h[1-6]|table|tr|td|th|olist"
INLINE_CODES = "b|i|u|s|url|color|size|font|center|spoiler|strike|noparse|email"
# Some attribute needs a value, or "a <b and c> d" would pass for a tag.
ATTRIBUTES = r"""(?:(?=[^<>=]*+=)(?:\s++[\w:-]++(?:\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))?)++)?\s*+/?"""
CODE_ARGUMENT = r"(?:=[^\[\]\n]*+)?"
EDITORS_BRACKETS = r"(?-i:\[I\]\s|(?<=\w)\[s\])"  # "[I] think it work[s]"
ESCAPED_BREAK = r"(?<!\b[a-z]:)(?-i:\\{1,2}[nrt])"  # A backslash and a letter, but not in "C:\new".
MARKUP = re.compile(
    rf"""(?=[<\[&\\])(?:
      (?P<block> </?(?:{BLOCK_TAGS}){ATTRIBUTES}> | &lt;/?(?:br|p)\s?/?&gt; | \[/?(?:{BLOCK_CODES}){CODE_ARGUMENT}\]
      | {ESCAPED_BREAK} )
    | <(?P<unseen>script|style){ATTRIBUTES}>[^<]*+</(?P=unseen)> | <!--[^<>]*+(?<=--)>
    | </?(?:{INLINE_TAGS}){ATTRIBUTES}> | </[a-z][\w:]*+> | <[a-z][\w:]*+(?=\s*+/|\s++[\w:-]++=){ATTRIBUTES}>
    | \[img{CODE_ARGUMENT}\][^\[\s]*+\[/img\] | \[\[VIDEOID:\w++\]\]
    | (?!{EDITORS_BRACKETS})\[/?(?:{INLINE_CODES}){CODE_ARGUMENT}\]
    | &(?:amp;)?(?P<entity>\#\d{{1,7}};|\#x[\da-f]{{1,6}};|[a-z][a-z\d]{{1,31}};)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# A handle says whom the text is for, and a redaction that something was there. Neither is a target.
PLACEHOLDER = re.compile(
    r"""(?<![\w@.])@[^\W\d]\w++(?!\.\w)
    | \b[Xx]{2,}+(?:[/-](?:[Xx]{2,}+|\d++))++\b | \b[Xx]{4,}+\b | █++
    | [\[<{(](?i:(?:\w++\ )?(?:redacted|removed|withheld))[\]>})]""",
    re.VERBOSE,
)
SIGN_OF_PLACEHOLDER = re.compile(r"[@█\[<{(]|XX|xx")
# The time before a line of a chat, perhaps with its date: "[09:14]", "(2/3/24, 2:03:11 PM)", "14:22:05".
TIME_STAMP = re.compile(
    r"^(?:[\[(](?:[\d/.-]{6,10},? )?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?[\])]|\d\d:\d\d:\d\d\b)", re.MULTILINE
)
PARAGRAPH_END = "\u2029"


def mask_markup(text: str) -> str:
    """The text at the same length, with blanks for tags, entities, BBCode, placeholders and what is left unsaid.

    A tag that breaks the line leaves a `PARAGRAPH_END`, which is a blank too, and so do a form's box and a chat's time
    stamp. An entity that is part of a word leaves its letter or apostrophe.
    """
    masked = _blanked(text, struck_out(text))
    if is_form(text):
        boxes = [box.span() for box in TICKED_BOX.finditer(text)]
        masked = _blanked(masked, sorted(boxes + unticked(text)), PARAGRAPH_END)
    if "<" in text or "&" in text or "[" in text or "\\" in text:
        masked = MARKUP.sub(_mask, masked)
    if SIGN_OF_PLACEHOLDER.search(masked):
        masked = _blanked(masked, [match.span() for match in PLACEHOLDER.finditer(masked)])
    if ":" in masked:
        masked = _blanked(masked, [match.span() for match in TIME_STAMP.finditer(masked)], PARAGRAPH_END)
    return masked


def after_entity(text: str, end: int) -> int:
    """The end of a span whose last character is what an entity left in the masked text."""
    match = MARKUP.match(text, end - 1) if text[end - 1 : end] == "&" else None
    return match.end() if match and match["entity"] and _decoded(match) != match[0] else end


def shown_text(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text as a browser shows it, and for each of its characters the range of `text` that it comes from."""
    shown, origins, done = [], [], 0
    for match in MARKUP.finditer(text):
        replacement = _decoded(match) if match["entity"] else ""
        shown += [text[done : match.start()], replacement]
        origins += [(index, index + 1) for index in range(done, match.start())] + [match.span()] * len(replacement)
        done = match.end()
    return "".join([*shown, text[done:]]), origins + [(index, index + 1) for index in range(done, len(text))]


def _blanked(text: str, ranges: list[tuple[int, int]], opener: str = "") -> str:
    """The ranges are in order, and do not overlap."""
    parts, done = [], 0
    for start, end in ranges:
        parts += [text[done:start], opener.ljust(end - start)]
        done = end
    return "".join([*parts, text[done:]])


def _decoded(match: re.Match[str]) -> str:
    entity = match["entity"]
    return html.unescape(f"&{entity}") if entity.startswith("#") or entity in html5 else match[0]


def _mask(match: re.Match[str]) -> str:
    width = len(match[0])
    if not match["entity"]:
        return (PARAGRAPH_END if match["block"] else "").ljust(width)
    character = _decoded(match)
    if character == match[0]:  # "Q&A;" is no entity.
        return character
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    is_part_of_word = character.isalpha() or (character in ("'", "’") and before.isalpha() and after.isalpha())
    return (character if is_part_of_word else "").ljust(width)
