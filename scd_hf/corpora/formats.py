"""Which reader a file needs."""

import logging
import os
from collections.abc import Callable, Iterator

from scd_hf.corpora.acos import looks_like_acos, read_acos
from scd_hf.corpora.conll import looks_like_conll, read_conll
from scd_hf.corpora.delimited import likely_header, looks_like_table, read_delimited
from scd_hf.corpora.hu_liu import looks_like_hu_liu, read_hu_liu
from scd_hf.corpora.input_file import InputFile, open_input_file
from scd_hf.corpora.json_records import looks_like_json, read_json
from scd_hf.corpora.mmax2 import read_mmax2
from scd_hf.corpora.parquet import read_parquet
from scd_hf.corpora.placeholder import looks_like_placeholder, read_placeholder
from scd_hf.corpora.plain_text import read_plain_text
from scd_hf.corpora.semeval import looks_like_xml, read_semeval
from scd_hf.corpora.triplets import looks_like_triplets, read_triplets
from scd_hf.corpora.word_tag import looks_like_word_tag, read_word_tag
from scd_hf.corpora.xlsx import read_xlsx
from scd_hf.errors import InputError
from scd_hf.records import Record

logger = logging.getLogger(__name__)

Reader = Callable[[InputFile], Iterator[Record]]

BINARY_READERS: dict[str, Reader] = {".zip": read_mmax2, ".parquet": read_parquet, ".xlsx": read_xlsx}
TEXT_READERS: dict[str, Reader] = {
    ".xml": read_semeval,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".csv": read_delimited,
    ".conll": read_conll,
}
READERS_BY_CONTENT: list[tuple[Callable[[InputFile], bool], Reader]] = [
    (looks_like_xml, read_semeval),
    (looks_like_json, read_json),
    (looks_like_triplets, read_triplets),
    (looks_like_word_tag, read_word_tag),
    (looks_like_acos, read_acos),
    (looks_like_placeholder, read_placeholder),
    (looks_like_hu_liu, read_hu_liu),
    (looks_like_table, read_delimited),
    (looks_like_conll, read_conll),
]
UNREAD_SUFFIXES = {".xls", ".xlsb", ".xlsm", ".ods", ".numbers", ".doc", ".docx", ".pdf", ".gz", ".bz2", ".xz", ".zst"}


def read_records(
    path: str | os.PathLike[str], *, text_column: str | None = None, polarity: bool = False
) -> Iterator[Record]:
    """The records of a file in any known format, or of standard input for `-`.

    `text_column` names the text in a table or in JSON. With `polarity`, the public corpora's targets are labelled
    POS, NEG or NEU in place of ASP. Bad input raises `InputError` when the reading reaches it.
    """
    with open_input_file(path, text_column, polarity) as file:
        is_empty = True
        for record in _reader(file)(file):
            is_empty = False
            yield record
        if is_empty:
            raise _no_records(file)


def _reader(file: InputFile) -> Reader:
    if file.path and file.path.is_dir():
        return read_mmax2
    if file.suffix in BINARY_READERS:
        return BINARY_READERS[file.suffix]
    if file.suffix in UNREAD_SUFFIXES:
        raise InputError(f"{file.name}: {file.suffix} files are not read; unpack it, or save it as CSV or xlsx")
    if not file.sample:
        raise _no_records(file)
    if file.suffix in TEXT_READERS:
        return TEXT_READERS[file.suffix]
    if file.suffix == ".tsv":  # CoNLL and ACOS files are often named so.
        if looks_like_acos(file):
            return read_acos
        return read_conll if looks_like_conll(file) and not looks_like_table(file) else read_delimited
    for fits, reader in READERS_BY_CONTENT:
        if fits(file):
            return reader
    if file.text_column:
        return read_delimited
    if header := likely_header(file):
        logger.warning("%s: read as plain text; if %s are columns, name one with --text_column", file.name, header)
    return read_plain_text


def _no_records(file: InputFile) -> InputError:
    return InputError(f"{file.name}: holds no records; give a file with at least one text")
