"""Records to a `datasets.Dataset`, and in-memory data to records."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from scd_hf.corpora.formats import read_records
from scd_hf.corpora.rows.records import record_from_row
from scd_hf.corpora.rows.text_columns import Names
from scd_hf.errors import InputError
from scd_hf.records import Record

if TYPE_CHECKING:
    import datasets


def load_corpus(
    path: str | os.PathLike[str],
    *,
    text_column: Names = None,
    complaint_column: Names = None,
    praise_column: Names = None,
    polarity: bool = False,
    encoding: str | None = None,
    input_format: str | None = None,
) -> "datasets.Dataset":
    """The records of `read_records` as a `Dataset`. It is held in memory, so no cache can go stale."""
    records = list(
        read_records(
            path,
            text_column=text_column,
            complaint_column=complaint_column,
            praise_column=praise_column,
            polarity=polarity,
            encoding=encoding,
            input_format=input_format,
        )
    )

    import datasets

    from scd_hf.corpora.arrow import to_table

    return datasets.Dataset(to_table(records))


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
