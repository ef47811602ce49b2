"""Load checkpoints and encoders, with one clear line when that fails."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub.errors import GatedRepoError, HfHubHTTPError
from safetensors import SafetensorError

from scd_hf.errors import InputError
from scd_hf.inference import READY_MODELS, ready
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.encoders import load_transformer
from scd_hf.storage.run_folder import is_unfinished

logger = logging.getLogger(__name__)


def load_checkpoint(name: str | os.PathLike[str]) -> ScdForTokenClassification:
    """A folder wins over a ready model of the same name."""
    folder = Path(name)
    if name in READY_MODELS and not folder.is_dir():
        return _load_ready(ready.FOLDER / name)
    if is_unfinished(folder) and not (folder / "config.json").exists():
        raise InputError(f"{name}: its training did not finish; repeat that command with --resume_from_checkpoint")
    if is_unfinished(folder):
        logger.warning("%s: a later run into this folder did not finish, so this is still the earlier model", name)
    with explaining_load_errors(name):
        model = ScdForTokenClassification.from_pretrained(name)
        _ = model.tokenizer
    return model


def _load_ready(path: Path) -> ScdForTokenClassification:
    description = ready.describe(path)
    try:
        encoder = load_transformer(description["encoder"], description["encoder_layers"])
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{path.name}: needs {description['encoder']}, which is not whole in the Hugging Face cache and "
            "could not be downloaded; connect to the network once, and try again"
        ) from error
    return ready.on_encoder(path, encoder)


@contextmanager
def explaining_load_errors(name: str | os.PathLike[str]) -> Iterator[None]:
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise InputError(f"{name}: is not a model's folder, which holds config.json; name that folder")
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        if isinstance(error, OSError) and not Path(name).exists():
            reason = f"it is no folder here, and {_hub_answer(error)}"
        raise InputError(f"{name}: cannot be loaded: {reason}") from error


def _hub_answer(error: BaseException | None) -> str:
    """Transformers wraps the Hub's error in several of its own."""
    while error and not isinstance(error, HfHubHTTPError):
        error = error.__cause__ or error.__context__
    status = getattr(getattr(error, "response", None), "status_code", 404)
    if status == 403 or isinstance(error, GatedRepoError):
        return f"the Hub refused access to it ({status}); ask for access, and log in with hf auth login"
    if status == 429 or status >= 500:
        return f"the Hub is not serving it now ({status}); try again later"
    return "the Hub gave no such model with safetensors weights; check the name and the connection"
