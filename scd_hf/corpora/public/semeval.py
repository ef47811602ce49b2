"""The XML of the SemEval 2014, 2015 and 2016 tasks on aspect-based sentiment, in any language."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.public.annotations import Annotation, annotated_record
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.corpora.public.safe_xml import parse_xml
from scd_hf.errors import InputError
from scd_hf.records import Record

XML_START = re.compile(r"<\?xml\s|(?:<!--.*?-->\s*)*+<(?:!DOCTYPE\s+)?(?:sentences|Reviews)\b[^<]*<", re.DOTALL)


def looks_like_xml(file: InputFile) -> bool:
    return bool(XML_START.match("\n".join(file.sample)))


def read_semeval(file: InputFile) -> Iterator[Record]:
    root = parse_xml(file.document(), file.name)
    sentences = list(root.iter("sentence"))
    if not sentences:
        raise InputError(f"{file.name}: has no <sentence> elements; of XML files, only SemEval's can be read")
    notes = ReadingNotes(file)
    # The laptops of 2014 mark only the opinions that name a target.
    marks_all = any(element.tag in ("Opinion", "aspectCategory") for element in root.iter())
    for number, sentence in enumerate(sentences, 1):
        place = f"{file.name}, sentence {number}"
        text_element = sentence.find("text")
        if text_element is None or len(text_element):
            raise InputError(f"{place}: needs a <text> element with no elements inside it; write < as &lt;")
        text = text_element.text or ""
        check_record_length(len(text), place)
        is_marked = marks_all and sentence.get("OutOfScope", "").lower() != "true"
        yield annotated_record(text, _annotations(sentence, text, notes), notes, has_all_polarities=is_marked)
    notes.report()


def _annotations(sentence: Element, text: str, notes: ReadingNotes) -> Iterator[Annotation]:
    for element in sentence.iter():
        if element.tag not in ("aspectTerm", "aspectCategory", "Opinion"):
            continue
        start, end = _offset(element, "from"), _offset(element, "to")
        is_implicit = element.tag == "aspectCategory" or element.get("target") == "NULL"
        has_span = not is_implicit and 0 <= start < end <= len(text) and not text[start:end].isspace()
        notes.left_out["without usable offsets"] += not is_implicit and not has_span
        yield Annotation((start, end) if has_span else None, element.get("polarity", ""), None, element.get("category"))


def _offset(element: Element, attribute: str) -> int:
    try:
        return int(element.get(attribute, ""))
    except ValueError:
        return -1
