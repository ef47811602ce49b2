"""What the model said of recent windows, so that a repeated sentence is tagged once."""

from collections import ChainMap, deque
from collections.abc import Sequence

import numpy as np

from scd_hf.inference.windows import Window

REMEMBERED_CHUNKS = 10

# For each distinct window of a chunk, by its model and tokens: a row of decisions for each word.
Page = dict[bytes, np.ndarray]


class Memo:
    """It forgets a whole chunk at a time, so it stays small, and its pages are all that a resumed job must restore.

    The encoder starts on a chunk before the one before it is finished, so a chunk's windows are first only announced.
    """

    def __init__(self, pages: list[Page] | None = None) -> None:
        self.pages = [] if pages is None else pages
        self._announced = deque(map(set, self.pages), maxlen=REMEMBERED_CHUNKS)

    def start_chunk(self) -> None:
        self._announced.append(set())

    def announce(self, model: str, windows: Sequence[Window]) -> list[Window]:
        """Note windows of the chunk that was started last, and return those that the model has to read."""
        by_key = dict(zip(_keys(model, windows), windows, strict=True))
        known = set().union(*(keys & by_key.keys() for keys in self._announced))
        self._announced[-1].update(by_key)
        return [window for key, window in by_key.items() if key not in known]

    def add_page(self) -> None:
        """For the chunk that is finished next."""
        self.pages[:] = [*self.pages, {}][-REMEMBERED_CHUNKS:]

    def store(self, model: str, windows: Sequence[Window], decisions: np.ndarray) -> None:
        """`decisions` has a row for each word of the windows."""
        ends = np.cumsum([len(window.words) for window in windows])
        self.pages[-1].update(zip(_keys(model, windows), np.split(decisions, ends[:-1]), strict=True))

    def decisions(self, model: str, windows: Sequence[Window]) -> np.ndarray:
        """A row for each word of the windows, which are then on the newest page too."""
        keys = _keys(model, windows)
        page, earlier = self.pages[-1], ChainMap(*self.pages[:-1])
        for key in keys:
            if key not in page:
                page[key] = earlier[key].copy()  # A view would keep its old page alive.
        return np.concatenate([page[key] for key in keys]) if keys else np.zeros(0)


def _keys(model: str, windows: Sequence[Window]) -> list[bytes]:
    prefix = f"{model}/".encode()
    return [prefix + window.input_ids.tobytes() for window in windows]
