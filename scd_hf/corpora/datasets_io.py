"""Records to a `datasets.Dataset`, and in-memory data to records."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from scd_hf.corpora.formats import read_records
from scd_hf.corpora.rows.records import record_from_row
from scd_hf.errors import InputError
from scd_hf.records import Record

if TYPE_CHECKING:
    import datasets
    import pyarrow

# Arrow stops at 64 levels, and `datasets` adds a few.
DEEPEST_COLUMN = 32


def load_corpus(
    path: str | os.PathLike[str],
    *,
    text_column: str | None = None,
    polarity: bool = False,
    encoding: str | None = None,
    input_format: str | None = None,
) -> "datasets.Dataset":
    """The records of `read_records` as a `Dataset`. It is held in memory, so no cache can go stale."""
    records = list(
        read_records(path, text_column=text_column, polarity=polarity, encoding=encoding, input_format=input_format)
    )

    import datasets
    import pyarrow

    names = dict.fromkeys(name for record in records for name in record)
    columns = {}
    for name in names:
        values = [record.get(name) for record in records]
        if name in ("targets", "implicit", "statements", "signals"):
            columns[name] = _span_lists(values, name == "targets")
        elif name == "polarities":
            columns[name] = pyarrow.array(values, pyarrow.list_(pyarrow.string()))
        else:
            columns[name] = _column(values)
    return datasets.Dataset(pyarrow.table(columns))


def as_records(dataset: Iterable[Any]) -> Iterator[Record]:
    """Check and normalise a `Dataset`, or any iterable of dicts or strings.

    A row holds `text` with optional `targets`, or `tokens` with optional `ner_tags` (strings or `ClassLabel` ids).
    """
    if isinstance(dataset, str | Mapping):
        raise InputError(
            f"dataset: found one {type(dataset).__name__}, not rows; pass a list or one split of a Dataset"
        )
    if hasattr(dataset, "columns") and hasattr(dataset, "iloc"):  # Iterating over a DataFrame gives its column names.
        raise InputError("dataset: found a DataFrame; pass Dataset.from_pandas(frame)")
    tags_feature = (getattr(dataset, "features", None) or {}).get("ner_tags")
    tag_names = getattr(getattr(tags_feature, "feature", None), "names", ())
    for index, row in enumerate(dataset):
        yield record_from_row(row, f"dataset, row {index}", tag_names=tag_names)


def _span_lists(lists: list[Any], has_opinions: bool) -> "pyarrow.Array":
    """The four keys that every span has keep their types even if there is no span, so that datasets can be joined."""
    import pyarrow

    spans = [span for spans in lists for span in spans or ()]
    types = {"start": pyarrow.int64(), "end": pyarrow.int64(), "text": pyarrow.string(), "label": pyarrow.string()}
    fields = {}
    for name in dict.fromkeys([*types, *(name for span in spans for name in span)]):
        values = [span.get(name) for span in spans]
        if name in types:
            fields[name] = pyarrow.array(values, types[name])
        else:
            fields[name] = _span_lists(values, False) if name == "opinions" and has_opinions else _column(values)
    return pyarrow.ListArray.from_arrays(
        pyarrow.array([0, *accumulate(len(spans or ()) for spans in lists)], pyarrow.int32()),
        pyarrow.StructArray.from_arrays(list(fields.values()), list(fields)),
        mask=pyarrow.array([spans is None for spans in lists], pyarrow.bool_()),
    )


def _column(values: list[Any]) -> "pyarrow.Array":
    import pyarrow

    try:
        if _depth((column := pyarrow.array(values)).type) <= DEEPEST_COLUMN:
            return column
    except (pyarrow.ArrowException, OverflowError):  # An Arrow column has one type; JSON's need not.
        pass
    return pyarrow.array([value if isinstance(value, str | None) else json.dumps(value) for value in values])


def _depth(kind: "pyarrow.DataType") -> int:
    depth, level = 0, [kind]
    while level := [parent.field(index).type for parent in level for index in range(parent.num_fields)]:
        depth += 1
    return depth
