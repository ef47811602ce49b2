"""Files and in-memory data as records: a text, the character spans of its targets, and any other columns."""

from scd_hf.corpora.columns import find_column
from scd_hf.corpora.datasets_io import as_records, load_corpus
from scd_hf.corpora.formats import INPUT_FORMATS, read_records

__all__ = ["INPUT_FORMATS", "as_records", "find_column", "load_corpus", "read_records"]
