"""Rows of cells under a header, from a delimited file or a sheet."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from scd_hf.corpora.rows.columns import columns_like, find_column, no_text_column
from scd_hf.corpora.rows.records import file_records, text_name
from scd_hf.errors import InputError
from scd_hf.records import Record

logger = logging.getLogger(__name__)

Cells = Sequence[Any]
HEADER_SEARCH_ROWS = 30


def filled(cells: Cells) -> list[Any]:
    return [cell for cell in cells if not _is_empty(cell)]


def named_header(rows: Sequence[Cells], text_column: str | None) -> int | None:
    """The index of the row that names the text column. A title or the export's date may stand above it."""
    found = None
    widest_above, has_numbers_above = 0, True
    for index, cells in enumerate(rows[:HEADER_SEARCH_ROWS]):
        width, has_number = len(filled(cells)), any(str(cell)[:1].isdigit() for cell in cells)
        if text_name(cells, text_column) and found is None:
            # A mere cell that reads "text" must not turn the rows above it into a title.
            stands_apart = width > widest_above or not filled(rows[index - 1]) or (has_numbers_above and not has_number)
            if text_column or stands_apart:
                found = index
                if width > 1:
                    break
        elif text_name(cells, text_column) and width > 1 and heads_a_table(rows[index:]):
            return index  # What was found is a title that reads like the column's name.
        widest_above = max(widest_above, width)
        has_numbers_above &= has_number or width < 2
    return found


def heads_a_table(rows: Sequence[Cells]) -> bool:
    below = [cells for cells in rows[1:] if filled(cells)]
    return bool(below) and all(len(cells) == len(rows[0]) for cells in below)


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
    names = _distinct_names(header)
    unnamed = {name for name, cell in zip(names, header, strict=True) if _is_empty(cell)}
    text_key = text_name(names, text_column) or next(name for name in names if name not in unnamed)
    alike = [name.strip() for name in columns_like(header, text_key)]
    if len(alike) > 1 and alike.count((text_column or "text").strip()) != 1:
        raise InputError(f"{place}: {len(alike)} columns are named {text_key!r}; rename those that are not the reviews")
    return file_records(_named_rows(rows, header, names, unnamed, text_key, omits_empty_cells), text_key)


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
    rows: Iterable[tuple[str, Cells]],
    header: Cells,
    names: list[str],
    unnamed: set[str],
    text_key: str,
    omits_empty_cells: bool,
) -> Iterator[tuple[str, dict[str, Any]]]:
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
        if warn_of_no_text and _is_empty(row[text_key]):
            logger.warning("%s: has no text; such rows are kept, with an empty one", place)
            warn_of_no_text = False
        yield place, kept


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
