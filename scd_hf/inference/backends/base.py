"""What every back end does: records to windows, and windows to decisions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np

from scd_hf.inference.windows import Window
from scd_hf.records import Record

if TYPE_CHECKING:
    import torch
    from accelerate import PartialState

    from scd_hf.modeling.network import Network


class Backend(ABC):
    name: str  # never `auto`
    model: "Network"  # for `onnx`, a copy that can only tag
    config: Any
    max_batch_tokens: int  # with padding, in one call of `model.encoder`

    @abstractmethod
    def cut_windows(self, records: Sequence[Record]) -> list[Window]: ...

    @abstractmethod
    def word_decisions(self, windows: Sequence[Window], processes: "PartialState | None" = None) -> "torch.Tensor":
        """One row for each word, packed, with all that decoding needs of the model."""

    def start(
        self, windows: Sequence[Window], processes: "PartialState | None", threads: Executor
    ) -> Callable[[], np.ndarray]:
        """Begin with the `word_decisions`, on `threads` if that helps, and return a function that finishes them."""
        return lambda: self.word_decisions(windows, processes).numpy()

    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of all that the decisions depend on, beside the text."""


def public_settings(config: Any) -> dict[str, Any]:
    """The configuration as a dict, without the folder that it was loaded from."""
    return {name: value for name, value in config.to_dict().items() if not name.startswith("_")}
