"""CSV and TSV, with whichever separator the header shows. Cells stay the strings that they are."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.files.tables import (
    HEADER_SEARCH_ROWS,
    filled,
    heads_a_table,
    named_header,
    no_text_column,
    sole_header,
    table_records,
)
from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS
from scd_hf.corpora.rows.records import text_name
from scd_hf.errors import InputError
from scd_hf.records import Record

TITLE_ROWS = 5
MIN_SHARE_AS_WIDE = 0.8
SEPARATORS = ",\t;|"
# In a table of one column, a comma is part of the text even without quotes.
NO_SEPARATOR = "\x1f"


def looks_like_table(file: InputFile) -> bool:
    """Whether text under another suffix has a header with the text column, and most rows are as wide as that."""
    for separator in NO_SEPARATOR + SEPARATORS:
        rows = [cells for cells in _head_rows(file, separator) if filled(cells)]
        if len(rows) > 1 and text_name(rows[0], file.columns.first):
            header, *body = rows
            return sum(len(cells) == len(header) for cells in body) > len(body) / 2
    return False


def refuse_unnamed_table(file: InputFile) -> None:
    """Read as lines of text, a table would have its names and addresses quoted as reviews."""
    for separator in SEPARATORS:
        rows = [cells for cells in _head_rows(file, separator) if filled(cells)]
        for index, cells in enumerate(rows[:TITLE_ROWS]):
            table = rows[index:]
            # Prose has a space after its commas, and a header has none.
            may_be_header = len(filled(cells)) > 1 and not any(cell.startswith(" ") for cell in cells)
            as_wide = sum(len(other) == len(cells) for other in table)
            is_regular = as_wide > 1 and as_wide > len(rows) / 2 and as_wide / len(table) >= MIN_SHARE_AS_WIDE
            if may_be_header and is_regular:
                raise no_text_column(f"{file.name}, a table (if not, give --input_format text)", None, table)


def read_delimited(file: InputFile) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
    separator, header_index = _layout(file)
    header = _head_rows(file, separator)[header_index]
    rows = _rows(file, separator, width=len(header), is_spaced=_is_spaced(header))
    if file.is_sheet:
        rows = ((place, cells + [""] * (len(header) - len(cells))) for place, cells in rows)
    return table_records(rows, header_index, file, omits_empty_cells=False)


def _layout(file: InputFile) -> tuple[str, int]:
    """The separator and the index of the header row."""
    heads = {separator: _head_rows(file, separator) for separator in NO_SEPARATOR + SEPARATORS}
    header_indices = {separator: named_header(rows, file.columns.first) for separator, rows in heads.items()}
    layouts = [(separator, index) for separator, index in header_indices.items() if index is not None]

    def merit(layout: tuple[str, int]) -> tuple[bool, int, int]:
        """Best is a table of several columns, then the earliest, then the widest."""
        separator, index = layout
        rows = heads[separator][index:]
        width = len(rows[0])
        return width > 1 and heads_a_table(rows), -index, width

    if layouts:
        return max(layouts, key=merit)
    for rows in heads.values():
        if table := _table_of_several_columns(rows):
            raise no_text_column(file.name, file.columns.first, table)
    return NO_SEPARATOR, sole_header(heads[NO_SEPARATOR], file.name, file.columns.first)


def _table_of_several_columns(rows: list[list[str]]) -> list[list[str]]:
    """The rows from the header on, or none. Under a title, columns show in most rows, and are not prose's commas."""
    rows = [cells for cells in rows if filled(cells)]
    wide = [cells for cells in rows if len(filled(cells)) > 1]
    if not wide:
        return []
    start = rows.index(wide[0])
    is_under_title = len(wide) > len(rows) / 2 and not _is_spaced(wide[0])
    return rows[start:] if start == 0 or is_under_title else []


def _head_rows(file: InputFile, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The full reading reports it, with its place.
        rows.extend(islice(csv.reader(file.head, delimiter=separator), HEADER_SEARCH_ROWS))
    return rows or [[]]


def _is_spaced(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def _are_whole_rows(lines: list[str], cells: list[str], separator: str, is_spaced: bool) -> bool:
    """Whether `lines`, which quotes have joined into one row of `cells`, are really rows of their own.

    They are if each is as wide as that row, and has numbers in the same columns.
    """
    rows = [line.split(separator) for line in lines if not line.isspace()]
    if len(rows) < 2 or len(cells) < 2 or any(len(row) != len(cells) for row in rows):
        return False
    has_spaces_of_prose = any(cell.startswith(" ") for row in rows for cell in row[1:])
    if has_spaces_of_prose and separator != "\t" and not is_spaced:
        return False
    one_line_cells = {column: cell for column, cell in enumerate(cells) if len(f"{cell} ".splitlines()) == 1}
    is_number = {column: cell.strip()[:1].isdigit() for column, cell in one_line_cells.items()}
    if any(row[column].strip(' "')[:1].isdigit() != is_number[column] for row in rows for column in is_number):
        return False
    # A single comma in a cell of two lines may be chance.
    return len(rows) > 2 or len(cells) > 2 or any(is_number.values()) or separator == "\t"


def _rows(file: InputFile, separator: str, width: int, is_spaced: bool) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of each row. It keeps the current row's lines, to name them or to read them again."""
    lines = file.lines()
    unread: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        row_length = 0
        while entry := (unread.popleft() if unread else next(lines, None)):
            _, line = entry
            if not taken:
                row_length = 0
            row_length += len(line)
            taken.append(entry)
            if row_length > MAX_RECORD_CHARACTERS:
                return  # Only an open quote joins lines, so the reader fails here.
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=is_spaced, strict=True):
                if len(taken) > 1 and _are_whole_rows([line for _, line in taken], cells, separator, is_spaced):
                    if separator == "\t":
                        raise csv.Error("the quotes are characters")
                    raise InputError(
                        f"{file.place(taken[0][0])}: a stray quote joins the rows from here to line {taken[-1][0]}; "
                        "delete it, or double it and put the cell in quotes"
                    )
                yield file.place(taken[0][0]), cells
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            cells = line.rstrip("\r\n").split(separator)
            # Many programs write TSV without quoting, and then a quote is just a character.
            if separator != "\t" or len(cells) != width:
                raise InputError(
                    f"{file.place(number)}: a quoted cell is broken, or longer than the limit of "
                    f"{MAX_RECORD_CHARACTERS:,} characters; close its quotes, and double any quote inside it"
                ) from None
            yield file.place(number), cells
            unread.extendleft(reversed(taken[1:]))
            taken.clear()
