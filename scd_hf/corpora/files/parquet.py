"""Parquet tables, a few rows at a time."""

import json
from collections.abc import Iterator
from typing import Any

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.limits import check_record_length
from scd_hf.corpora.rows.file_rows import file_records
from scd_hf.corpora.rows.text_columns import TextColumns
from scd_hf.errors import InputError
from scd_hf.records import Record

BATCH_ROWS = 128
MAX_BYTES_PER_CHARACTER = 4


def read_parquet(file: InputFile) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    stream = file.binary
    try:
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        _check_cell_sizes(table.metadata, file.name)
        names, tag_names = table.schema_arrow.names, _tag_names(table.schema_arrow)
        is_sole_text = not file.columns.names and len(names) == 1 and names != ["tokens"]
        rows = (row for batch in table.iter_batches(BATCH_ROWS, use_threads=False) for row in batch.to_pylist())
        placed = ((f"{file.name}, row {number}", row) for number, row in enumerate(rows, 1))
        columns = TextColumns.of(names) if is_sole_text else file.columns
        yield from file_records(placed, columns, tag_names, file.is_sheet)
    # An unknown time zone is a KeyError.
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError, OverflowError, KeyError) as error:
        raise InputError(f"{file.name}: not a sound Parquet file ({str(error)[:120]!r}); write it again") from None


def _check_cell_sizes(metadata: Any, name: str) -> None:
    """A huge cell compresses well, so look at the declared sizes before unpacking any."""
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        check_record_length(group.total_byte_size // max(group.num_rows, 1) // MAX_BYTES_PER_CHARACTER, name)


def _tag_names(schema: Any) -> list[str]:
    """The names of the tag ids, which `datasets` keeps in the file's metadata."""
    try:
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"]["ner_tags"]
        return feature["feature"]["names"]
    except (KeyError, TypeError, ValueError):
        return []
