"""Files and in-memory data as records: a text, the character spans of its targets, and any other columns."""

from scd_hf.corpora.datasets_io import as_records, load_corpus
from scd_hf.corpora.formats import INPUT_FORMATS, read_records
from scd_hf.corpora.rows.checked_spans import checked_targets
from scd_hf.corpora.rows.columns import find_column
from scd_hf.corpora.rows.records import record_from_row
from scd_hf.corpora.rows.span_table import span_rows
from scd_hf.corpora.sheets import read_sheet

__all__ = [
    "INPUT_FORMATS",
    "as_records",
    "checked_targets",
    "find_column",
    "load_corpus",
    "read_records",
    "read_sheet",
    "record_from_row",
    "span_rows",
]
