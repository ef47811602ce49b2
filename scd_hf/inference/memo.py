"""What the model said of recent windows, so that a repeated sentence is tagged once."""

from collections import ChainMap
from collections.abc import Callable, Sequence

import numpy as np

from scd_hf.inference.windows import Window

REMEMBERED_CHUNKS = 10

# For each distinct window of a chunk, by its model and tokens: a row of decisions for each word.
Page = dict[bytes, np.ndarray]


class Memo:
    """It forgets a whole chunk at a time, so it stays small, and its pages are all that a resumed job must restore."""

    def __init__(self, pages: list[Page] | None = None) -> None:
        self.pages = [] if pages is None else pages

    def add_page(self) -> None:
        """For the next chunk."""
        self.pages[:] = [*self.pages, {}][-REMEMBERED_CHUNKS:]

    def decisions(
        self, model: str, windows: Sequence[Window], decide: Callable[[list[Window]], np.ndarray]
    ) -> np.ndarray:
        """The packed decisions on windows of the current chunk. `decide` sees only those that are new."""
        prefix = f"{model}/".encode()
        keys = [prefix + window.input_ids.tobytes() for window in windows]
        known, page = ChainMap(*self.pages), self.pages[-1]
        page |= {key: known[key].copy() for key in set(keys) if key in known}  # A view would hold its old page alive.
        if new := {key: window for key, window in zip(keys, windows, strict=True) if key not in page}:
            ends = np.cumsum([len(window.words) for window in new.values()])
            page.update(zip(new, np.split(decide(list(new.values())), ends[:-1]), strict=True))
        return np.concatenate([page[key] for key in keys]) if keys else np.zeros(0)
