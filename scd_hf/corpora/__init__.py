"""Files and in-memory data as records: a text, the character spans of its targets, and any other columns."""

from scd_hf.corpora.datasets_io import as_records, load_corpus
from scd_hf.corpora.formats import read_records

__all__ = ["as_records", "load_corpus", "read_records"]
