"""The configuration of a checkpoint."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

FORMAT_VERSION = 4
ADVERSARIES = ("sentence", "word", "selective")


class ScdConfig(PreTrainedConfig):
    """The network of `ScdForTokenClassification`.

    Args:
        encoder_config: The transformer, cut after the last of `encoder_layers`. `None` means fixed word vectors.
        encoder_layers: The layers whose mean is a token's features; 0 is the embeddings.
        fine_tune: Whether the transformer learns. The teacher then has a copy of its own.
        projection_size, lstm_size: The tagger's two layers. 0 leaves one out.
        adversary: What the domain head judges: each `sentence`, each `word`, or likely targets (`selective`).
        num_domains: The target, which is domain 0, and the sources.
        prompts, prompt_candidates, prompt_size: Soft prompts for each sentence (0 for none), in all, and their width.
        pos_size: The width of the part-of-speech embeddings; 0 for none.
        polarity_head: Whether the span types are polarities that a head of their own gives, and not the tagger.
        opinion_head: Whether the model also finds opinion words. It needs the polarity head.
        statement_head: Whether the model also finds statements and signals. Its tokenizer then reads emoji as words.
        voices: Whether the statement head also tells the customer's words from others', and what a question asks for.
        tidy_spans: Whether compounds stay whole, and pronouns and leading articles are kept out of targets.
        span_reach: By how much, in log-odds, a span's neighbours may miss the threshold and still join it.
        tokens_as_words: Whether, in scripts without spaces, a word is one of SentencePiece's tokens and not one sign.
            It also parts the Arabic "and" from the word after it.
        max_tokens: The longest input of the encoder. The model itself takes any length.
        sentence_end_ids: The tokens after which `forward` starts a new sentence.
        provenance: How the model was trained, for its card.

    Raises:
        ValueError: The format is of a later release, the heads do not fit together, or `id2label` does not list `O`
            and then `B-` and `I-` of each type in turn.
    """

    model_type = "scd"
    sub_configs_defaults = {"encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert", optional=True)}

    format_version: int = FORMAT_VERSION
    encoder_config: Any = None
    encoder_layers: list[int] | None = None
    fine_tune: bool = False
    vocab_size: int = 2
    feature_size: int = 100
    projection_size: int = 96
    lstm_size: int = 64
    feature_dropout: float = 0.7
    word_dropout: float = 0.25
    state_dropout: float = 0.2
    adversary: str = "selective"
    num_domains: int = 2
    prompts: int = 0
    prompt_candidates: int = 64
    prompt_size: int = 16
    pos_size: int = 0
    polarity_head: bool = False
    opinion_head: bool = False
    statement_head: bool = False
    voices: bool = False
    tidy_spans: bool = False
    span_reach: float = 0.0
    tokens_as_words: bool = False
    max_tokens: int = 512
    sentence_end_ids: list[int] | None = None
    provenance: dict[str, Any] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"its format {self.format_version} is newer than this release reads; upgrade scd-hf")
        if self.adversary not in ADVERSARIES:
            raise ValueError(f"unknown adversary {self.adversary!r}; choose from {', '.join(ADVERSARIES)}")
        if self.opinion_head and not self.polarity_head:
            raise ValueError("an opinion head needs a polarity head; set polarity_head too")
        self.id2label: dict[int, str] = self.id2label or {0: "O", 1: "B-ASP", 2: "I-ASP"}
        super().__post_init__(**kwargs)
        self.check_tags()
        self.label2id = {tag: index for index, tag in self.id2label.items()}

    def check_tags(self) -> None:
        """The decision relies on the order of the tags, and scripts often set `id2label` after loading a model."""
        tags = [self.id2label[index] for index in range(len(self.id2label))]
        if tags != ["O", *(f"{prefix}-{tag[2:]}" for tag in tags[1::2] for prefix in "BI")]:
            raise ValueError(f"id2label must list O, then B- and I- of each type in turn, not {tags}")

    @property
    def span_types(self) -> list[str]:
        return [self.id2label[index][2:] for index in range(1, len(self.id2label), 2)]

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        # Transformers would only warn, and go on to a model with random weights.
        if config_dict.get("model_type") != cls.model_type:
            raise not_a_checkpoint(config_dict.get("model_type"))
        return super().from_dict(config_dict, **kwargs)


def not_a_checkpoint(model_type: str | None) -> ValueError:
    return ValueError(
        f"it holds a {model_type} model, not an SCD checkpoint; to train on it, use "
        "ScdForTokenClassification.from_encoder or scd-hf train --encoder"
    )
