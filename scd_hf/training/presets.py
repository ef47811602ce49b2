"""The presets. Each lists only where it differs from `DEFAULTS`."""

from typing import Any

# By what a run learns from: a labelled source; else the target domain's unlabelled text; else a few labels of it.
DEFAULT_METHODS = {"source": "scd", "target": "self-training", "labels": "source-only"}

DEFAULTS: dict[str, Any] = {
    "encoder": "sentence-transformers/all-mpnet-base-v2",
    "encoder_layers": None,
    "encoder_backend": "torch",
    "fine_tune": False,
    "projection_size": 96,
    "lstm_size": 64,
    "feature_dropout": 0.5,
    "word_dropout": 0.0,
    "state_dropout": 0.2,
    "prompts": 0,
    "pos_size": 0,
    "polarity_head": True,
    "neutral_weight": 2.0,  # Neutral targets are so few that the head would otherwise hardly name one.
    "tidy_spans": True,
    "tagging_weight": 1.0,
    "syntax_weight": 0.1,
    "standardise": True,
    "filter_source": False,
    "filter_after_teacher": True,
    "threshold": True,
    "rate_estimate": "usual",
    "usual_share": 0.08,
    "pool_mentions": True,
    "mention_weight": 0.25,
    "abstain": 1.0,
    "product_penalty": 0.0,
    "warm_start": True,
    "loss_per": "word",
    "adversary": "sentence",
    "reversal": 1.0,
    "reversal_ramp": 0.5,
    "eta": 1.0,
    "max_steps": -1,
    "num_train_epochs": 0.0,
    "teacher_steps": 400,
    "polarity_steps": 300,
    "opinion_steps": 600,
    "statement_steps": 600,
    "student_steps": 60,
    "rounds": 5,
    "round_steps": 30,
    "min_change": 0.02,
    "teacher_weight": 0.5,
    "scale_by_sources": True,
    "learning_rate": 3e-3,
    "round_learning_rate": 2e-3,
    "encoder_learning_rate": 3e-5,
    "lr_scheduler_type": "linear",
    "per_device_train_batch_size": 32,
    "max_pool_sentences": 10_000,
}

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_FAST = {"encoder": _MINILM, "encoder_layers": [2, 4, 6]}
_XLM_R = {"encoder": "FacebookAI/xlm-roberta-base", "encoder_layers": [6, 8]}

# Tuned on the ten pairs alone. Stored runs of format 1 need these values unchanged.
_BENCHMARK = {
    "feature_dropout": 0.7,
    "word_dropout": 0.25,
    "polarity_head": False,
    "tidy_spans": False,
    "filter_source": True,
    "filter_after_teacher": False,
    "rate_estimate": "mean",
    "usual_share": 0.11,
    "mention_weight": 1.0,
    "abstain": 0.0,
    "product_penalty": 30.0,
    "adversary": "selective",
    "teacher_steps": 260,
    "student_steps": 60,
    "rounds": 3,
    "round_steps": 50,
    "teacher_weight": 0.0,
    "scale_by_sources": False,
}

# The literal method and loss, with none of our additions.
_PAPER = _BENCHMARK | {
    "projection_size": 0,
    "lstm_size": 100,
    "feature_dropout": 0.3,
    "word_dropout": 0.0,
    "state_dropout": 0.0,
    "standardise": False,
    "filter_source": False,
    "threshold": False,
    "usual_share": 0.0,
    "pool_mentions": False,
    "product_penalty": 0.0,
    "warm_start": False,
    "loss_per": "sentence",
    "adversary": "sentence",
    "reversal_ramp": 0.0,
    "eta": 0.1,
    "teacher_steps": 1500,
    "student_steps": 1500,
    "round_steps": 60,
    "learning_rate": 1e-3,
    "round_learning_rate": 1e-3,
    "lr_scheduler_type": "constant",
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "fast": _FAST,
    "multilingual": _XLM_R,
    "benchmark": _BENCHMARK,
    "benchmark-fast": _BENCHMARK | _FAST,
    "benchmark-polarity": _BENCHMARK | {"polarity_head": True, "neutral_weight": 0.5, "word_dropout": 0.0},
    # ASTE V2 keeps only the sentences with a triplet, and so is denser in targets than any file of reviews.
    "benchmark-triplets": {"usual_share": 0.11, "product_penalty": 30.0, "neutral_weight": 0.5},
    # The usual rate was measured in English, and across languages a strong adversary costs more than it gains.
    "benchmark-multilingual": {
        **_BENCHMARK,
        **_XLM_R,
        "filter_source": False,
        "usual_share": 0.0,
        "reversal": 0.2,
        "teacher_steps": 600,
    },
    "paper-bilstm": {**_PAPER, "encoder": "word2vec", "reversal": 1.0},
    "paper-bert": {**_PAPER, "encoder": _MINILM, "encoder_layers": [6], "reversal": 0.1},
}

# A run without a source starts from a trained model: the ready one of its preset, unless another is given.
READY_OF_PRESET = {"default": "auto", "fast": "ready-fast", "multilingual": "ready-multilingual"}
WITHOUT_SOURCE: dict[str, Any] = {
    "encoder_backend": "auto",
    "standardise": False,
    "rounds": 5,
    "round_steps": 40,
    "round_learning_rate": 1e-3,
    "min_change": 0.0,
    "teacher_weight": 0.5,
}

# A method's own defaults, which a preset overrides.
METHOD_SETTINGS: dict[str, dict[str, Any]] = {
    "pseudo-label": {"student_steps": 0},
    "soft-prompt": {"encoder": "google-t5/t5-small", "prompts": 4, "pos_size": 16, "syntax_weight": 0.02},
}

# A transformer that learns needs no network above it, and statistics of its features would go stale.
FINE_TUNING = {"projection_size": 0, "lstm_size": 0, "feature_dropout": 0.0, "word_dropout": 0.0, "standardise": False}

# A run whose length is given takes all its steps.
FIXED_LENGTH = {"min_change": 0.0}
