"""The model's own heads, on the features of an encoder that runs in ONNX Runtime."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from scd_hf.inference.backends.onnx_encoder import OnnxEncoder
from scd_hf.inference.windows import pad_ids
from scd_hf.modeling.network import Network
from scd_hf.modeling.words import Words, segment_mean

# The heads are under a quarter of the work.
CORES_FOR_EACH_HEAD_THREAD = 4


class OnnxNetwork(Network):
    device = torch.device("cpu")

    def __init__(self, config: Any, weights: dict[str, np.ndarray], graph: OnnxEncoder) -> None:
        super().__init__()
        self.config = config
        with torch.random.fork_rng(devices=[]):  # The caller's random numbers stay what they would have been.
            self.add_heads(config)
        self.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        self.encoder, self.teacher_encoder = _PaddedEncoder(graph, config.feature_size), None
        self.eval()

    @torch.inference_mode()
    def decide_packed(self, sentences: Sequence[np.ndarray], features: np.ndarray) -> np.ndarray:
        """`sentences` are token ids, and `features` has a row for each of their tokens."""
        input_ids, mask = map(torch.from_numpy, pad_ids(sentences, 0))
        layout = self.word_layout(input_ids, mask)
        in_text = torch.from_numpy(features)[layout.in_text[mask]]
        pooled = segment_mean(in_text, layout.word_of_token.bincount())
        return self.decide(Words(pooled, layout.lengths, self.word_classes(input_ids, mask))).numpy()

    @contextmanager
    def beside_the_encoder(self) -> Iterator[None]:
        """PyTorch's threads wait for each other by spinning, so it gets only a few while the encoder has all cores."""
        cores = torch.get_num_threads()
        torch.set_num_threads(max(cores // CORES_FOR_EACH_HEAD_THREAD, 1))
        try:
            yield
        finally:
            torch.set_num_threads(cores)


class _PaddedEncoder(nn.Module):
    """The graph, called as the model's own encoder is."""

    def __init__(self, graph: OnnxEncoder, width: int) -> None:
        super().__init__()
        self.graph, self.width = graph, width

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        mask, padded = attention_mask.numpy() > 0, np.zeros((*input_ids.shape, self.width), dtype=np.float32)
        sentences = [row[in_sentence] for row, in_sentence in zip(input_ids.numpy(), mask, strict=True)]
        padded[mask] = self.graph.packed_features(sentences, self.width)
        return torch.from_numpy(padded)
