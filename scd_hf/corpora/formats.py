"""Which reader a file needs."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from scd_hf.corpora.files.archives import open_archive
from scd_hf.corpora.files.conll import looks_like_conll, read_conll
from scd_hf.corpora.files.delimited import looks_like_table, read_delimited, refuse_unnamed_table
from scd_hf.corpora.files.folders import input_names, names_in_folder, partition_columns
from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.files.json_records import looks_like_json, read_json
from scd_hf.corpora.files.parquet import read_parquet
from scd_hf.corpora.files.plain_text import read_plain_text
from scd_hf.corpora.files.xlsx import read_xlsx
from scd_hf.corpora.public.acos import looks_like_acos, read_acos
from scd_hf.corpora.public.atepc import looks_like_atepc, read_atepc
from scd_hf.corpora.public.hu_liu import looks_like_hu_liu, read_hu_liu
from scd_hf.corpora.public.mmax2 import holds_mmax2, read_mmax2_archive, read_mmax2_folder
from scd_hf.corpora.public.placeholder import looks_like_placeholder, read_placeholder
from scd_hf.corpora.public.semeval import looks_like_xml, read_semeval
from scd_hf.corpora.public.triplets import looks_like_triplets, read_triplets
from scd_hf.corpora.public.word_tag import looks_like_word_tag, read_word_tag
from scd_hf.corpora.rows.text_columns import Names, TextColumns
from scd_hf.errors import InputError
from scd_hf.records import Record

READERS: dict[str, Callable[[InputFile], Iterator[Record]]] = {
    "text": read_plain_text,
    "csv": read_delimited,
    "tsv": read_delimited,
    "xlsx": read_xlsx,
    "parquet": read_parquet,
    "json": read_json,
    "jsonl": read_json,
    "conll": read_conll,
    "atepc": read_atepc,
    "semeval": read_semeval,
    "triplets": read_triplets,
    "word-tag": read_word_tag,
    "acos": read_acos,
    "placeholder": read_placeholder,
    "hu-liu": read_hu_liu,
}
INPUT_FORMATS = tuple(READERS)
BINARY_FORMATS = ("xlsx", "parquet")
FORMAT_OF_SUFFIX = {f".{name}": name for name in ("csv", "xlsx", "parquet", "json", "jsonl", "conll", "atepc")} | {
    ".ndjson": "jsonl",
    ".xlsm": "xlsx",
    ".xml": "semeval",
}
# In the order in which they are tried.
CONTENT_TESTS: dict[str, Callable[[InputFile], bool]] = {
    "semeval": looks_like_xml,
    "json": looks_like_json,
    "triplets": looks_like_triplets,
    "word-tag": looks_like_word_tag,
    "acos": looks_like_acos,
    "placeholder": looks_like_placeholder,
    "hu-liu": looks_like_hu_liu,
    "csv": looks_like_table,
    "atepc": looks_like_atepc,
    "conll": looks_like_conll,
}
# In a folder these are refused too, since to pass over them would lose reviews.
UNREAD_TABLES = {".xls", ".xlsb", ".ods", ".numbers", ".zst", ".7z", ".rar", ".tar", ".tgz", ".zip"}
UNREAD_SUFFIXES = {*UNREAD_TABLES, ".doc", ".docx", ".pdf"}
SUFFIXES_READ_IN_FOLDERS = {*FORMAT_OF_SUFFIX, *UNREAD_TABLES, ".tsv", ".txt", ".seg"}
LABEL_MARK = re.compile(r"####[^\s#]|\$T\$")


class NoRecordsError(InputError):
    """The file is empty, or has only its header."""


def read_records(
    path: str | os.PathLike[str],
    *,
    text_column: Names = None,
    complaint_column: Names = None,
    praise_column: Names = None,
    polarity: bool = False,
    encoding: str | None = None,
    input_format: str | None = None,
    is_sheet: bool = False,
) -> Iterator[Record]:
    """Stream the records of a file in any known format.

    Args:
        path: A file, a folder or zip of files, or `-` for standard input.
        text_column: One or several columns of a table, or keys in JSON, which are joined into the text.
        complaint_column: Further columns, in which everything is a complaint.
        praise_column: Further columns, in which everything is praise.
        polarity: Whether a public corpus's targets are labelled `POS`, `NEG` or `NEU`, in place of `ASP`.
        encoding: That of a file without a byte-order mark; by default UTF-8.
        input_format: One of `INPUT_FORMATS`; without it, suffix and content tell.
        is_sheet: For a list that people type. A row may leave out its last cells, and no column is read as labels.

    Yields:
        The records, in the input's order.

    Raises:
        InputError: When bad input is reached, or at the end if there was no record.
    """
    if input_format not in (None, *INPUT_FORMATS):
        raise InputError(f"Unknown input_format {input_format!r}; choose from {', '.join(INPUT_FORMATS)}")
    is_stdin = str(path) == "-"
    file = InputFile(
        name="standard input" if is_stdin else str(path),
        path=None if is_stdin else Path(path),
        open_bytes=(lambda: nullcontext(sys.stdin.buffer)) if is_stdin else partial(open, path, "rb"),
        columns=TextColumns.of(text_column, complaint_column, praise_column),
        polarity=polarity,
        encoding=encoding,
        input_format=input_format,
        is_sheet=is_sheet,
    )
    is_empty = True
    for record in _read(file):
        is_empty = False
        yield record
    if is_empty:
        raise NoRecordsError(f"{file.name}: holds no records; give a file with at least one text")


def _read(file: InputFile) -> Iterator[Record]:
    with file.reading():
        if file.path and file.path.is_dir():
            yield from _read_folder(file, file.path)
        elif file.path and file.suffix == ".zip":
            yield from _read_zip(file)
        elif name := _format(file):
            yield from READERS[name](file)


def _read_folder(file: InputFile, folder: Path) -> Iterator[Record]:
    names = names_in_folder(folder)
    if holds_mmax2(names):
        yield from read_mmax2_folder(file, folder, names)
        return
    for name in _inputs_among(file, names):
        path, columns = folder / name, partition_columns(name)
        for record in _read(replace(file, name=str(path), path=path, open_bytes=partial(open, path, "rb"))):
            yield cast(Record, columns | record) if columns else record


def _read_zip(file: InputFile) -> Iterator[Record]:
    with open_archive(file.binary, file.name) as archive:
        if holds_mmax2(archive.namelist()):
            yield from read_mmax2_archive(file, archive)
            return
        for name in _inputs_among(file, archive.namelist()):
            yield from _read(
                replace(file, name=f"{file.name}/{name}", path=None, open_bytes=partial(archive.open, name))
            )


def _inputs_among(file: InputFile, names: Iterable[str]) -> list[str]:
    return input_names(file.name, names, None if file.input_format else SUFFIXES_READ_IN_FOLDERS)


def _format(file: InputFile) -> str | None:
    """None for a file of blank lines."""
    name = file.input_format or FORMAT_OF_SUFFIX.get(file.suffix)
    if name in BINARY_FORMATS:
        return name
    if not name and file.suffix in UNREAD_SUFFIXES:
        raise InputError(f"{file.name}: {file.suffix} files are not read; unpack it, or save it as CSV or xlsx")
    if not file.sample:
        return None
    if name:
        return name
    if file.suffix == ".tsv":  # Corpora are often named so.
        return next((name for name in ("acos", "csv", "atepc", "conll") if CONTENT_TESTS[name](file)), "tsv")
    if name := next((name for name, fits in CONTENT_TESTS.items() if fits(file)), None):
        return name
    if file.columns.names:
        return "csv"
    refuse_unnamed_table(file)
    if 2 * sum(bool(LABEL_MARK.search(line)) for line in file.sample) > max(len(file.sample), 2):
        raise InputError(f"{file.name}: seems to hold labels, in no known form; if not, give --input_format text")
    return "text"
