"""A model as the `onnx` back end runs it, in one file of the cache.

On a few lines of input, importing Transformers and loading the float32 encoder take most of a command's time. A
snapshot needs neither: it holds the heads, the tokenizer, the pieces' embeddings and the encoder's graph.
"""

import hashlib
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
import xxhash
from tokenizers import Tokenizer
from torch import nn

from scd_hf.modeling.network import Network
from scd_hf.storage.cache import keep, mark_used
from scd_hf.storage.files import cache_root
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.storage.run_folder import is_unfinished

FORMAT_VERSION = 1
CACHED_SNAPSHOTS = 4
PACKAGE = Path(__file__).parents[1]


class Snapshot(Network):
    """It tags with the model's own `forward`, but cannot be trained or saved."""

    device = torch.device("cpu")
    output_class = SimpleNamespace

    def __init__(self, stored: dict[str, Any]) -> None:
        from scd_hf.inference.backends.onnx_encoder import OnnxEncoder

        super().__init__()
        config: Any = _Config(**stored["config"])
        self.config = config
        self.tokenizer = _Tokenizer(**stored["tokenizer"])
        self.add_heads(config)
        self.load_state_dict(stored["heads"])
        embeddings = nn.Embedding.from_pretrained(stored["embeddings"])
        self.encoder = OnnxEncoder(stored["graph"].numpy().tobytes(), embeddings, self.config.feature_size)
        self.teacher_encoder = None


class _Config(SimpleNamespace):
    def to_dict(self) -> dict[str, Any]:
        return vars(self)


class _Tokenizer:
    """As much of `PreTrainedTokenizerFast` as cutting text into windows needs."""

    def __init__(self, definition: str, model_max_length: int, pad_token_id: int, split_special_tokens: bool) -> None:
        self.backend_tokenizer = Tokenizer.from_str(definition)
        self.backend_tokenizer.encode_special_tokens = split_special_tokens
        self.backend_tokenizer.no_padding()
        self.backend_tokenizer.no_truncation()
        self.model_max_length, self.pad_token_id = model_max_length, pad_token_id

    def __call__(self, texts: list[str], **_: Any) -> SimpleNamespace:
        return SimpleNamespace(encodings=self.backend_tokenizer.encode_batch(texts))


def snapshot_path(name: str, backend: str | None) -> Path | None:
    """It is named by all that it is made from, so a changed or damaged model is loaded and checked anew.

    A ready model is made from the package's files. One on the Hub, whose files can change unseen, has no snapshot.
    """
    folder = Path(name)
    is_on_hub = "/" in name and not folder.exists()
    if is_on_hub or is_unfinished(folder):
        return None
    patterns = ("*config.json", "tokenizer.json", "*.safetensors", "*.onnx")
    files = [file for pattern in patterns for file in folder.glob(pattern)]
    for part in ("modeling", "inference"):
        files += [file for file in (PACKAGE / part).rglob("*") if file.suffix in (".py", ".json", ".safetensors")]
    digest = xxhash.xxh3_128(ascii((folder.is_dir() or name, backend)).encode())
    for file in sorted(files):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, xxhash.xxh3_128).digest())
    return cache_root() / "snapshots" / f"{digest.hexdigest()}-{FORMAT_VERSION}.pt"


def save_snapshot(model: Network, path: Path) -> None:
    """`model` has the ONNX encoder. One that a snapshot cannot hold is passed over."""
    config, tokenizer = model.config, model.tokenizer
    if config.fine_tune or type(model.encoder.embeddings) is not nn.Embedding:
        return
    derived = [name for name, value in vars(type(config)).items() if isinstance(value, property)]
    settings = ("model_max_length", "pad_token_id", "split_special_tokens")
    stored = {
        "config": config.to_dict()
        | {name: getattr(config, name) for name in (*derived, "num_labels", "output_hidden_states")},
        "tokenizer": {"definition": tokenizer.backend_tokenizer.to_str()}
        | {name: getattr(tokenizer, name) for name in settings},
        "heads": {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("encoder.")},
        "embeddings": model.encoder.embeddings.weight.detach(),
        "graph": torch.frombuffer(bytearray(model.encoder.graph), dtype=torch.uint8),
    }
    keep(path, partial(torch.save, {"content": stored, "checksum": fingerprint(stored)}), CACHED_SNAPSHOTS)


def load_snapshot(path: Path) -> Snapshot | None:
    """`None` unless the file is there and whole."""
    try:
        stored = torch.load(path, mmap=True, weights_only=True)
        is_whole = stored["checksum"] == fingerprint(stored["content"])
    except Exception:  # A damaged archive fails in many ways.
        return None
    mark_used(path)
    return Snapshot(stored["content"]).eval() if is_whole and find_spec("onnxruntime") else None
