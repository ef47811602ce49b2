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
SEPARATORS = ",\t;|"
# In a table of one column, a comma is part of the text even without quotes.
NO_SEPARATOR = "\x1f"


def looks_like_table(file: InputFile) -> bool:
    """Whether text under another suffix has a header with the text column, and rows as wide as that."""
    for separator in NO_SEPARATOR + SEPARATORS:
        rows = [cells for cells in _head_rows(file, separator) if filled(cells)]
        if len(rows) > 1 and text_name(rows[0], file.columns.first):
            return 2 * sum(len(cells) == len(rows[0]) for cells in rows[1:]) > len(rows) - 1
    return False


def refuse_unnamed_table(file: InputFile) -> None:
    """Read as lines of text, a table would have its names and addresses quoted as reviews."""
    for separator in SEPARATORS:
        rows = [cells for cells in _head_rows(file, separator) if filled(cells)]
        for index, cells in enumerate(rows[:TITLE_ROWS]):
            alike = sum(len(other) == len(cells) for other in rows[index:])
            is_header = len(filled(cells)) > 1 and not any(cell.startswith(" ") for cell in cells)
            if is_header and alike > 1 and 2 * alike > len(rows) and 5 * alike >= 4 * len(rows[index:]):
                raise no_text_column(f"{file.name}, a table (if not, give --input_format text)", None, rows[index:])


def read_delimited(file: InputFile) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
    separator, header_index = _layout(file)
    header = _head_rows(file, separator)[header_index]
    rows = _rows(file, separator, width=len(header), is_spaced=_is_spaced(header))
    if file.allow_short_rows:
        rows = ((place, cells + [""] * (len(header) - len(cells))) for place, cells in rows)
    return table_records(rows, header_index, file.columns, omits_empty_cells=False)


def _layout(file: InputFile) -> tuple[str, int]:
    """The separator and the index of the header row."""
    heads = {separator: _head_rows(file, separator) for separator in NO_SEPARATOR + SEPARATORS}
    headers = [
        (separator, index)
        for separator, rows in heads.items()
        if (index := named_header(rows, file.columns.first)) is not None
    ]

    def rank(header: tuple[str, int]) -> tuple[bool, int, int]:
        """A table of several columns, then the earliest, then the widest."""
        rows = heads[header[0]][header[1] :]
        return not (len(rows[0]) > 1 and heads_a_table(rows)), header[1], -len(rows[0])

    if headers:
        return min(headers, key=rank)
    for rows in heads.values():
        # Several columns show in the first row or, under a title, in most rows and without prose's space after a comma.
        rows = [cells for cells in rows if filled(cells)]
        wide = [cells for cells in rows if len(filled(cells)) > 1]
        if wide and (wide[0] is rows[0] or (2 * len(wide) > len(rows) and not _is_spaced(wide[0]))):
            raise no_text_column(file.name, file.columns.first, rows[rows.index(wide[0]) :])
    return NO_SEPARATOR, sole_header(heads[NO_SEPARATOR], file.name, file.columns.first)


def _head_rows(file: InputFile, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The full reading reports it, with its place.
        rows.extend(islice(csv.reader(file.head, delimiter=separator), HEADER_SEARCH_ROWS))
    return rows or [[]]


def _is_spaced(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def _are_whole_rows(lines: list[str], joined: list[str], separator: str, is_spaced: bool) -> bool:
    """Whether lines that quotes join into one row are each as wide as it, with numbers in the same columns."""
    rows = [line.split(separator) for line in lines if not line.isspace()]
    numeric = {
        index: cell.strip()[:1].isdigit() for index, cell in enumerate(joined) if len(f"{cell} ".splitlines()) < 2
    }
    if any(len(row) != len(joined) for row in rows):
        return False
    is_prose = separator != "\t" and not is_spaced and any(cell.startswith(" ") for row in rows for cell in row[1:])
    # One separator in a cell of two lines may be chance.
    has_evidence = (len(rows) - 1) * (len(joined) - 1) + any(numeric.values()) + (separator == "\t") > 1
    are_alike = all(row[index].strip(' "')[:1].isdigit() == numeric[index] for row in rows for index in numeric)
    return len(rows) > 1 < len(joined) and has_evidence and are_alike and not is_prose


def _rows(file: InputFile, separator: str, width: int, is_spaced: bool) -> Iterator[tuple[str, list[str]]]:
    lines = file.lines()
    unread: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        length = 0
        while entry := unread.popleft() if unread else next(lines, None):
            length = len(entry[1]) + (length if taken else 0)
            taken.append(entry)
            if length > MAX_RECORD_CHARACTERS:
                return  # Only an open quote joins lines, so the reader fails here.
            yield entry[1]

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
