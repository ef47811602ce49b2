"""The ready models: small heads in the package, over an encoder that comes from the Hub."""

import json
import os
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from transformers import PreTrainedTokenizerFast

from scd_hf.errors import InputError
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.encoders import Encoder
from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint

FORMAT_VERSION = 1
FOLDER = Path(__file__).with_name("ready_heads")
_STORED_WEIGHTS = ("student.", "heads.", "feature_")
_STORED_SETTINGS = """
    id2label projection_size lstm_size feature_dropout word_dropout state_dropout polarity_head opinion_head
    statement_head voices tidy_spans tokens_as_words span_reach provenance
""".split()  # noqa: SIM905


def describe(path: Path) -> dict[str, Any]:
    """`path` has no suffix: the description and the weights are two files, so that a new score needs no new weights."""
    description = json.loads(path.with_suffix(".json").read_bytes())
    if description["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer release; upgrade scd-hf")
    return description


def on_encoder(path: Path, encoder: tuple[Encoder, PreTrainedTokenizerFast]) -> ScdForTokenClassification:
    """An ordinary model, whose teacher and student are the same."""
    description = describe(path)
    if encoder_fingerprint(encoder[0]) != description["encoder_fingerprint"]:
        raise InputError(
            f"{path.name}: the weights of {description['encoder']} are not those that its heads were trained on; "
            "remove that model from the Hugging Face cache and try again, or upgrade scd-hf"
        )
    weights = safetensors.torch.load(path.with_suffix(".safetensors").read_bytes())
    with torch.random.fork_rng(devices=[]):  # The domain head is not stored, and is the same each time.
        torch.default_generator.manual_seed(0)
        model = ScdForTokenClassification.from_encoder(encoder, **description["config"])
    model.load_state_dict(model.state_dict() | weights)
    model.teacher.load_state_dict(model.student.state_dict())
    return model


def save_heads(model: ScdForTokenClassification, path: str | os.PathLike[str]) -> None:
    weights = {
        name: tensor.half() if tensor.is_floating_point() else tensor
        for name, tensor in model.state_dict().items()
        if name.startswith(_STORED_WEIGHTS)
    }
    with atomic_write(Path(path).with_suffix(".safetensors"), "wb") as file:
        file.write(safetensors.torch.save(weights))
    description = {
        "format_version": FORMAT_VERSION,
        "encoder": model.encoder.transformer.name_or_path,
        "encoder_layers": model.config.encoder_layers,
        "encoder_fingerprint": encoder_fingerprint(model.encoder),
        "config": {name: getattr(model.config, name) for name in _STORED_SETTINGS},
    }
    with atomic_write(Path(path).with_suffix(".json")) as file:
        print(json.dumps(description, indent=1, ensure_ascii=False), file=file)


def encoder_fingerprint(encoder: Encoder) -> str:
    """A hash of the values alone, since a release of Transformers may rename the weights."""
    weights = [value for name, value in encoder.named_parameters() if "pooler" not in name]  # A pooler may be random.
    return fingerprint(sorted(map(fingerprint, weights)))
