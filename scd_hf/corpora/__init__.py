"""Files and in-memory data as records: a text, the character spans of its targets, and any other columns."""

from .datasets_io import as_records, load_corpus
from .formats import read_records
from .records import Record

__all__ = ["Record", "as_records", "load_corpus", "read_records"]
