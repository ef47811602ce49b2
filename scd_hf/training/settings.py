"""The settings of a run. They need no torch, so that the command can list and check them at once."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from scd_hf.errors import InputError
from scd_hf.storage import migrations, run_folder
from scd_hf.training.presets import (
    DEFAULT_METHODS,
    DEFAULTS,
    FINE_TUNING,
    FIXED_LENGTH,
    METHOD_SETTINGS,
    PRESETS,
    WITHOUT_SOURCE,
)

METHODS = ("scd", "self-training", "source-only", "adversarial", "pseudo-label", "mean-teacher", "fmim", "soft-prompt")
TRAINED_VECTORS = "word2vec"

# Any other number is at least 0.
MINIMUM = {
    "max_steps": -1,
    "teacher_steps": 1,
    "polarity_steps": 1,
    "opinion_steps": 1,
    "statement_steps": 1,
    "round_steps": 1,
    "max_pool_sentences": 1,
    "per_device_train_batch_size": 2,
}
BELOW_ONE = ("feature_dropout", "word_dropout", "state_dropout", "usual_share", "teacher_weight")


def setting(help: str, **argparse_options: Any) -> Any:
    """A field that stays `None` until the preset fills it."""
    return field(default=None, metadata={"help": help, **argparse_options})


@dataclass
class Settings:
    """Whatever is left as `None` comes from the preset, then from the method, then from the `default` preset."""

    preset: str = setting("a named choice of encoder and settings", choices=tuple(PRESETS))
    method: str = setting("how to adapt [scd, or without a source self-training]", choices=METHODS)

    encoder: str = setting(
        f"a transformer's name or folder, a word2vec or GloVe file, or '{TRAINED_VECTORS}' to train vectors"
    )
    encoder_layers: list[int] = setting("the transformer's layers whose mean is read")
    encoder_backend: str = setting("'auto' encodes in 8 bits with the onnx extra", choices=("torch", "auto"))
    fine_tune: bool = setting("train the transformer too, under a plain softmax tagger")
    projection_size: int = setting("width of the tagger's linear layer; 0 for none")
    lstm_size: int = setting("width of each direction of the BiLSTM; 0 for none")
    feature_dropout: float = setting("dropout on the encoder's features")
    word_dropout: float = setting("fraction of words blanked in training")
    state_dropout: float = setting("dropout before the classifier")
    prompts: int = setting("soft prompts for each sentence (m); 0 for none")
    pos_size: int = setting("width of the part-of-speech embeddings; 0 for none")
    polarity_head: bool = setting("learn the labels POS, NEU and NEG with a head of their own, and not as tags")
    neutral_weight: float = setting("weight of NEU in the polarity head's loss, where POS and NEG have 1")
    tidy_spans: bool = setting("keep compounds whole, and pronouns and leading articles out of opinion targets")
    tagging_weight: float = setting("weight of the tagging loss (α)")
    syntax_weight: float = setting("weight of the loss on masked parts of speech (β)")

    standardise: bool = setting("standardise each domain's features by its own statistics")
    filter_source: bool = setting("leave out the source's sentences without a target")
    filter_after_teacher: bool = setting("the same for the student and its rounds alone")
    threshold: bool = setting("fit a threshold to the unlabelled text, in place of the argmax")
    rate_estimate: str = setting(
        "the target rate: the usual one within the teacher's bounds, or the teacher's mean probability or count",
        choices=("usual", "mean", "count", "scaled-count"),
    )
    usual_share: float = setting("the usual target rate, to which the other estimates only lean; 0 for none")
    pool_mentions: bool = setting("let all mentions of a word vote on its pseudo-labels")
    mention_weight: float = setting("weight of that vote, beside the mention's own log-odds")
    abstain: float = setting("a round skips the words whose log-odds are this near the threshold; 0 for none")
    product_penalty: float = setting("keep the reviewed thing itself ('this laptop') from the pseudo-labels; 0 for off")
    warm_start: bool = setting("start the student from the teacher's weights")
    loss_per: str = setting("average the tagging loss over words or over sentences", choices=("word", "sentence"))
    adversary: str = setting("what the domain head judges", choices=("sentence", "word", "selective"))
    reversal: float = setting("strength of the reversed gradient (λ)")
    reversal_ramp: float = setting("fraction of the student's phase over which λ rises from 0")
    eta: float | str | None = setting("weight of the sentences that teacher and student agree on (η), or 'auto'")

    max_steps: int = setting("steps of the whole run, which its phases share in proportion; -1 for their own")
    num_train_epochs: float = setting(
        "the same in passes over the source, or else the unlabelled text; 0 for their own"
    )
    teacher_steps: int = setting("training steps of the teacher")
    polarity_steps: int = setting("training steps of the polarity head")
    opinion_steps: int = setting("training steps of the opinion head")
    statement_steps: int = setting("training steps of the statement head")
    student_steps: int = setting("training steps of the adversarial student; with 0, it is a copy of the teacher")
    rounds: int = setting("most rounds of self-training")
    round_steps: int = setting("training steps of a round")
    min_change: float = setting("stop the rounds once a smaller fraction of the pseudo-labels changes")
    teacher_weight: float = setting("after the rounds, the student's weights go this far back to the teacher's")
    scale_by_sources: bool = setting("divide λ, and the student's part in that average, by the number of sources")
    learning_rate: float = setting("first learning rate of teacher and student")
    round_learning_rate: float = setting("first learning rate of a round")
    encoder_learning_rate: float = setting("learning rate of a fine-tuned transformer")
    lr_scheduler_type: str = setting("how the rate changes within a phase", choices=("linear", "cosine", "constant"))
    per_device_train_batch_size: int = setting("sentences in a batch")
    max_pool_sentences: int = setting("adapt on a seeded sample of at most this many sentences")

    def check(self) -> None:
        if self.eta is not None and self.eta != "auto":
            try:
                self.eta = float(self.eta)
            except ValueError:
                raise InputError(f"eta is {self.eta!r}; give a number or 'auto'") from None
        for entry in fields(Settings):
            value, choices = getattr(self, entry.name), entry.metadata.get("choices")
            if choices and value is not None and value not in choices:
                raise InputError(f"Unknown {entry.name} {value!r}; choose from {', '.join(choices)}")
            least, below = MINIMUM.get(entry.name, 0), 1 if entry.name in BELOW_ONE else math.inf
            if isinstance(value, int | float) and not least <= value < below:
                bounds = f"at least {least}" + (f" and below {below}" if below < math.inf else "")
                raise InputError(f"{entry.name} is {value}; give a number of {bounds}")


NAMES = tuple(entry.name for entry in fields(Settings))


def resolve(given: Mapping[str, Any], learns_from: str = "source") -> dict[str, Any]:
    """A value for every setting."""
    chosen = {"preset": "default", "method": DEFAULT_METHODS[learns_from], **given}
    values = DEFAULTS | METHOD_SETTINGS.get(chosen["method"], {}) | PRESETS[chosen["preset"]]
    if given.get("encoder", values["encoder"]) != values["encoder"]:
        values["encoder_layers"] = None  # They were chosen for another encoder.
    if learns_from != "source":
        values |= WITHOUT_SOURCE
    if given.get("fine_tune"):
        values |= FINE_TUNING
    if given.get("max_steps", 0) > 0 or given.get("num_train_epochs", 0) > 0:
        values |= FIXED_LENGTH
    return values | chosen


def resumed_progress(folder: str) -> Path:
    """Where a broken run has its settings and finished phases. A `checkpoint-N` stands for the run that it lies in."""
    path = Path(folder)
    is_checkpoint = re.fullmatch(r"checkpoint-\d+", path.name) and not run_folder.is_unfinished(path)
    return run_folder.resume_folder(path.parent if is_checkpoint else path)


def as_begun(folder: str, given: Mapping[str, Any], learns_from: str) -> dict[str, Any]:
    """With the settings of the folder's unfinished run, so that no later default changes it. The given ones win."""
    progress = resumed_progress(folder)
    if (version := run_folder.progress_format(progress)) is None:
        return dict(given)
    if version < 3:
        return migrations.settings_of_run(version, given, learns_from)
    stored = migrations.with_later_settings(run_folder.stored_settings(progress))
    # Each of these brings defaults of its own, so with another one it is another run.
    choices = {name: given[name] for name in ("preset", "method", "encoder", "fine_tune") if name in given}
    is_same_run = all(stored.get(name) == value for name, value in (choices | {"learns_from": learns_from}).items())
    return {name: stored[name] for name in NAMES if is_same_run and name in stored} | dict(given)
