"""Cross-domain opinion target extraction for Transformers, by self-training through classifier disagreement."""

import importlib
from typing import TYPE_CHECKING, Any

from scd_hf.errors import InputError
from scd_hf.inference.registration import register_with_transformers

if TYPE_CHECKING:
    from scd_hf.corpora import load_corpus
    from scd_hf.inference.extractor import TargetExtractor
    from scd_hf.modeling import ScdConfig, ScdForTokenClassification
    from scd_hf.report.report import build_report
    from scd_hf.trainer import ScdTrainer
    from scd_hf.training.arguments import ScdTrainingArguments

__all__ = [
    "InputError",
    "ScdConfig",
    "ScdForTokenClassification",
    "ScdTrainer",
    "ScdTrainingArguments",
    "TargetExtractor",
    "build_report",
    "load_corpus",
]

# Each is imported on first use: Trainer alone takes five seconds.
_HOMES = {
    "ScdConfig": "modeling",
    "ScdForTokenClassification": "modeling",
    "ScdTrainer": "trainer",
    "ScdTrainingArguments": "training.arguments",
    "TargetExtractor": "inference.extractor",
    "build_report": "report.report",
    "load_corpus": "corpora",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scd_hf' has no attribute {name!r}")
    return getattr(importlib.import_module(f"scd_hf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_with_transformers()
