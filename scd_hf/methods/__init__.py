"""The methods, one a file, by the names that `--method` takes."""

import logging

from scd_hf.errors import InputError
from scd_hf.methods.adversarial import Adversarial
from scd_hf.methods.base import Method
from scd_hf.methods.fmim import Fmim
from scd_hf.methods.mean_teacher import MeanTeacher
from scd_hf.methods.pseudo_label import PseudoLabel
from scd_hf.methods.scd import Scd
from scd_hf.methods.self_training import SelfTraining, SourceFreePseudoLabel, SourceFreeScd
from scd_hf.methods.soft_prompt import SoftPrompt
from scd_hf.methods.source_only import SourceOnly
from scd_hf.methods.target_labels import TargetLabels
from scd_hf.training.arguments import ScdTrainingArguments

__all__ = ["Method", "Scd", "check_method", "load_method"]

logger = logging.getLogger(__name__)

WITH_SOURCE = {kind.name: kind for kind in (Scd, SourceOnly, Adversarial, PseudoLabel, MeanTeacher, Fmim, SoftPrompt)}
WITHOUT_SOURCE = {
    "self-training": SelfTraining,
    "pseudo-label": SourceFreePseudoLabel,
    "scd": SourceFreeScd,
    "source-only": TargetLabels,
}


def load_method(name: str, has_source: bool) -> Method:
    """The method of that name. Some names mean another method without a source.

    Raises:
        InputError: The method needs a source and there is none, or the reverse.
    """
    methods = WITH_SOURCE if has_source else WITHOUT_SOURCE
    if name not in methods:
        fix = "adapts a trained model; drop the" if has_source else "learns from labelled text; give a"
        raise InputError(f"The method {name} {fix} --source")
    return methods[name]()


def check_method(method: Method, args: ScdTrainingArguments, has_source_dev: bool) -> None:
    """Make sure that the method reads all that it was given.

    Raises:
        InputError: It would pass over a setting.
    """
    has_source = args.learns_from == "source"
    if args.rating_column and not method.reads_ratings:
        fix = "train on the source first, and then adapt that --model" if has_source else "drop --method"
        raise InputError(f"rating_column is for self-training, and {method.name} would not read it; {fix}")
    if has_source_dev and not has_source:
        logger.warning("source_dev has no effect without a source")
