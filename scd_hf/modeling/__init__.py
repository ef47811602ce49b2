"""The model. Its files import only each other and libraries, so that a checkpoint can carry them as remote code."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .auto import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """The classes are imported on first use, so that network.py can be had without Transformers."""
        if not name[0].isupper():  # `from scd_hf.modeling import words` asks here first.
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.auto"), name)
