"""Records as Arrow tables. An Arrow column has one type and JSON's need not, so a mixed column holds JSON strings."""

import json
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from scd_hf.records import Record

# Arrow stops at 64 levels, and `datasets` adds a few.
MAX_DEPTH = 32
SPAN_TYPES = {"start": pa.int64(), "end": pa.int64(), "text": pa.string(), "label": pa.string()}


def to_table(records: Sequence[Record], schema: pa.Schema | None = None) -> pa.Table:
    """With a schema, it must be the `common_schema` of tables among which this is one."""
    columns = {}
    for name in schema.names if schema else dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        if schema is None:
            columns[name] = _record_column(name, values)
        elif (kind := schema.field(name).type) == pa.string():
            columns[name] = _json_column(values)
        elif all(value is None for value in values):
            columns[name] = pa.nulls(len(values), kind)
        else:
            columns[name] = _record_column(name, values).cast(kind, safe=False)
    return pa.table(columns)


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    fields: dict[str, pa.Field] = {}
    for schema in schemas:
        for field in schema:
            pair = [pa.schema([fields.get(field.name, field)]), pa.schema([field])]
            try:
                fields[field.name] = pa.unify_schemas(pair, promote_options="permissive").field(0)
            except pa.ArrowException:
                fields[field.name] = field.with_type(pa.string())
    return pa.schema(fields.values())


def _record_column(name: str, values: list[Any]) -> pa.Array:
    if name in ("targets", "implicit", "statements", "signals", "passed_over"):
        return _span_column(values, has_opinions=name == "targets")
    return pa.array(values, pa.list_(pa.string())) if name == "polarities" else _column(values)


def _span_column(lists: list[Any], has_opinions: bool) -> pa.Array:
    """The four keys that every span has keep their types even if there is no span, so that datasets can be joined."""
    spans = [span for spans in lists for span in spans or ()]
    fields = {}
    for name in dict.fromkeys([*SPAN_TYPES, *(name for span in spans for name in span)]):
        values = [span.get(name) for span in spans]
        if name in SPAN_TYPES:
            fields[name] = pa.array(values, SPAN_TYPES[name])
        else:
            fields[name] = _span_column(values, False) if name == "opinions" and has_opinions else _column(values)
    return pa.ListArray.from_arrays(
        pa.array([0, *accumulate(len(spans or ()) for spans in lists)], pa.int32()),
        pa.StructArray.from_arrays(list(fields.values()), list(fields)),
        mask=pa.array([spans is None for spans in lists], pa.bool_()),
    )


def _column(values: list[Any]) -> pa.Array:
    try:
        if _can_be_stored((column := pa.array(values)).type):
            return column
    except (pa.ArrowException, OverflowError):
        pass
    return _json_column(values)


def _json_column(values: list[Any]) -> pa.Array:
    return pa.array([value if isinstance(value, str | None) else json.dumps(value) for value in values], pa.string())


def _can_be_stored(kind: pa.DataType, depth: int = 0) -> bool:
    """Parquet has no struct without fields."""
    inner = (kind.field(index).type for index in range(kind.num_fields))
    return depth <= MAX_DEPTH and kind != pa.struct([]) and all(_can_be_stored(child, depth + 1) for child in inner)
