"""From a model's name to something that runs, with one clear line when that fails."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash
from safetensors import SafetensorError

from scd_hf.errors import InputError
from scd_hf.inference import AUTO, ENGLISH_MODEL, is_ready_model
from scd_hf.inference.backends import has_onnx
from scd_hf.inference.backends.base import Backend
from scd_hf.inference.backends.choice import open_backend
from scd_hf.storage.run_folder import is_unfinished

if TYPE_CHECKING:
    from scd_hf.modeling import ScdForTokenClassification

logger = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
CHECKPOINT_FILES = ("*config.json", "tokenizer.json", "*.safetensors", "*.onnx")
Name = str | os.PathLike[str]


def load_backend(name: Name, backend: str, device: str) -> Backend:
    """The model, ready to run. If it has run in ONNX Runtime before, it starts from its snapshot in the cache."""
    may_be_onnx = has_onnx() and (backend == "onnx" or (backend == "auto" and device == "cpu"))
    is_local = is_ready_model(name) or Path(name).is_dir()  # The files of a model on the Hub can change unseen.
    if not (may_be_onnx and is_local) or is_unfinished(Path(name)):
        return open_backend(load_checkpoint(name).to(device), backend)

    from scd_hf.inference.backends.onnx_backend import OnnxBackend

    key = f"{source_digest(name)}-{backend}"
    if snapshot := OnnxBackend.load(key):
        return snapshot
    opened = open_backend(load_checkpoint(name), backend)
    if isinstance(opened, OnnxBackend):
        opened.save(key)
    return opened


def source_digest(name: Name) -> str:
    """A hash of the files and the code that a local or ready model is made from. If one changes, so does the hash."""
    digest, files = xxhash.xxh3_128(), []
    if is_ready_model(name):
        digest.update(str(name).encode())  # Its heads are among the package's files.
    else:
        files += sorted(file for pattern in CHECKPOINT_FILES for file in Path(name).glob(pattern))
    for part in ("modeling", "inference"):
        files += sorted(file for file in (PACKAGE / part).rglob("*") if file.suffix in (".py", ".json", ".safetensors"))
    for file in files:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, xxhash.xxh3_128).digest())
    return digest.hexdigest()


def load_checkpoint(name: Name) -> "ScdForTokenClassification":
    """The model in Transformers, in float32. Without text to go by, `auto` is the English model."""
    from scd_hf.modeling import ScdForTokenClassification

    if is_ready_model(name):
        return _load_ready(ENGLISH_MODEL if name == AUTO else str(name))
    folder = Path(name)
    if is_unfinished(folder) and not (folder / "config.json").exists():
        raise InputError(f"{name}: its training did not finish; repeat that command with --resume_from_checkpoint")
    if is_unfinished(folder):
        logger.warning("%s: a later run into this folder did not finish, so this is still the earlier model", name)
    with explaining_load_errors(name):
        model = ScdForTokenClassification.from_pretrained(name, dtype="float32")
        _ = model.tokenizer  # It loads on first use, and its faults must be explained too.
    return model


def _load_ready(name: str) -> "ScdForTokenClassification":
    from scd_hf.inference import ready
    from scd_hf.modeling.encoders import load_transformer

    description = ready.describe(ready.FOLDER / name)
    with explaining_load_errors(description["encoder"]):
        encoder = load_transformer(description["encoder"], description["encoder_layers"])
    return ready.on_encoder(ready.FOLDER / name, encoder)


@contextmanager
def explaining_load_errors(name: Name) -> Iterator[None]:
    """Turn what the block raises, as it loads the model `name`, into an `InputError` that gives the cause."""
    from scd_hf.inference.download_faults import download_fault
    from scd_hf.modeling.downloads import damaged_file

    path = Path(name)
    if path.exists() and not (path / "config.json").is_file():
        raise InputError(f"{name}: is not a model's folder, which holds config.json; name that folder")
    try:
        yield
    except Exception as error:  # Tokenizers raises plain ones.
        if path.is_dir() and (damaged := damaged_file(path)):
            reason = f"its {damaged.name} is damaged; train or copy it again"
        elif isinstance(error, OSError) and not path.exists():
            reason = download_fault(str(name), error)
        elif isinstance(error, OSError | ValueError | RuntimeError | SafetensorError):
            reason = str(error).strip().splitlines()[0].rstrip(".")
        else:
            raise
        raise InputError(f"{name}: cannot be loaded: {reason}") from error
