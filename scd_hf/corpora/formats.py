"""Which reader a file needs."""

import logging
import os
from collections.abc import Callable, Iterator

from scd_hf.corpora.conll import looks_like_conll, read_conll
from scd_hf.corpora.delimited import likely_header, looks_like_table, read_delimited
from scd_hf.corpora.hu_liu import looks_like_hu_liu, read_hu_liu
from scd_hf.corpora.json_records import looks_like_json, read_json
from scd_hf.corpora.mmax2 import read_mmax2
from scd_hf.corpora.parquet import read_parquet
from scd_hf.corpora.plain_text import read_plain_text
from scd_hf.corpora.records import Record
from scd_hf.corpora.semeval import looks_like_xml, read_semeval
from scd_hf.corpora.source import Source, open_source
from scd_hf.corpora.word_tag import looks_like_word_tag, read_word_tag
from scd_hf.corpora.xlsx import read_xlsx
from scd_hf.errors import InputError

logger = logging.getLogger(__name__)

Reader = Callable[[Source], Iterator[Record]]

BINARY_READERS: dict[str, Reader] = {".zip": read_mmax2, ".parquet": read_parquet, ".xlsx": read_xlsx}
TEXT_READERS: dict[str, Reader] = {
    ".xml": read_semeval,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".csv": read_delimited,
    ".conll": read_conll,
}
READERS_BY_CONTENT: list[tuple[Callable[[Source], bool], Reader]] = [
    (looks_like_xml, read_semeval),
    (looks_like_json, read_json),
    (looks_like_word_tag, read_word_tag),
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
    with open_source(path, text_column, polarity) as source:
        is_empty = True
        for record in _reader(source)(source):
            is_empty = False
            yield record
        if is_empty:
            raise _no_records(source)


def _reader(source: Source) -> Reader:
    if source.path and source.path.is_dir():
        return read_mmax2
    if source.suffix in BINARY_READERS:
        return BINARY_READERS[source.suffix]
    if source.suffix in UNREAD_SUFFIXES:
        raise InputError(f"{source.name}: {source.suffix} files are not read; unpack it, or save it as CSV or xlsx")
    if not source.sample:
        raise _no_records(source)
    if source.suffix in TEXT_READERS:
        return TEXT_READERS[source.suffix]
    if source.suffix == ".tsv":  # CoNLL files are often named so.
        return read_conll if looks_like_conll(source) and not looks_like_table(source) else read_delimited
    for fits, reader in READERS_BY_CONTENT:
        if fits(source):
            return reader
    if source.text_column:
        return read_delimited
    if header := likely_header(source):
        logger.warning("%s: read as plain text; if %s are columns, name one with --text_column", source.name, header)
    return read_plain_text


def _no_records(source: Source) -> InputError:
    return InputError(f"{source.name}: holds no records; give a file with at least one text")
