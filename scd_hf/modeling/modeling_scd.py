"""The model: an encoder, and the heads that read its features."""

import copy
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_outputs import TokenClassifierOutput
from transformers.utils import can_return_tuple

from .checksums import add_checksum, is_damaged
from .configuration_scd import ScdConfig
from .decision import NEVER, as_continuation, decide_all
from .domain_head import DomainHead
from .encoders import Encoder, describe_encoder, empty_encoder, load_transformer
from .hub import upload
from .model_card import model_card
from .opinion_head import OpinionHead
from .polarity_head import PolarityHead, with_types
from .tagger import Tagger
from .tidy import PLAIN, piece_classes
from .tokenization import piece_kinds, with_dashes_apart
from .words import WordLayout

Role = Literal["student", "teacher"]
POOL_DOMAIN = 0
_WEIGHTS = "model*.safetensors"
_PUSH_OPTIONS = ("private", "token", "commit_message", "create_pr", "max_shard_size")


@dataclass
class ScdOutput(TokenClassifierOutput):
    """`logits` is (sentences, pieces, tags), and its argmax is the decision. The `word_` entries are packed.

    In training mode no decision is made: `logits` are the tagger's own, so that any loss can be taken of them.
    `hidden_states` are the encoder's features and the tagger's states; each piece has those of its word.
    """

    word_logits: torch.Tensor = None  # before the decision rule: what training works on
    word_decisions: torch.Tensor | None = None  # what `decide_all` gives
    word_states: torch.Tensor = None
    domain_loss: torch.Tensor | None = None
    syntax_loss: torch.Tensor | None = None


