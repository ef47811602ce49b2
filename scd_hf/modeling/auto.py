"""Importing this makes the Auto classes know the model."""

from transformers import AutoConfig, AutoModelForTokenClassification

from .configuration_scd import ScdConfig
from .modeling_scd import ScdForTokenClassification
from .network import TARGET_DOMAIN, Role

AutoConfig.register(ScdConfig.model_type, ScdConfig, exist_ok=True)
AutoModelForTokenClassification.register(ScdConfig, ScdForTokenClassification, exist_ok=True)
ScdConfig.register_for_auto_class()
ScdForTokenClassification.register_for_auto_class("AutoModelForTokenClassification")

__all__ = ["TARGET_DOMAIN", "Role", "ScdConfig", "ScdForTokenClassification"]
