"""A method is one file, found by its name: a function `train(run)` that fits its phases, and their losses.

A method that does without the pool says `READS_POOL = False`. One that can start from a trained model, without a
source, says `NEEDS_SOURCE = False`.
"""

import importlib
from types import ModuleType


def load_method(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
