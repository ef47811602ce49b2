"""The vectors of wordings that were embedded before, so that a further report need not even import torch."""

import logging
from collections.abc import Callable, Sequence
from zipfile import BadZipFile

import numpy as np
from xxhash import xxh3_64_intdigest

from scd_hf.errors import InputError
from scd_hf.storage.cache import cache_root
from scd_hf.storage.files import atomic_write

logger = logging.getLogger(__name__)

FORMAT = 1
MOST_KEPT = 60_000


def cached_vectors(model: str, texts: Sequence[str], embed: Callable[[list[str]], np.ndarray]) -> np.ndarray:
    """In 16 bits whether new or old, so that the cache never changes a result."""
    path = cache_root() / "topics" / f"{model.replace('/', '--')}-{FORMAT}.npz"
    try:
        with path.open("rb") as file, np.load(file) as stored:  # The zip's checksums show any damage.
            known = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError):
        known = {}
    keys = [xxh3_64_intdigest(text.encode()) for text in texts]
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
        known.update(zip(missing, embed(list(missing.values())).astype(np.float16), strict=True))
        kept = list(dict.fromkeys([*keys, *known]))[:MOST_KEPT]
        try:
            with atomic_write(path, "wb") as new_file:
                np.savez(new_file, keys=np.array(kept, np.uint64), vectors=np.array([known[key] for key in kept]))
        except (InputError, OSError):
            logger.warning("%s: cannot be written, so each report embeds anew; set SCD_HF_CACHE", path.parent)
    return np.array([known[key] for key in keys], np.float32)
