"""Short tables that people type or edit: categories, topics and corrections."""

import os
from itertools import islice
from typing import Any

from scd_hf.corpora.files.input_file import UndecodableError
from scd_hf.corpora.formats import NoRecordsError, read_records
from scd_hf.corpora.rows.columns import NoTextColumnError
from scd_hf.errors import InputError

# It ends a table that was copied from a chat or a Markdown page.
CODE_FENCE = "```"


def read_sheet(
    path: str | os.PathLike[str], column: str, header_hint: str, max_rows: int | None = None
) -> list[dict[str, Any]]:
    """Read a table in any known format. Its rows may leave out their last cells.

    Args:
        path: The file. CSV is in UTF-8, or has a byte-order mark.
        column: The column by which the header row is known.
        header_hint: What the error says after the file's name if there is no such row.
        max_rows: Where to stop reading, for a caller that refuses longer tables.

    Returns:
        The rows, if any. Each has its cell of `column` under the key "text", and the others as they were typed.

    Raises:
        InputError: The file cannot be read as such a table.
    """
    try:
        rows = read_records(path, text_column=column, is_sheet=True)
        return [dict(row) for row in islice(rows, max_rows) if row["text"].strip() != CODE_FENCE]
    except NoRecordsError:
        return []
    except NoTextColumnError:
        raise InputError(f"{path}: {header_hint}") from None
    except UndecodableError as error:
        raise InputError(f"{error.place}: not UTF-8 text; save the file as CSV UTF-8, or as xlsx") from None
