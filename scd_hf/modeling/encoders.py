"""Encoders turn a padded batch of tokens into (sentences, tokens, features)."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import (
    MODEL_FOR_TEXT_ENCODING_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForTextEncoding,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)
from transformers.utils import logging

from .configuration_scd import ScdConfig
from .downloads import damaged_file, model_folder
from .tokenization import adapt_tokenizer


class WordVectors(nn.Module):
    def __init__(self, vectors: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.vectors[input_ids]


class TransformerLayers(nn.Module):
    """The mean of some of a transformer's layers, each brought to the same scale."""

    def __init__(self, transformer: PreTrainedModel, layers: Sequence[int]) -> None:
        super().__init__()
        self.transformer = transformer
        self.layers = list(layers)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        output = self.transformer(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        width = (self.transformer.config.hidden_size,)
        scaled = [nn.functional.layer_norm(output.hidden_states[layer], width) for layer in self.layers]
        return sum(scaled[1:], scaled[0]) / len(scaled)

    def __getstate__(self) -> dict[str, Any]:
        """Asking for hidden states leaves hooks, which cannot be pickled. Transformers sets them again when needed."""
        weights = {id(tensor): tensor for tensor in (*self.parameters(), *self.buffers())}
        transformer = copy.deepcopy(self.transformer, weights)
        for module in transformer.modules():
            vars(module).pop("_output_capturing_hooks_installed", None)
            module._forward_hooks.clear()
        return vars(self) | {"_modules": {"transformer": transformer}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        with torch.device("meta"):  # A class tells Transformers where its hidden states are only when one is built.
            type(self.transformer)(copy.deepcopy(self.transformer.config))


class LastLayer(nn.Module):
    """A transformer's own output, as a sentence encoder averages it."""

    layers = None

    def __init__(self, transformer: PreTrainedModel) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.transformer(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


Encoder = WordVectors | TransformerLayers


def empty_encoder(config: ScdConfig) -> Encoder:
    if config.encoder_config is None:
        return WordVectors(torch.zeros(config.vocab_size, config.feature_size))
    transformer = _auto_class(config.encoder_config).from_config(config.encoder_config)
    return TransformerLayers(transformer, config.encoder_layers or [-1])


def describe_encoder(encoder: Encoder) -> dict[str, Any]:
    """The entries of `ScdConfig` from which `empty_encoder` builds one of the same shape."""
    if isinstance(encoder, WordVectors):
        return {"vocab_size": encoder.vectors.shape[0], "feature_size": encoder.vectors.shape[1]}
    # A copy: `ScdConfig` clears the attention setting of what it is given, and the encoder would then read padding.
    config = copy.deepcopy(encoder.transformer.config)
    if Path(config.name_or_path).exists():  # A checkpoint may be shared, and must not show the user's paths.
        config.name_or_path = Path(config.name_or_path).name
    return {
        "encoder_config": config,
        "encoder_layers": encoder.layers,
        "vocab_size": config.vocab_size,
        "feature_size": config.hidden_size,
    }


def load_transformer(name: str, layers: Sequence[int] | None) -> tuple[TransformerLayers, PreTrainedTokenizerFast]:
    """A pretrained transformer without the layers above those that are read, and its tokenizer made to our words."""
    with _naming_damage(name) as folder:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    depth = config.num_hidden_layers
    layers = [depth + 1 + layer if layer < 0 else layer for layer in layers or _middle_layers(depth)]
    if min(layers) < 0 or not 0 < max(layers) <= depth:
        raise ValueError(f"it has layers 1 to {depth}, so --encoder_layers must lie among those")
    config.num_hidden_layers = max(layers)
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[: max(layers)]
    transformer, tokenizer = load_pretrained(name, config)
    # RoBERTa and its kin spend two of their positions on padding.
    positions = getattr(config, "max_position_embeddings", None) or math.inf
    return TransformerLayers(transformer, layers), adapt_tokenizer(tokenizer, positions - 2)


def load_pretrained(name: str, config: PreTrainedConfig | None = None) -> tuple[PreTrainedModel, Any]:
    """A transformer and its own tokenizer, from a folder or the Hub. Transformers would make up what is missing."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # Layers that are cut off would be listed as a fault.
    try:
        with _naming_damage(name) as folder:
            config = config or AutoConfig.from_pretrained(folder, trust_remote_code=False)
            transformer, report = _auto_class(config).from_pretrained(
                folder, config=config, dtype=torch.float32, use_safetensors=True, output_loading_info=True
            )
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"it lacks weights such as {missing[0]}")
    if not any(Path(folder, file).is_file() for file in ("tokenizer.json", *tokenizer.vocab_files_names.values())):
        raise ValueError("it lacks its tokenizer's vocabulary; copy or download it again")
    transformer.name_or_path = transformer.config.name_or_path = name
    return transformer, tokenizer


@contextmanager
def _naming_damage(name: str) -> Iterator[str]:
    folder = model_folder(name)
    try:
        yield str(folder)
    except Exception as error:  # Tokenizers raises plain ones.
        if path := damaged_file(folder):
            raise ValueError(f"{path} is damaged; delete it, and download or copy it again") from error
        raise


def _middle_layers(depth: int) -> list[int]:
    """The upper half of a deep model serves its pretraining task more than ours, and doubles the cost."""
    top = depth if depth <= 6 else max(6, depth // 2)
    return sorted({math.ceil(top * 2 / 3), top})


def _auto_class(config: PreTrainedConfig) -> Any:
    return AutoModelForTextEncoding if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING else AutoModel
