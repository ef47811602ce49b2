"""Tagging a Spark DataFrame."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType, StructField, StructType

from scd_hf.corpora.rows.columns import find_column
from scd_hf.corpora.rows.file_rows import joined_record
from scd_hf.corpora.rows.text_columns import Names, TextColumns
from scd_hf.errors import InputError
from scd_hf.inference import AUTO
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.records import Record
from scd_hf.text.failures import UnreadableTextError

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
        "passed_over": pa.list_(pa.struct([*_RANGE, ("text", pa.string()), ("label", pa.string())])),
        "sections": pa.list_(pa.struct([*_RANGE, ("label", pa.string())])),
        "language": pa.string(),
        "error": pa.string(),
    }
)
# An input's column named `text`, in the rows where the text that was tagged is another.
INPUT_TEXT = "input_text"

Row = dict[str, bytes | None]


def annotate(
    reviews: DataFrame,
    model: str | os.PathLike[str] | TargetExtractor = AUTO,
    *,
    text_column: Names = None,
    complaint_column: Names = None,
    praise_column: Names = None,
) -> DataFrame:
    """Tag each row of a DataFrame, as `scd-hf predict` tags each record of a file.

    The model is loaded here and broadcast, so the executors need no network, and each worker unpickles it once.

    Args:
        reviews: A DataFrame of a classic Spark session.
        model: A ready model's name, a checkpoint's folder or Hub name, or a `TargetExtractor`.
        text_column: The column or columns that hold the review; by default `text`.
        complaint_column: Columns in which customers were asked what they disliked.
        praise_column: Columns in which they were asked what they liked.

    Returns:
        The rows with the columns of `SCHEMA` added. A row that cannot be tagged says why in `error`.

    Raises:
        InputError: The session is one of Spark Connect, a column is missing or in the way, or the model cannot be
            loaded.
    """
    if type(reviews).__module__.startswith("pyspark.sql.connect"):
        raise InputError(
            "Spark Connect cannot broadcast the model; use a classic session, as spark-submit starts, "
            "or write the table to Parquet and run scd-hf predict on it"
        )
    columns = TextColumns.of(text_column, complaint_column, praise_column)
    read = _columns_to_read(reviews.schema, columns)
    extractor = model if isinstance(model, TargetExtractor) else TargetExtractor(model, device="cpu")
    shared = reviews.sparkSession.sparkContext.broadcast(extractor.load_all())
    input_names = reviews.columns
    kept = [number for number, name in enumerate(input_names) if name.lower() not in ("text", "language")]
    own_text = find_column(read, "text")
    fields = [*(reviews.schema[number] for number in kept), *from_arrow_schema(SCHEMA)]
    if own_text:
        fields.append(StructField(INPUT_TEXT, StringType()))
    # `mapInArrow` takes a dot in a name for a path into a struct, and two columns of one name for one.
    numbered = StructType(
        [StructField(f"_{number}", one.dataType, one.nullable, one.metadata) for number, one in enumerate(fields)]
    )
    numbered_names = numbered.fieldNames()

    def tag_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows = _rows_as_bytes(batch.rename_columns(input_names), read)
            records = _tag_rows(shared.value, rows, columns)
            arrays = [batch.column(number) for number in kept] + pa.RecordBatch.from_pylist(records, SCHEMA).columns
            if own_text:
                arrays.append(_changed_texts([row[own_text] for row in rows], records))
            yield pa.RecordBatch.from_arrays(arrays, numbered_names)

    tagged = reviews.toDF(*(f"_{number}" for number in range(len(input_names)))).mapInArrow(tag_batches, numbered)
    return tagged.toDF(*(field.name for field in fields))


def _rows_as_bytes(batch: pa.RecordBatch, names: list[str]) -> list[Row]:
    """Spark lets a string hold bytes that are not UTF-8."""
    cells = zip(*(batch[name].cast(pa.large_binary()).to_pylist() for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in cells]


def _changed_texts(cells: list[bytes | None], records: list[Any]) -> pa.Array:
    """Each cell, or null where it is the very text that was tagged."""
    texts = [
        None if cell is None or cell == record["text"].encode() else cell.decode(errors="replace")
        for cell, record in zip(cells, records, strict=True)
    ]
    return pa.array(texts, pa.string())


def _columns_to_read(schema: StructType, columns: TextColumns) -> list[str]:
    names = schema.fieldNames()
    for name in columns.names or ["text"]:
        if not find_column(names, name):
            raise InputError(f"No column is named {name!r} (found: {', '.join(names)}); name it with text_column")
    for name in (*SCHEMA.names, INPUT_TEXT):
        if name not in ("text", "language") and (taken := find_column(names, name)):
            raise InputError(f"The column {taken!r} is in the way of the results; rename it, or drop it")
    found = [find_column(names, name) for name in (*columns.names, "text", "language")]
    read = [name for name in dict.fromkeys(found) if name]
    for name in read:
        if not isinstance(schema[name].dataType, StringType):
            raise InputError(f"The column {name!r} holds {schema[name].dataType.simpleString()}; cast it to string")
    return read


def _tag_rows(extractor: TargetExtractor, rows: list[Row], columns: TextColumns) -> list[Any]:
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
    cause = error.cause if isinstance(error, UnreadableTextError) else f"{type(error).__name__}: {error}"
    return {"text": "", "targets": [], "error": cause}
