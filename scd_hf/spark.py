"""Tagging a Spark DataFrame."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType, StructType

from scd_hf.corpora.rows.columns import find_column
from scd_hf.corpora.rows.file_rows import joined_record
from scd_hf.corpora.rows.text_columns import Names, TextColumns
from scd_hf.errors import InputError
from scd_hf.inference import AUTO
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.records import Record

_RANGE = [("start", pa.int64()), ("end", pa.int64())]
_SPAN = [*_RANGE, ("text", pa.string()), ("label", pa.string()), ("score", pa.float64())]
_SPANS = pa.list_(pa.struct(_SPAN))
SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "targets": pa.list_(pa.struct([*_SPAN, ("opinions", _SPANS)])),
        "implicit": _SPANS,
        "statements": _SPANS,
        "signals": _SPANS,
        "sections": pa.list_(pa.struct([*_RANGE, ("label", pa.string())])),
        "language": pa.string(),
        "error": pa.string(),
    }
)
# An input's column named `text`, in the rows where the text that was tagged is another.
INPUT_TEXT = "input_text"


def annotate(
    reviews: DataFrame,
    model: str | os.PathLike[str] | TargetExtractor = AUTO,
    *,
    text_column: Names = None,
    complaint_column: Names = None,
    praise_column: Names = None,
) -> DataFrame:
    """The rows of `reviews` with the columns of `SCHEMA`. A row that cannot be tagged says why in `error`.

    The model is loaded here and broadcast, so the executors need no network, and each worker unpickles it once.
    """
    columns = TextColumns.of(text_column, complaint_column, praise_column)
    read = _columns_to_read(reviews.schema, columns)
    extractor = model if isinstance(model, TargetExtractor) else TargetExtractor(model, device="cpu")
    shared = reviews.sparkSession.sparkContext.broadcast(extractor.load_all())
    kept = [field for field in reviews.schema if field.name.lower() not in ("text", "language")]
    own_text = find_column(read, "text")
    schema = StructType([*kept, *from_arrow_schema(SCHEMA)])

    def tag_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            # As bytes, since Spark lets a string hold some that are not UTF-8.
            cells = zip(*(batch[name].cast(pa.large_binary()).to_pylist() for name in read), strict=True)
            rows = [dict(zip(read, row, strict=True)) for row in cells]
            records = _tag_rows(shared.value, rows, columns)
            arrays = [batch[field.name] for field in kept] + pa.RecordBatch.from_pylist(records, SCHEMA).columns
            if own_text:
                pairs = zip(rows, records, strict=True)
                originals = [
                    None if row[own_text] == record["text"].encode() else row[own_text] for row, record in pairs
                ]
                arrays.append(pa.array([cell and cell.decode(errors="replace") for cell in originals], pa.string()))
            yield pa.RecordBatch.from_arrays(arrays, names)

    if own_text:
        schema.add(INPUT_TEXT, StringType())
    names = schema.fieldNames()
    return reviews.mapInArrow(tag_batches, schema)


def _columns_to_read(schema: StructType, columns: TextColumns) -> list[str]:
    names = schema.fieldNames()
    for name in columns.names or ["text"]:
        if not find_column(names, name):
            raise InputError(f"No column is named {name!r} (found: {', '.join(names)}); name it with text_column")
    for name in (*SCHEMA.names, INPUT_TEXT):
        if name not in ("text", "language") and (taken := find_column(names, name)):
            raise InputError(f"The column {taken!r} is in the way of the results; rename it, or drop it")
    read = list(
        dict.fromkeys(filter(None, (find_column(names, name) for name in (*columns.names, "text", "language"))))
    )
    for name in read:
        if not isinstance(schema[name].dataType, StringType):
            raise InputError(f"The column {name!r} holds {schema[name].dataType.simpleString()}; cast it to string")
    return read


def _tag_rows(extractor: TargetExtractor, rows: list[dict[str, bytes | None]], columns: TextColumns) -> list[Any]:
    results: dict[int, Any] = {}
    records: dict[int, Record] = {}
    for index, row in enumerate(rows):
        try:
            cells = {name.lower(): None if cell is None else cell.decode() for name, cell in row.items()}
            records[index] = joined_record(cells, "this row", columns)
        except (InputError, UnicodeDecodeError) as error:
            results[index] = _failed(error)
    try:
        results |= zip(records, list(extractor.annotate(records.values())), strict=True)
    except Exception:
        list(extractor.annotate(["The tea was cold."]))  # If this fails too, no row is to blame, and the job ends.
        for index, record in records.items():
            try:
                [results[index]] = extractor.annotate([record])
            except Exception as error:
                results[index] = _failed(error)
    for index, row in enumerate(rows):  # The input's own column is not among those that pass through.
        if "error" in results[index] and (language := row.get(find_column(row, "language") or "")):
            results[index]["language"] = language.decode(errors="replace")
    return [results[index] for index in range(len(rows))]


def _failed(error: Exception) -> dict[str, Any]:
    """Without text, the report sets the row aside and counts it."""
    return {"text": "", "targets": [], "error": f"{type(error).__name__}: {error}"}
