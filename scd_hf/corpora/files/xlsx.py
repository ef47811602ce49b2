"""Excel workbooks: every visible sheet that has the text column."""

import logging
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any, cast
from xml.etree.ElementTree import ParseError

from scd_hf.corpora.files.archives import open_archive, read_member
from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.files.tables import HEADER_SEARCH_ROWS, Cells, filled, named_header, sole_header, table_records
from scd_hf.corpora.rows.columns import find_column, free_name
from scd_hf.errors import InputError
from scd_hf.records import Record

logger = logging.getLogger(__name__)

# How a workbook stores control characters, such as the carriage return of a pasted line break.
ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")
# A call or a reference, unlike a typed review. A sum stays as it is written, since it marks a row of totals.
REAL_FORMULA = re.compile(r"=(?!SUM|AVERAGE|COUNT|SUBTOTAL)(?:[A-Z_][\w.]*\(|(?:'.+'!|\w+!)?\$?[A-Z]{1,3}\$?\d|\"\"$)")
STRICT_NAMESPACE = b"purl.oclc.org/ooxml"
MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def read_xlsx(file: InputFile) -> Iterator[Record]:
    with open_archive(file.binary, file.name) as archive:
        if "_rels/.rels" in archive.namelist() and STRICT_NAMESPACE in read_member(archive, "_rels/.rels", file.name):
            raise InputError(f"{file.name}: is in the format Strict Open XML; save it as an Excel Workbook, or as CSV")
        try:
            yield from _read_workbook(file)
        except InputError:
            raise
        except (AttributeError, KeyError, IndexError, TypeError, ValueError, ParseError) as error:
            cause = repr(error.__cause__ or error)[:120]
            raise InputError(f"{file.name}: not a sound xlsx workbook ({cause}); save it again") from None


def _read_workbook(file: InputFile) -> Iterator[Record]:
    sheets = {sheet.title: sheet for sheet in _workbook(file).worksheets if sheet.sheet_state == "visible"}
    heads = {title: list(islice(_rows(file, sheet, []), HEADER_SEARCH_ROWS)) for title, sheet in sheets.items()}
    heads = {title: rows for title, rows in heads.items() if any(map(filled, rows))}
    if not heads:
        return
    wanted = file.columns.first
    # A sheet of notes may mention the column's name, so with several sheets a header has to look like one.
    headers = _headers(heads, wanted, is_strict=True) or _headers(heads, wanted, is_strict=False)
    if not headers:
        title = max(heads, key=lambda title: sum(len(filled(cells)) for cells in heads[title]))
        if len(heads) > 1 and not wanted and all(len(filled(cells)) < 2 for cells in heads[title]):
            raise InputError(f"{file.name}: no sheet has a column named 'text'; name one with --text_column")
        headers = {title: sole_header(heads[title], f"{file.name}, sheet {title!r}", wanted)}
    if others := [title for title in heads if title not in headers]:
        for title in others:
            for header_title, index in headers.items():
                _check_not_renamed(heads[title], heads[header_title][index], f"{file.name}, sheet {title!r}")
        logger.warning(
            "%s: passing over the sheets without the text column: %s", file.name, ", ".join(map(repr, others))
        )
    for title, index in headers.items():
        unworked: list[str] = []
        numbered = enumerate(_rows(file, sheets[title], unworked), 1)
        rows = ((f"{file.name}, sheet {title!r}, row {number}", cells) for number, cells in numbered)
        for record in table_records(rows, index, file, omits_empty_cells=True):
            yield cast(Record, {**record, free_name("sheet", record): title}) if len(headers) > 1 else record
        if unworked:
            logger.warning(
                "%s, sheet %r: formulas without a stored result are read as empty (%d, the first in %s); "
                "to store them, save the file in a spreadsheet",
                *(file.name, title, len(unworked), unworked[0]),
            )


def _headers(heads: dict[str, list[Cells]], text_column: str | None, is_strict: bool) -> dict[str, int]:
    indices = {title: named_header(rows, text_column, is_strict) for title, rows in heads.items()}
    return {title: index for title, index in indices.items() if index is not None}


def _check_not_renamed(rows: list[Cells], header: Cells, place: str) -> None:
    """A sheet whose header differs from a sheet of reviews in one name holds reviews too."""
    names = filled(header)
    for cells in map(filled, rows):
        new_names = [str(cell) for cell in cells if not find_column(names, str(cell))]
        if len(names) > 2 and len(cells) == len(names) and len(new_names) == 1:
            raise InputError(
                f"{place}: has the others' columns, but {new_names[0]!r} in place of the text's; "
                "rename that column, or hide the sheet"
            )


def _workbook(file: InputFile, stored_results: bool = False) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions, not cells.
        workbook = openpyxl.load_workbook(file.binary, read_only=True, data_only=stored_results, keep_links=False)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some writers declare too few rows, and the rest would be dropped.
    return workbook


def _rows(file: InputFile, sheet: Any, unworked: list[str]) -> Iterator[Cells]:
    """A cell that is merged downwards, such as a product's name, holds for each of its rows."""
    merged = _merged_columns(sheet)
    carried: dict[int, tuple[int, Any]] = {}  # By column, the last row of a merged cell and its value.
    for index, values in enumerate(_values(file, sheet, unworked)):
        if filled(values):
            for column, (last_row, value) in carried.items():
                if index <= last_row:
                    values += [None] * (column + 1 - len(values))
                    values[column] = value
        for column, last_row in merged.get(index, ()):
            if column < len(values):
                carried[column] = (last_row, values[column])
        yield [_unescaped(value) if isinstance(value, str) else value for value in values]


def _values(file: InputFile, sheet: Any, unworked: list[str]) -> Iterator[list[Any]]:
    """openpyxl gives either formulas or their results, so from the first formula on the sheet is read twice."""
    results = None
    for index, cells in enumerate(sheet.iter_rows()):
        if results is None and any(cell.data_type == "f" for cell in cells):
            results = islice(_workbook(file, stored_results=True)[sheet.title].iter_rows(), index, None)
        if results is None:
            yield [cell.value for cell in cells]
        else:
            yield [_value(cell, result, unworked) for cell, result in zip(cells, next(results), strict=True)]


def _value(cell: Any, result: Any, unworked: list[str]) -> Any:
    """A formula gives its stored result. One without is a review that starts with `=`, or is noted in `unworked`."""
    is_plain_formula = cell.data_type == "f" and isinstance(cell.value, str)
    # An empty result has the type of a string. Of "- too loud", Excel makes a formula and finds unknown names in it.
    has_no_result = (result.value is None and result.data_type == "n") or result.value == "#NAME?"
    if not (is_plain_formula and has_no_result):
        return result.value
    if REAL_FORMULA.match(cell.value):
        unworked.append(cell.coordinate)
        return None
    return cell.value


def _merged_columns(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each merged range. A read-only sheet does not offer them."""
    from openpyxl.utils import range_boundaries

    ranges, tail = set(), b""
    with sheet._get_source() as stream:
        while block := stream.read(2**20):
            ranges.update(MERGED_RANGE.findall(tail + block))
            tail = block[-100:]
    merged: dict[int, list[tuple[int, int]]] = {}
    for column, first, _, last in (range_boundaries(name.decode()) for name in ranges):
        merged.setdefault(first - 1, []).append((column - 1, last - 1))
    return merged


def _unescaped(text: str) -> str:
    return ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), text)
