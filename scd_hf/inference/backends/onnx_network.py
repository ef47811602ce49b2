"""The model's own heads, on the features of an encoder that runs in ONNX Runtime."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from scd_hf.inference.backends.onnx_encoder import OnnxEncoder
from scd_hf.inference.batching import batches_by_length
from scd_hf.inference.windows import pad_ids
from scd_hf.modeling.network import Network
from scd_hf.modeling.words import Words, segment_mean

# In a larger batch the lengths differ more, and the LSTMs read more padding.
HEAD_BATCH_TOKENS = 8192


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
        """`sentences` are token ids, the longest first. `features` has a row for each of their tokens."""
        decisions, done = [], 0
        for batch in batches_by_length(list(map(len, sentences)), HEAD_BATCH_TOKENS):
            input_ids, mask = map(torch.from_numpy, pad_ids([sentences[index] for index in batch], 0))
            layout, stop = self.word_layout(input_ids, mask), done + int(mask.sum())
            in_text = torch.from_numpy(features[done:stop])[layout.in_text[mask]]
            pooled = segment_mean(in_text, layout.word_of_token.bincount())
            decisions.append(self.decide(Words(pooled, layout.lengths, self.word_classes(input_ids, mask))))
            done = stop
        return torch.cat(decisions).numpy()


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
