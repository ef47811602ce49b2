"""Records as JSON Lines, CSV or Parquet, in forms that the readers take back."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

from scd_hf.corpora.files.tables import FORMAT_COLUMN, FORMAT_VERSION
from scd_hf.records import Record
from scd_hf.storage.formulas import as_text

ROW_GROUP = 10_000


def json_line(value: Any) -> str:
    # Line separators would split the line for some readers.
    line = json.dumps(value, ensure_ascii=False)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def write_csv(lines: IO[bytes], file: IO[bytes]) -> None:
    names = dict.fromkeys(name for batch in _batches(lines) for record in batch for name in record)
    # Without a byte-order mark, Excel reads UTF-8 as the local code page.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow([*map(as_text, names), FORMAT_COLUMN])
    for batch in _batches(lines):
        writer.writerows([*(_cell(record.get(name)) for name in names), FORMAT_VERSION] for record in batch)
    text.detach()


def write_parquet(lines: IO[bytes], file: IO[bytes]) -> None:
    import pyarrow.parquet

    from scd_hf.corpora.arrow import common_schema, to_table

    schema = common_schema(to_table(batch).schema for batch in _batches(lines))
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in _batches(lines):
            writer.write_table(to_table(batch, schema))


# Each reads finished JSON Lines twice, since the last record may bring a new column.
TABLE_WRITERS: dict[str, Callable[[IO[bytes], IO[bytes]], None]] = {".csv": write_csv, ".parquet": write_parquet}


def _batches(lines: IO[bytes]) -> Iterator[list[Record]]:
    lines.seek(0)
    return iter(lambda: list(map(json.loads, islice(lines, ROW_GROUP))), [])


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return as_text(value) if isinstance(value, str) else value
