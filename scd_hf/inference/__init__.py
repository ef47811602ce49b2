"""Text of any length to spans: the one path for predicting, evaluating and pseudo-labelling."""

import os
from collections.abc import Sequence
from pathlib import Path

from scd_hf.storage.run_folder import is_unfinished

# ONNX Runtime reads this when it is imported. Otherwise it keeps a device id and reports its use.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

AUTO = "auto"
READY_MODELS = ("ready", "ready-fast", "ready-multilingual")
# Those among which `auto` chooses.
ENGLISH_MODEL, MULTILINGUAL_MODEL = "ready", "ready-multilingual"


def ready_model_for(language: str) -> str:
    return ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL


def resolve_model(name: str, texts: Sequence[str]) -> str:
    """For a task that needs one model, `auto` is the ready model of the texts' main language."""
    from scd_hf.text.language import main_language

    return ready_model_for(main_language(texts)) if name == AUTO else name


def is_ready_model(name: str | os.PathLike[str]) -> bool:
    """A model's folder wins over a ready model of the same name."""
    return name in (AUTO, *READY_MODELS) and not (Path(name, "config.json").exists() or is_unfinished(Path(name)))
