"""Keep a few large files that can be made again."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write

logger = logging.getLogger(__name__)


def keep(path: Path, write: Callable[[IO[bytes]], object], most: int) -> None:
    """Write the file, and leave the `most` of its kind that were used last. If that fails, it costs only time."""
    try:
        with atomic_write(path, "wb") as file:
            write(file)
    except (InputError, OSError, RuntimeError):  # `torch.save` reports a full disk as the last of these.
        logger.warning("%s: cannot be written, so each run prepares the model anew; set SCD_HF_CACHE", path.parent)
    with suppress(OSError):
        for unused in sorted(path.parent.glob(f"*{path.suffix}"), key=os.path.getmtime)[:-most]:
            unused.unlink()


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)
