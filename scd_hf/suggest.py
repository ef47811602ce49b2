"""Which sentences a person should label first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from scd_hf.corpora import Record
