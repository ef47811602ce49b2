"""Rows of cells under a header, from a delimited file or a sheet."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from scd_hf.corpora.columns import find_column, free_name, no_text_column
from scd_hf.corpora.rows import record_from_row
from scd_hf.errors import InputError
from scd_hf.records import Record

logger = logging.getLogger(__name__)

Cells = Sequence[Any]
HEADER_SEARCH_ROWS = 30


def filled(cells: Cells) -> list[Any]:
    return [cell for cell in cells if not _is_empty(cell)]


def named_header(rows: Sequence[Cells], text_column: str | None) -> int | None:
    """The index of the row that names the text column. A title may stand above it."""
    widest_above = 0
    for index, cells in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if find_column(cells, text_column or "text"):
            # A mere cell that reads "text" must not turn the rows above it into a title.
            stands_apart = len(filled(cells)) > widest_above or not filled(rows[index - 1])
            if text_column or stands_apart:
                return index
        widest_above = max(widest_above, len(filled(cells)))
    return None


def sole_header(rows: Sequence[Cells], name: str, text_column: str | None) -> int:
    """The index of the header of a table that names no text column, and so must have just one column."""
    widest = max(rows, key=lambda cells: len(filled(cells)))
    if text_column or len(filled(widest)) > 1:
        raise no_text_column(name, text_column, filled(widest))
    index = next(index for index, cells in enumerate(rows) if cells is widest)
    header = str(next(iter(filled(widest)), ""))
    # A survey's column is headed by its question.
    is_prose = not header.rstrip().endswith("?") and (len(header.split()) > 3 or header.rstrip().endswith((*".!。",)))
    may_be_title = any(find_column(cells, "text") for cells in rows) or not all(map(filled, rows[index : index + 2]))
    if not header or is_prose or may_be_title:
        raise InputError(
            f"{name}: cannot tell whether {header[:40]!r} is the header; "
            "put a row that reads 'text' at the top, or name the header with --text_column"
        )
    logger.warning("%s: taking %r as the header of the only column", name, header)
    return index


def table_records(
    rows: Iterable[tuple[str, Cells]], header_index: int, text_column: str | None, omits_empty_cells: bool
) -> Iterator[Record]:
    """Records from (place, cells) rows. A short row is normal if the format `omits_empty_cells`, else suspect."""
    rows = iter(rows)
    title = [next(rows)[1] for _ in range(header_index)]
    place, header = next(rows)
    if any(map(filled, title)):
        logger.warning("%s: taking this as the header, and what stands above it as a title", place)
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        names.append(free_name(f"column_{number}" if _is_empty(cell) else str(cell).strip(), names))
    unnamed = {name for name, cell in zip(names, header, strict=True) if _is_empty(cell)}
    text_name = find_column(names, text_column or "text") or next(name for name in names if name not in unnamed)

    warn_of_short_row, warn_of_no_text = not omits_empty_cells, True
    for place, cells in rows:
        is_quoted_empty_text = cells == [""] and len(header) == 1
        if not filled(cells) and not is_quoted_empty_text:
            continue
        if len(names) > 1 and cells == header:  # Exports that were joined end to end.
            continue
        if filled(cells[len(names) :]):
            raise InputError(
                f"{place}: has {len(cells)} cells, but the header has {len(names)}; "
                "name every column, and put quotes around a text that holds the separator"
            )
        if warn_of_short_row and not unnamed.issuperset(names[len(cells) :]):
            logger.warning(
                "%s: fewer cells than the header, so the rest are empty; does a text lack its quotes?", place
            )
            warn_of_short_row = False
        row = dict.fromkeys(names, None if omits_empty_cells else "") | dict(zip(names, cells, strict=False))
        kept = {name: cell for name, cell in row.items() if name not in unnamed or not _is_empty(cell)}
        if warn_of_no_text and _is_empty(row[text_name]):
            logger.warning("%s: has no text, but is a record like every row; delete any row of totals or units", place)
            warn_of_no_text = False
        yield record_from_row(kept, place, text_name)


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
