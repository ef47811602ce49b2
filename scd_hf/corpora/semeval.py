"""The XML of the SemEval 2014, 2015 and 2016 tasks on aspect-based sentiment, in any language."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.records import Record, sentence_record
from scd_hf.corpora.safe_xml import parse_xml
from scd_hf.corpora.source import Source
from scd_hf.corpora.tally import Tally
from scd_hf.errors import InputError

XML_START = re.compile(r"<\?xml\s|(?:<!--.*?-->\s*)*+<(?:!DOCTYPE\s+)?(?:sentences|Reviews)\b[^<]*<", re.DOTALL)
# The annotation's element, and its attribute that quotes the target: 2014, then 2015 and 2016.
QUOTING_ATTRIBUTES = {"aspectTerm": "term", "Opinion": "target"}


def looks_like_xml(source: Source) -> bool:
    return bool(XML_START.match("\n".join(source.sample)))


def read_semeval(source: Source) -> Iterator[Record]:
    sentences = list(parse_xml(source.document(), source.name).iter("sentence"))
    if not sentences:
        raise InputError(f"{source.name}: has no <sentence> elements; of XML files, only SemEval's can be read")
    tally = Tally(source)
    for number, sentence in enumerate(sentences, 1):
        place = f"{source.name}, sentence {number}"
        text_element = sentence.find("text")
        if text_element is None or len(text_element):
            raise InputError(f"{place}: needs a <text> element with no elements inside it; write < as &lt;")
        text = text_element.text or ""
        check_record_length(len(text), place)
        yield sentence_record(text, tally.spans(_opinions(sentence, text, tally)))
    tally.report()


def _opinions(sentence: Element, text: str, tally: Tally) -> Iterator[tuple[int, int, str]]:
    for element in sentence.iter():
        if element.tag not in QUOTING_ATTRIBUTES:
            continue
        start, end = _offset(element, "from"), _offset(element, "to")
        if element.get(QUOTING_ATTRIBUTES[element.tag]) == "NULL":
            tally.left_out["with an implicit target"] += 1
        elif 0 <= start < end <= len(text) and not text[start:end].isspace():
            yield start, end, element.get("polarity", "").lower()
        else:
            tally.left_out["without usable offsets"] += 1


def _offset(element: Element, attribute: str) -> int:
    try:
        return int(element.get(attribute, ""))
    except ValueError:
        return -1