class ScdForTokenClassification(PreTrainedModel):
    """Tags opinion targets. `from_pretrained` loads a trained model, and `from_encoder` starts a new one."""

    config: ScdConfig
    config_class = ScdConfig
    base_model_prefix = "scd"
    accepts_loss_kwargs = False
    _supports_sdpa = True
    _tokenizer_place: dict[str, Any] | None = None

    def __init__(self, config: ScdConfig, encoder: Encoder | None = None) -> None:
        super().__init__(config)
        self.encoder = encoder or empty_encoder(config)
        self.teacher_encoder = None
        if config.fine_tune:
            self.teacher_encoder = copy.deepcopy(encoder) if encoder else empty_encoder(config)
        self.teacher = Tagger(config)
        self.student = Tagger(config)
        self.domain_head = DomainHead(config, self.student.state_size)
        self.heads = nn.ModuleDict()
        if config.polarity_head:
            self.heads["polarity"] = PolarityHead(config)
        if config.opinion_head:
            self.heads["opinions"] = OpinionHead(config)
        if config.tidy_spans:
            self.register_buffer("piece_classes", torch.zeros(config.vocab_size, dtype=torch.int8))
        self.register_buffer("piece_kinds", torch.zeros(config.vocab_size, dtype=torch.int8))
        self.register_buffer("feature_mean", torch.zeros(config.num_domains, config.feature_size))
        self.register_buffer("feature_deviation", torch.ones(config.num_domains, config.feature_size))
        self.post_init()
        # Transformers looks for tied weights, such as T5's embeddings, only in direct children.
        self.all_tied_weights_keys = self.get_expanded_tied_weights_keys(all_submodels=True)
        self.encoder.requires_grad_(config.fine_tune)

    @classmethod
    def from_encoder(
        cls,
        encoder: str | tuple[Encoder, PreTrainedTokenizerFast],
        encoder_layers: Sequence[int] | None = None,
        **config: Any,
    ) -> Self:
        """Untrained taggers on a transformer, given by name or folder, or on a loaded encoder and its tokenizer."""
        module, tokenizer = encoder if isinstance(encoder, tuple) else load_transformer(encoder, encoder_layers)
        model = cls(ScdConfig(**describe_encoder(module), **config), module)
        model.piece_kinds.copy_(piece_kinds(tokenizer, model.config.vocab_size))
        if model.config.tidy_spans:
            tokenizer = with_dashes_apart(tokenizer)
            model.piece_classes.copy_(piece_classes(tokenizer, model.config.vocab_size))
        model.tokenizer = tokenizer
        for name in ("pad_token_id", "bos_token_id", "eos_token_id"):  # Or `Trainer` would, with a warning.
            setattr(model.config, name, getattr(tokenizer, name))
        return model.eval()

    def train(self, mode: bool = True) -> Self:
        """A frozen encoder gives the same features in training as later, so its dropout stays off."""
        self.training = mode
        for child in self.children():
            if self.config.fine_tune or child is not self.encoder:
                child.train(mode)
            elif child.training:  # Walking its layers in each step would take as long as the tagger's forward pass.
                child.eval()
        return self

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        word_features: torch.Tensor | None = None,
        lengths: torch.Tensor | None = None,
        domain_ids: torch.Tensor | None = None,
        pos_ids: torch.Tensor | None = None,
        reversal: float | None = None,
        role: Role = "student",
        output_hidden_states: bool | None = None,
        head: str | None = None,
        **kwargs: Any,
    ) -> ScdOutput:
        """Tag `input_ids`, or the packed `word_features` that a frozen encoder gave for sentences of these `lengths`.

        Args:
            labels: Tags of the pieces, for `loss`. Each word's first piece counts, unless it is -100.
            domain_ids: Each sentence's domain, by default the target.
            pos_ids: Each word's part of speech, for `syntax_loss`.
            reversal: The paper's λ. With it, the output has `domain_loss`.
            head: `polarity` or `opinions`, for only that head's `word_logits`.
        """
        if input_ids is not None:
            attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
            layout = self.word_layout(input_ids, attention_mask)
            word_features, lengths = layout.pool(self.encoder_of(role)(input_ids, attention_mask)), layout.lengths
        if word_features is None or lengths is None:
            raise ValueError("pass input_ids, or word_features with lengths")
        if head:
            return ScdOutput(word_logits=self.heads[head](word_features, lengths))
        if domain_ids is None:
            domain_ids = torch.full_like(lengths, POOL_DOMAIN)

        tagger = self.tagger_of(role)
        tagged = tagger(self.standardise(word_features, lengths, domain_ids), lengths, pos_ids)
        output = {"word_logits": tagged.logits, "word_states": tagged.states, "syntax_loss": tagged.syntax_loss}
        if reversal is not None:
            output["domain_loss"] = self.domain_head(tagged, lengths, domain_ids, reversal)
        if input_ids is not None:
            heads = {name: other(word_features, lengths) for name, other in self.heads.items()}
            logits = with_types(tagged.logits, heads["polarity"]) if heads else tagged.logits
            if self.training:
                output["logits"] = layout.spread(logits, logits.detach(), logits.new_zeros(logits.shape[1]))
            else:
                classes = self.word_classes(input_ids, attention_mask)
                output["word_decisions"] = decide_all(tagged.logits, heads, lengths, classes, tagger.decision)
                tags = output["word_decisions"][:, : logits.shape[1]]
                outside = tags.new_tensor([0.0] + [NEVER] * (logits.shape[1] - 1))
                output["logits"] = layout.spread(tags, as_continuation(tags), outside)
            if labels is not None:
                output["loss"] = nn.functional.cross_entropy(logits, labels[layout.starts_word])
        if self.config.output_hidden_states if output_hidden_states is None else output_hidden_states:
            output["hidden_states"] = tuple(
                words if input_ids is None else layout.spread(words, words, words.new_zeros(words.shape[1]))
                for words in (word_features, tagged.states)
            )
        return ScdOutput(**output)

    def word_layout(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> WordLayout:
        return WordLayout.of(self.piece_kinds[input_ids], attention_mask)

    def word_classes(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor | None:
        if not self.config.tidy_spans:
            return None
        return self.word_layout(input_ids, attention_mask).alone(self.piece_classes[input_ids], PLAIN)

    def standardise(self, features: torch.Tensor, lengths: torch.Tensor, domain_ids: torch.Tensor) -> torch.Tensor:
        """Each domain by its own mean and deviation, which removes much of the shift between them."""
        domains, sentence_counts = domain_ids.unique_consecutive(return_counts=True)
        runs = features.split([int(run.sum()) for run in lengths.split(sentence_counts.tolist())])
        scaled = [
            (run.to(self.feature_mean.dtype) - self.feature_mean[domain]).div_(self.feature_deviation[domain])
            for run, domain in zip(runs, domains.tolist(), strict=True)
        ]
        return torch.cat(scaled) if len(scaled) > 1 else scaled[0]

    def encoder_of(self, role: Role) -> nn.Module:
        return self.teacher_encoder if role == "teacher" and self.teacher_encoder else self.encoder

    def tagger_of(self, role: Role) -> Tagger:
        return self.teacher if role == "teacher" else self.student

    def network_of(self, role: Role) -> nn.ModuleDict:
        """The parts that a role has to itself, under the same names for both roles."""
        own_encoder = {"encoder": self.encoder_of(role)} if self.config.fine_tune else {}
        return nn.ModuleDict({"tagger": self.tagger_of(role), **own_encoder})

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerFast:
        """The model's words are its tokenizer's, so the two are saved and uploaded together."""
        if self._tokenizer_place is None:
            raise ValueError("a model made from a configuration alone has no tokenizer; use from_encoder")
        tokenizer = PreTrainedTokenizerFast.from_pretrained(self.name_or_path, **self._tokenizer_place)
        if tokenizer.pad_token is None:
            raise ValueError("its tokenizer_config.json is missing or names no padding; copy the folder again")
        return tokenizer

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        for path in Path(name, kwargs.get("subfolder") or "").glob(_WEIGHTS):
            if is_damaged(path):
                raise ValueError(f"its {path.name} is damaged; train or copy it again")
        loaded = super().from_pretrained(
            name, *args, **{**kwargs, "use_safetensors": True, "output_loading_info": True}
        )
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"it lacks weights such as {min(report['missing_keys'])}; train or copy it again")
        place: Iterable[str] = ("subfolder", "revision", "token", "cache_dir", "local_files_only")
        model._tokenizer_place = {key: kwargs[key] for key in place if key in kwargs}
        model.encoder.requires_grad_(model.config.fine_tune)
        return loaded if kwargs.get("output_loading_info") else model

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        *,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> None:
        super().save_pretrained(save_directory, is_main_process=is_main_process, **kwargs)
        if not is_main_process:
            return
        for path in list(Path(save_directory).glob(_WEIGHTS)):
            add_checksum(path)
        if "tokenizer" in vars(self) or self._tokenizer_place is not None:
            self.tokenizer.save_pretrained(save_directory)
        model_card(self.config).save(Path(save_directory, "README.md"))
        if push_to_hub:
            options = {name: kwargs[name] for name in _PUSH_OPTIONS if name in kwargs}
            self.push_to_hub(kwargs.get("repo_id") or Path(save_directory).name, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload weights, tokenizer, code and card. A card that the repository's owner wrote is kept.

        `options` are those of any model's `push_to_hub`, `license`, and `blocking=False`, which returns a `Future`.
        """
        return upload(self, repo_id, **options)

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own scales: a transformer's 0.02 would leave these small layers slow to start.
        if isinstance(module, nn.Linear | nn.LSTM | nn.Embedding):
            module.reset_parameters()
