"""Unlabelled text, one item a line."""

from collections.abc import Iterator

from scd_hf.corpora.records import Record
from scd_hf.corpora.source import Source


def read_plain_text(source: Source) -> Iterator[Record]:
    return ({"text": line} for _, line in source.filled_lines())
