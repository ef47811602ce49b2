"""XML without entity tricks."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from scd_hf.errors import InputError


def parse_xml(document: str, name: str) -> Element:
    """The root element, with namespaces taken off the tags."""
    try:
        root = fromstring(document.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name}: declares XML entities, which are refused as unsafe; write their text out") from None
    except ParseError as error:
        raise InputError(
            f"{name}: not well-formed XML ({error}); correct it there, writing & and < as &amp; and &lt;"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
