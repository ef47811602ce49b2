"""Text of any length to spans: the one path for predicting, evaluating and pseudo-labelling."""

READY_MODELS = ("ready", "ready-fast", "ready-multilingual")
