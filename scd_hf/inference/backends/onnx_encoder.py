"""The encoder in ONNX Runtime. It is nearly all of the work; the heads stay in PyTorch."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import nn

# Pieces in one call of the graph: enough to pay for fetching the weights, and few enough to stay in the cache.
RUN_PIECES = 320


class OnnxEncoder(nn.Module):
    """Stands in for an encoder whose features have this `width`, and whose table of `embeddings` it shares.

    Only sentences of one length run together, so no work goes into padding. Each core takes whole runs, which is
    faster than to share each product among the cores.
    """

    def __init__(self, graph: bytes, embeddings: nn.Module, width: int) -> None:
        super().__init__()
        self.graph, self.embeddings, self.width = graph, embeddings, width
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each shape.
        options.log_severity_level = 3
        # This fused kernel takes twice as long on a CPU as the two that it replaces.
        slower = ["SkipLayerNormFusion"]
        self.session = onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], disabled_optimizers=slower
        )
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        inputs["embeddings"] = self.embeddings(input_ids).detach()
        arrays = {wanted.name: inputs[wanted.name].numpy() for wanted in self.session.get_inputs()}
        lengths = attention_mask.sum(1).numpy()
        features = np.zeros((*input_ids.shape, self.width), dtype=np.float32)

        def run(sentences: np.ndarray) -> None:
            place = (sentences, slice(lengths[sentences[0]]))
            features[place] = self.session.run(None, {name: array[place] for name, array in arrays.items()})[0]

        with ThreadPoolExecutor(torch.get_num_threads()) as cores:
            list(cores.map(run, runs_of_one_length(lengths)))
        return torch.from_numpy(features)

    def __reduce__(self) -> tuple[Any, ...]:
        """`datasets.map` pickles its function, and a session cannot be."""
        return OnnxEncoder, (self.graph, self.embeddings, self.width)


def runs_of_one_length(lengths: np.ndarray) -> list[np.ndarray]:
    """Sentence numbers. The largest run comes first, so that the cores finish together."""
    runs = []
    for length in np.unique(lengths):
        (sentences,) = np.nonzero(lengths == length)
        runs += np.array_split(sentences, min(len(sentences), -(-len(sentences) * length // RUN_PIECES)))
    return sorted(runs, key=lambda run: -lengths[run].sum())
