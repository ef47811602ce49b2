"""A model as the `onnx` back end runs it: a copy of its heads and its tokenizer, over the encoder's graph.

It needs no Transformers, which takes longer to import than a few hundred reviews take to tag. So its *snapshot* in
the cache is how a model starts from its second use on.
"""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from scd_hf.inference.backends.devices import on_device
from scd_hf.inference.backends.onnx_encoder import OnnxEncoder
from scd_hf.inference.backends.onnx_files import ONNX_NAME, load_onnx_encoder
from scd_hf.modeling.network import Network
from scd_hf.storage.cache import as_array, load_arrays, save_arrays

_TOKENIZER_SETTINGS = ("pad_token_id", "split_special_tokens")


class OnnxNetwork(Network):
    """It tags with the model's own methods, but cannot be trained."""

    device = torch.device("cpu")

    def __init__(self, arrays: dict[str, np.ndarray], graph: OnnxEncoder, teacher_encoder: nn.Module | None) -> None:
        super().__init__()
        self.arrays, self.graph = arrays, graph
        weights, settings = dict(arrays), json.loads(arrays["settings"].tobytes())
        del weights["settings"]
        self.tokenizer = _Tokenizer(weights.pop("tokenizer").tobytes().decode(), **settings["tokenizer"])
        config: Any = _Config(**settings["config"])
        config.id2label = {int(index): tag for index, tag in config.id2label.items()}
        self.config = config
        with torch.random.fork_rng(devices=[]):
            self.add_heads(config)
        self.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        self.encoder, self.teacher_encoder = _PaddedEncoder(graph), teacher_encoder
        self.eval()

    @classmethod
    def of(cls, model: Network) -> Self:
        """`model` stays as it is, and where it is."""
        config, tokenizer = model.config, model.tokenizer
        derived = [name for name, value in vars(type(config)).items() if isinstance(value, property)]
        settings = {
            "config": config.to_dict() | {name: getattr(config, name) for name in (*derived, "num_labels")},
            "tokenizer": {name: getattr(tokenizer, name) for name in _TOKENIZER_SETTINGS},
        }
        arrays = {
            name: tensor.cpu().numpy().copy()
            for name, tensor in model.state_dict().items()
            if not name.startswith(("encoder.", "teacher_encoder."))
        }
        arrays |= {
            "settings": as_array(json.dumps(settings)),
            "tokenizer": as_array(tokenizer.backend_tokenizer.to_str()),
        }
        exported = Path(model.name_or_path, ONNX_NAME) if model.name_or_path else None
        graph = load_onnx_encoder(model.encoder, tokenizer, exported)
        return cls(arrays, graph, model.teacher_encoder and on_device(model.teacher_encoder, cls.device))

    @classmethod
    def load(cls, key: str) -> Self | None:
        """`None` unless the snapshot and its encoder are in the cache, and whole."""
        if not (arrays := load_arrays(f"snapshots/{key}")):
            return None
        graph = OnnxEncoder.load(arrays.pop("graph_key").tobytes().decode())
        return graph and cls(arrays, graph, None)

    def save(self, key: str) -> None:
        if self.teacher_encoder is None:  # A fine-tuned teacher's encoder runs in Transformers.
            save_arrays(f"snapshots/{key}", self.arrays | {"graph_key": as_array(self.graph.key)})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(sorted(self.arrays.items())), self.graph, self.teacher_encoder)


class _PaddedEncoder(nn.Module):
    """The graph, called as the model's own encoder is."""

    def __init__(self, graph: OnnxEncoder) -> None:
        super().__init__()
        self.graph = graph

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self.graph.padded_features(input_ids.numpy(), attention_mask.sum(1).numpy()))


class _Config(SimpleNamespace):
    def to_dict(self) -> dict[str, Any]:
        return vars(self)


class _Tokenizer:
    """As much of `PreTrainedTokenizerFast` as cutting text into windows needs."""

    def __init__(self, definition: str, pad_token_id: int, split_special_tokens: bool) -> None:
        self.backend_tokenizer = Tokenizer.from_str(definition)
        self.backend_tokenizer.encode_special_tokens = split_special_tokens
        self.backend_tokenizer.no_padding()
        self.backend_tokenizer.no_truncation()
        self.pad_token_id = pad_token_id

    def __call__(self, texts: list[str], **_: Any) -> SimpleNamespace:
        return SimpleNamespace(encodings=self.backend_tokenizer.encode_batch(texts))
