"""The pretrained sentence encoders: which they are, and how they are fetched, checked and run."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from scd_hf.errors import InputError

# A longer statement is read in windows of this many tokens. The built-in encoders were trained on no more.
MAX_TOKENS = 128
BATCH_TOKENS = 1024
WITHOUT = "or give --topic_model none, which groups by spelling alone"


@dataclass(frozen=True)
class BuiltIn:
    name: str
    revision: str
    checksums: dict[str, str]  # how each file's SHA-256 begins


ENGLISH = BuiltIn(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    {"config.json": "953f9c0d463486b1", "tokenizer.json": "be50c3628f2bf5bb", "model.safetensors": "53aa51172d142c89"},
)
MULTILINGUAL = BuiltIn(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    {"config.json": "6300193cb75e01cf", "tokenizer.json": "2c3387be76557bd4", "model.safetensors": "eaa086f0ffee582a"},
)
BUILT_IN = {model.name: model for model in (ENGLISH, MULTILINGUAL)}


def checked_folder(model: BuiltIn) -> Path:
    """The pinned commit's files. A download that stopped goes on."""
    from huggingface_hub import hf_hub_download

    for name, checksum in model.checksums.items():
        try:
            path = Path(hf_hub_download(model.name, name, revision=model.revision))
        except Exception as error:  # The errors of the Hub, the network and the disk share no base class.
            reason = getattr(error, "strerror", None) or "no connection"
            raise InputError(f"{model.name}: cannot be downloaded ({reason}); try again, {WITHOUT}") from error
        with path.open("rb") as file:
            if not hashlib.file_digest(file, "sha256").hexdigest().startswith(checksum):
                raise InputError(f"{path.resolve()}: is a damaged download of {model.name}; delete it, and try again")
    return path.parent


def load_built_in(model: BuiltIn) -> tuple[Tokenizer, Any]:
    folder = checked_folder(model)
    from transformers import BertModel

    return Tokenizer.from_file(str(folder / "tokenizer.json")), BertModel.from_pretrained(folder)


def load_other(name: str) -> tuple[Tokenizer, Any, int]:
    """A user's encoder, with its tokenizer and the most tokens that it reads."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    try:
        transformer = AutoModel.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # Nor do those of damaged files.
        reason = str(error).strip().partition("\n")[0][:120]
        raise InputError(f"--topic_model {name}: cannot be loaded ({reason}); name a whole model") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # Without its files, Transformers builds an empty one.
        raise InputError(f"--topic_model {name}: lacks its tokenizer's files; download or copy it again")
    # RoBERTa and its kin spend two of their positions on padding.
    positions = getattr(transformer.config, "max_position_embeddings", MAX_TOKENS + 2) - 2
    return tokenizer.backend_tokenizer, transformer, min(positions, MAX_TOKENS)


class MeanPooling:
    """A text's vector is the mean of its tokens' last states. `run` sums those of windows of one length."""

    def __init__(self, tokenizer: Tokenizer, run: Callable[[np.ndarray], np.ndarray], max_tokens: int) -> None:
        self.tokenizer, self.run = tokenizer, run
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)  # What is cut off comes back as further windows.
        tokenizer.encode_special_tokens = True

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        encodings = enumerate(self.tokenizer.encode_batch_fast(texts))
        windows = [(owner, window.ids) for owner, first in encodings for window in (first, *first.overflowing)]
        windows.sort(key=lambda window: len(window[1]))
        sums = []
        for length, alike in groupby((ids for _, ids in windows), key=len):  # So nothing is padded.
            while batch := list(islice(alike, 1 + BATCH_TOKENS // length)):
                sums.append(self.run(np.array(batch)))
        vectors = np.zeros((len(texts), sums[0].shape[1]), np.float32)
        np.add.at(vectors, [owner for owner, _ in windows], np.concatenate(sums))
        return vectors


def in_torch(transformer: Any) -> Callable[[np.ndarray], np.ndarray]:
    import torch

    def run(ids: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return transformer(input_ids=torch.from_numpy(ids)).last_hidden_state.sum(1).numpy()

    return run
