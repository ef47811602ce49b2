"""Records to a `datasets.Dataset`, and in-memory data to records."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from scd_hf.corpora.formats import read_records
from scd_hf.corpora.rows import record_from_row
from scd_hf.errors import InputError
from scd_hf.records import Record

if TYPE_CHECKING:
    import datasets
    import pyarrow


def load_corpus(
    path: str | os.PathLike[str], *, text_column: str | None = None, polarity: bool = False
) -> "datasets.Dataset":
    """The records of `read_records` as a `Dataset`. It is held in memory, so no cache can go stale."""
    records = list(read_records(path, text_column=text_column, polarity=polarity))

    import datasets
    import pyarrow

    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: _column(name, [record.get(name) for record in records]) for name in names}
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


def _column(name: str, values: list[Any]) -> "pyarrow.Array":
    import pyarrow

    if name == "targets":
        offset, string = pyarrow.int64(), pyarrow.string()
        target = pyarrow.struct({"start": offset, "end": offset, "text": string, "label": string})
        return pyarrow.array(values, pyarrow.list_(target))
    try:
        return pyarrow.array(values)
    except (pyarrow.ArrowException, OverflowError):  # An Arrow column has one type; JSON's need not.
        return pyarrow.array([value if isinstance(value, str | None) else json.dumps(value) for value in values])
