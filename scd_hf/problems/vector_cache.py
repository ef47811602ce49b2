"""Each text is embedded once: its vector stays in memory, and for a built-in encoder in the cache as well."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from scd_hf.storage.cache import cache_root, keep, mark_used

BLOCK = 8192
MAX_IN_MEMORY = 150_000
# Fewer texts are embedded sooner than the files are searched, and each file slows every later search.
MIN_TEXTS_FOR_DISK = 200
# The zip's checksums show any damage.
DAMAGE = (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError)


class VectorCache:
    """Vectors have 16 bits whether new or old, so that the cache never changes a result. It holds no text."""

    def __init__(self, embed: Callable[[list[str]], np.ndarray], key: str | None) -> None:
        self._embed, self._key = embed, key
        self._hashes = pd.Index([], dtype=np.uint64)
        self._vectors = np.zeros((0, 0), np.float16)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        hashes = np.array([xxh3_64_intdigest(text.encode(errors="replace")) for text in texts], np.uint64)
        if (self._hashes.get_indexer(hashes) < 0).any():
            self._add(texts, hashes)
        return self._vectors[self._hashes.get_indexer(hashes)].astype(np.float32)

    def _add(self, texts: Sequence[str], hashes: np.ndarray) -> None:
        if len(self._hashes) > MAX_IN_MEMORY:
            self._hashes, self._vectors = self._hashes[:0], self._vectors[:0]
        missing, places = np.unique(hashes, return_index=True)
        is_new = self._hashes.get_indexer(missing) < 0
        missing, places = missing[is_new], places[is_new]
        uses_disk = self._key is not None and len(missing) >= MIN_TEXTS_FOR_DISK
        found = self._read(missing) if uses_disk else []
        is_new = ~np.isin(missing, np.concatenate([missing[:0], *(keys for keys, _ in found)]))
        if new := [texts[place] for place in places[is_new]]:
            blocks = [self._embed(new[at : at + BLOCK]).astype(np.float16) for at in range(0, len(new), BLOCK)]
            found.append((missing[is_new], np.concatenate(blocks)))
            if uses_disk:
                self._write(*found[-1])
        self._hashes = pd.Index(np.concatenate([self._hashes, *(keys for keys, _ in found)]))
        self._vectors = np.concatenate([part for part in (self._vectors, *(part for _, part in found)) if len(part)])

    def _read(self, missing: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        found = []
        for path in self._folder().glob(f"{self._key}-*.npz"):
            with suppress(*DAMAGE), path.open("rb") as file, np.load(file) as stored:
                keys = stored["keys"]
                if (is_wanted := np.isin(keys, missing)).any():
                    found.append((keys[is_wanted], stored["vectors"][is_wanted]))
                    missing = missing[~np.isin(missing, keys)]
                    mark_used(path)
        return found

    def _write(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        path = self._folder() / f"{self._key}-{xxh3_64_hexdigest(keys.tobytes())}.npz"
        keep(path, partial(np.savez, keys=keys, vectors=vectors))

    def _folder(self) -> Path:
        return cache_root() / "vectors"
