"""The model. Its files import only each other and libraries, so that a checkpoint can carry them as remote code."""

from transformers import AutoConfig, AutoModelForTokenClassification

from .configuration_scd import ScdConfig
from .modeling_scd import POOL_DOMAIN, Role, ScdForTokenClassification, ScdOutput

AutoConfig.register(ScdConfig.model_type, ScdConfig, exist_ok=True)
AutoModelForTokenClassification.register(ScdConfig, ScdForTokenClassification, exist_ok=True)
ScdConfig.register_for_auto_class()
ScdForTokenClassification.register_for_auto_class("AutoModelForTokenClassification")

__all__ = ["POOL_DOMAIN", "Role", "ScdConfig", "ScdForTokenClassification", "ScdOutput"]
