"""The methods, one a file, by the names that `--method` takes."""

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

__all__ = ["Method", "Scd", "load_method"]

WITH_SOURCE = {kind.name: kind for kind in (Scd, SourceOnly, Adversarial, PseudoLabel, MeanTeacher, Fmim, SoftPrompt)}
WITHOUT_SOURCE = {
    "self-training": SelfTraining,
    "pseudo-label": SourceFreePseudoLabel,
    "scd": SourceFreeScd,
    "source-only": TargetLabels,
}


def load_method(name: str, has_source: bool) -> Method:
    methods = WITH_SOURCE if has_source else WITHOUT_SOURCE
    if name not in methods:
        fix = "adapts a trained model; drop the" if has_source else "learns from labelled text; give a"
        raise InputError(f"The method {name} {fix} --source")
    return methods[name]()
