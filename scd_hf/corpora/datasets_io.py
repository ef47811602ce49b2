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
    """Read reviews or a labelled corpus, in any known format, into a `Dataset`.

    Args:
        path: A file, a folder or zip of files, or `-` for standard input.
        text_column: The column that holds the text, unless it is named `text` or is the only one. Several are joined.
        complaint_column: One or several columns in which everything is a complaint. They are joined to the text.
        praise_column: The same for praise.
        polarity: Whether a public corpus's targets are labelled `POS`, `NEG` or `NEU`, in place of `ASP`.
        encoding: That of a file without a byte-order mark; by default UTF-8.
        input_format: Such as `csv` or `conll`, where the suffix and the content do not tell.

    Returns:
        A row for each record: its `text`, any labels such as `targets`, and the input's other columns. The dataset is
        held in memory, so no cache can go stale.

    Raises:
        InputError: The input cannot be read. The message names the file, the place and the fix.
    """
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
    """Check in-memory data, and turn it into records.

    Args:
        dataset: A `Dataset`, or any iterable of dicts or strings. A row holds `text` with optional `targets`, or
            `tokens` with optional `ner_tags`, which are strings or the ids of a `ClassLabel`.

    Yields:
        A record for each row.

    Raises:
        InputError: A row has no text, or its labels do not fit its text.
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
