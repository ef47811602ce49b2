"""What the model said of recent windows, so that a repeated sentence is tagged once."""

from collections import ChainMap
from collections.abc import Callable, Sequence

import numpy as np
import torch

from scd_hf.inference.windows import Window

REMEMBERED_CHUNKS = 10

# For each distinct window of a chunk, by its pieces: a row of the model's outputs for each word.
Page = dict[bytes, np.ndarray]


class Memo:
    """It forgets a whole chunk at a time, so it stays small, and its pages are all that a resumed job must restore."""

    def __init__(self, pages: list[Page] | None = None) -> None:
        self.pages = [] if pages is None else pages

    def outputs(self, windows: Sequence[Window], compute: Callable[[list[Window]], torch.Tensor]) -> torch.Tensor:
        """The packed outputs for one chunk's windows. `compute` sees only those that are new."""
        keys = [window.input_ids.tobytes() for window in windows]
        known = ChainMap(*self.pages)
        page = {key: known[key].copy() for key in set(keys) if key in known}  # A view would hold its old page alive.
        if new := {key: window for key, window in zip(keys, windows, strict=True) if key not in page}:
            ends = np.cumsum([len(window.words) for window in new.values()])
            page.update(zip(new, np.split(compute(list(new.values())).numpy(), ends[:-1]), strict=True))
        self.pages[:] = [*self.pages, page][-REMEMBERED_CHUNKS:]
        return torch.from_numpy(np.concatenate([page[key] for key in keys])) if keys else torch.zeros(0)
