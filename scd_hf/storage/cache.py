"""The cache: large files that can be made again. They share one limit, and those unused for longest go first."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
import safetensors.numpy

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write, cache_root
from scd_hf.storage.fingerprints import fingerprint

logger = logging.getLogger(__name__)

DEFAULT_GIGABYTES = 10
# Nothing else is ever deleted: SCD_HF_CACHE may name a folder that holds other things, too.
OUR_FILES = ("onnx/*.onnx", "snapshots/*.pt", "topics/*.npz", "vectors/*.npz", "features-*/*", "*/*.arrays")

Arrays = Mapping[str, np.ndarray]


def keep(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    """Write a file into the cache. If that fails, it costs only time."""
    try:
        with atomic_write(path, "wb") as file:
            write(file)
    except (InputError, OSError):
        _warn_once(cache_root())
    evict()


def save_arrays(name: str, arrays: Arrays) -> None:
    """`name` is `KIND/KEY`."""
    whole = {key: np.asarray(array, order="C") for key, array in arrays.items()}
    whole["checksum"] = as_array(_checksum(whole))
    keep(_path(name), lambda file: file.write(safetensors.numpy.save(whole)))


def load_arrays(name: str) -> dict[str, np.ndarray] | None:
    """`None` unless they are there and whole."""
    try:
        arrays = safetensors.numpy.load_file(_path(name))
        is_whole = arrays.pop("checksum").tobytes() == _checksum(arrays)
    except Exception:  # A damaged header fails in many ways.
        return None
    mark_used(_path(name))
    return arrays if is_whole else None


def as_array(content: bytes | str) -> np.ndarray:
    return np.frombuffer(content.encode() if isinstance(content, str) else content, dtype=np.uint8)


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def evict() -> None:
    """Files that differ only in their suffix go together. A process that has one open can still read it."""
    limit = os.environ.get("SCD_HF_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        room = float(limit) * 1e9
    except ValueError:
        raise InputError(f"SCD_HF_CACHE_GB is {limit!r}; set it to a number of gigabytes") from None
    entries: defaultdict[Path, dict[Path, os.stat_result]] = defaultdict(dict)
    for pattern in OUR_FILES:
        for path in cache_root().glob(pattern):
            with suppress(OSError):  # Another process may have been first.
                entries[path.with_suffix("")][path] = path.stat()
    newest_first = sorted(entries.values(), key=lambda files: -max(file.st_mtime for file in files.values()))
    for files in newest_first:
        room -= sum(file.st_size for file in files.values())
        if room < 0:
            for path in files:
                with suppress(OSError):
                    path.unlink()


def _path(name: str) -> Path:
    return cache_root() / f"{name}.arrays"


def _checksum(arrays: Arrays) -> bytes:
    return fingerprint({key: (array.dtype.str, array.shape, array) for key, array in arrays.items()}).encode()


@cache
def _warn_once(folder: Path) -> None:
    logger.warning("%s: cannot be written, so each run does its preparing anew; set SCD_HF_CACHE", folder)
