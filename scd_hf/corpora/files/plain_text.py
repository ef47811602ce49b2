"""Unlabelled text, one item a line."""

from collections.abc import Iterator

import ftfy

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.records import Record


def read_plain_text(file: InputFile) -> Iterator[Record]:
    return ({"text": ftfy.fix_encoding(line)} for _, line in file.filled_lines())
