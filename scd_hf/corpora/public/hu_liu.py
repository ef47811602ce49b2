"""Hu and Liu's product reviews of 2004 and 2008: `battery life[+2],size[-1][u]##the sentence`."""

import re
from collections.abc import Iterator

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.public.annotations import Annotation, annotated_record
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.records import Record

TITLE = re.compile(r"\**\[t\]")
ANNOTATED_LINE = re.compile(r"[^#\[]+\[[+-]\d\](?:[^#]*\])?[\s,]*##")
SCORED_FEATURE = re.compile(r"(?:^|(?<=[\]}]))([^\[\]{}]++)\[([+-]?)\d\]")
ONLY_MARKERS = re.compile(r"(?:\s|\[[a-z]+\])*")
POLARITIES = {"+": "positive", "-": "negative"}


def looks_like_hu_liu(file: InputFile) -> bool:
    body = [line for line in file.sample if not line.startswith("*")]
    # A bare `##` proves nothing: Markdown headings start with it too.
    telling = sum(line == "[t]" or bool(ANNOTATED_LINE.match(line)) for line in body)
    fitting = sum("##" in line or bool(TITLE.match(line)) for line in body)
    return telling > 0 and 2 * fitting >= len(body)


def read_hu_liu(file: InputFile) -> Iterator[Record]:
    notes = ReadingNotes(file)
    for _, line in file.filled_lines():
        features, separator, text = line.partition("##")
        if title := TITLE.match(features.lstrip()):
            features = features.lstrip()[title.end() :]
            notes.skipped["review titles"] += bool(features.strip()) and not separator
        elif not separator and not line.startswith("*"):
            notes.skipped["without ##"] += 1
        if separator:
            yield annotated_record(text, _annotations(features, text, notes), notes)
    notes.report()


def _annotations(features: str, text: str, notes: ReadingNotes) -> Iterator[Annotation]:
    for item in features.split(","):
        scored = SCORED_FEATURE.findall(item)
        if not scored and not ONLY_MARKERS.fullmatch(item):
            notes.left_out["with a broken score"] += 1
        for name, sign in scored:
            # The corpus gives no offsets, so the first mention has to stand for the feature.
            mention = re.search(rf"(?<!\w){re.escape(name.strip())}(?!\w)", text, re.IGNORECASE)
            if mention and name.strip():
                yield Annotation(mention.span(), POLARITIES.get(sign, ""))
            else:
                notes.left_out["not literally in the sentence"] += 1
