"""Rows of cells under a header, from a delimited file or a sheet."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from scd_hf.corpora.files.extra_rows import is_survey_header, is_total
from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.rows.columns import NoTextColumnError, columns_like, find_column
from scd_hf.corpora.rows.file_rows import file_records
from scd_hf.corpora.rows.records import text_name
from scd_hf.corpora.rows.text_columns import TextColumns
from scd_hf.errors import InputError
from scd_hf.records import Record
from scd_hf.storage.formulas import from_text

logger = logging.getLogger(__name__)

Cells = Sequence[Any]
HEADER_SEARCH_ROWS = 30
# The last column of a table that we wrote, in which cells that a spreadsheet would run are guarded.
FORMAT_COLUMN = "scd_hf_format"
FORMAT_VERSION = "1"


def filled(cells: Cells) -> list[Any]:
    return [cell for cell in cells if not _is_empty(cell)]


def named_header(rows: Sequence[Cells], text_column: str | None, is_strict: bool = False) -> int | None:
    """The index of the row that names the text column. A title or the export's date may stand above it.

    Unless `is_strict`, a name that the user gave is taken for the header wherever it stands.
    """
    found = None
    for index, cells in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if not text_name(cells, text_column):
            continue
        has_several_columns = len(filled(cells)) > 1
        if found is None and ((text_column and not is_strict) or _stands_apart(cells, rows[:index])):
            if has_several_columns:
                return index
            found = index
        elif found is not None and has_several_columns and heads_a_table(rows[index:]):
            return index  # What was found before is a title that reads like the column's name.
    return found


def _stands_apart(cells: Cells, above: Sequence[Cells]) -> bool:
    """A mere cell that reads "text" must not turn the rows above it into a title."""
    if not above or not filled(above[-1]):
        return True
    is_wider = all(len(filled(cells)) > len(filled(row)) for row in above)
    are_notes_with_dates = all(_has_number(row) for row in above if len(filled(row)) > 1)
    return is_wider or (are_notes_with_dates and not _has_number(cells))


def _has_number(cells: Cells) -> bool:
    return any(str(cell)[:1].isdigit() for cell in cells)


def heads_a_table(rows: Sequence[Cells]) -> bool:
    below = [cells for cells in rows[1:] if filled(cells)]
    return bool(below) and all(len(cells) == len(rows[0]) for cells in below)


def no_text_column(name: str, text_column: str | None, rows: Sequence[Cells]) -> NoTextColumnError:
    """For a table of which the first row is the header."""
    header, *body = rows
    body = [cells for cells in body if not is_survey_header(cells, header)] or [[]]
    named = [
        {str(key).strip(): cell for key, cell in zip_longest(header, cells) if not _is_empty(key)} for cells in body
    ]
    return NoTextColumnError(name, text_column, named)


def sole_header(rows: Sequence[Cells], name: str, text_column: str | None) -> int:
    """The index of the header of a table that names no text column, and so must have just one column."""
    widest = max(rows, key=lambda cells: len(filled(cells)))
    index = next(index for index, cells in enumerate(rows) if cells is widest)
    if text_column or len(filled(widest)) > 1:
        raise no_text_column(name, text_column, rows[index:])
    header = str(next(iter(filled(widest)), ""))
    # A survey's column is headed by its question.
    is_prose = not header.rstrip().endswith("?") and (
        len(header.split()) > 3 or header.rstrip().endswith((".", "!", "。"))
    )
    may_be_title = any(find_column(cells, "text") for cells in rows) or not all(map(filled, rows[index : index + 2]))
    if not header or is_prose or may_be_title:
        raise InputError(
            f"{name}: cannot tell whether {header[:40]!r} is the header; "
            "put a row that reads 'text' at the top, or name the header with --text_column"
        )
    logger.warning("%s: taking %r as the header of the only column", name, header)
    return index


def table_records(
    rows: Iterable[tuple[str, Cells]], header_index: int, file: InputFile, omits_empty_cells: bool
) -> Iterator[Record]:
    """Records from (place, cells) rows. A short row is normal if the format `omits_empty_cells`, else a fault."""
    rows, columns = iter(rows), file.columns
    title = [next(rows)[1] for _ in range(header_index)]
    place, header = next(rows)
    if any(map(filled, title)):
        logger.warning("%s: taking this as the header, and what stands above it as a title", place)
    # In a CSV file of one column, `""` is an empty text and no blank line.
    rows = ((where, cells) for where, cells in rows if filled(cells) or (cells == [""] and len(header) == 1))
    headers, first_rows = [header], list(islice(rows, 2))
    while first_rows and is_survey_header(first_rows[0][1], header):
        where, cells = first_rows.pop(0)
        logger.warning("%s: skipped as a further header row of a survey", where)
        headers.append(cells)

    headings = [next(iter(filled(cells)), None) for cells in zip_longest(*headers)]
    names = _distinct_names(headings)
    unnamed = {name for name, heading in zip(names, headings, strict=True) if heading is None}
    for name in columns.names or ["text"]:
        _check_named_once(name, header, place)
    if not columns.names:
        columns = TextColumns.of(text_name(names, None) or next(name for name in names if name not in unnamed))
    text_indices = [names.index(key) for name in columns.names if (key := text_name(names, name))]
    reviews = _reviews(chain(first_rows, rows), headers, text_indices)
    return file_records(_named_rows(reviews, names, unnamed, omits_empty_cells), columns, is_sheet=file.is_sheet)


def _check_named_once(name: str, header: Cells, place: str) -> None:
    """Of names that differ in letter case, the exact one is meant."""
    alike = [found.strip() for found in columns_like(header, name)]
    if len(alike) > 1 and alike.count(name.strip()) != 1:
        raise InputError(f"{place}: {len(alike)} columns are named {name!r}; rename those that are not the reviews")


def _reviews(
    rows: Iterable[tuple[str, Cells]], headers: list[Cells], text_indices: list[int]
) -> Iterator[tuple[str, Cells]]:
    for place, cells in rows:
        if is_total(cells, text_indices):
            logger.warning("%s: skipped as a row of totals", place)
        elif len(cells) == 1 or cells not in headers:  # Exports that were joined end to end repeat their headers.
            yield place, cells


def _distinct_names(header: Cells) -> list[str]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, cell in enumerate(header, 1):
        name = stem = f"column_{number}" if _is_empty(cell) else str(cell).strip()
        while name in names:
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)


def _named_rows(
    rows: Iterable[tuple[str, Cells]], names: list[str], unnamed: set[str], omits_empty_cells: bool
) -> Iterator[tuple[str, dict[str, Any]]]:
    stamp = find_column(names, FORMAT_COLUMN)
    for place, cells in rows:
        is_short = not omits_empty_cells and not unnamed.issuperset(names[len(cells) :])
        if is_short or filled(cells[len(names) :]):
            raise InputError(
                f"{place}: has {len(cells)} cell{'s' * (len(cells) != 1)}, but the header has {len(names)}; "
                "give each row a cell for each named column, and put quotes around a text that holds the separator or "
                "a line break"
            )
        row = dict.fromkeys(names, None if omits_empty_cells else "") | dict(zip(names, cells, strict=False))
        if stamp:
            row = _as_written(row, stamp, place)
        yield place, {name: cell for name, cell in row.items() if name not in unnamed or not _is_empty(cell)}


def _as_written(row: dict[str, Any], stamp: str, place: str) -> dict[str, Any]:
    """A row of a table that we wrote, without its version and the apostrophes that guard formulas."""
    version = str(row.pop(stamp) or FORMAT_VERSION).removesuffix(".0")
    if version != FORMAT_VERSION:
        raise InputError(
            f"{place}: has {version[:20]!r} as its {stamp}, and this version reads {FORMAT_VERSION}; "
            "upgrade scd-hf, or delete the row if it is no review"
        )
    return {from_text(name): from_text(cell) if isinstance(cell, str) else cell for name, cell in row.items()}


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
