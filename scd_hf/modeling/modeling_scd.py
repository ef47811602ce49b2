"""The model as Transformers knows it: how it is made, loaded, saved and uploaded. network.py has what it computes."""

import copy
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_outputs import TokenClassifierOutput
from transformers.utils import can_return_tuple

from .checksums import add_checksum, is_damaged
from .configuration_scd import FORMAT_VERSION, ScdConfig, not_a_checkpoint
from .decision import NEVER, as_continuation
from .encoders import Encoder, describe_encoder, empty_encoder, load_transformer
from .hub import upload
from .model_card import CARD_NAME, model_card
from .network import Network
from .polarity_head import with_types
from .tidy import piece_classes
from .tokenization import piece_kinds, sentence_end_ids, with_dashes_apart, with_emoji_as_words, with_tokens_as_words
from .whole_texts import encode_texts

_ANY_LENGTH = 2**31 - 1
_WEIGHTS = "model*.safetensors"
_PUSH_OPTIONS = ("private", "token", "commit_message", "create_pr", "max_shard_size")


class ScdForTokenClassification(Network, PreTrainedModel):
    """Tags opinion targets. `from_pretrained` loads a trained model, and `from_encoder` starts a new one.

    Args:
        config: The network. A model made from it alone has random weights and no tokenizer.
        encoder: A loaded encoder, in place of an empty one.

    Raises:
        ValueError: `config` is that of another kind of model.
    """

    config: ScdConfig
    config_class = ScdConfig
    base_model_prefix = "scd"
    accepts_loss_kwargs = False
    _supports_sdpa = True
    _tokenizer_place: dict[str, Any] | None = None

    def __init__(self, config: ScdConfig, encoder: Encoder | None = None) -> None:
        if config.model_type != self.config_class.model_type:
            raise not_a_checkpoint(config.model_type)
        super().__init__(config)
        self.encoder = encoder or empty_encoder(config)
        self.teacher_encoder = None
        if config.fine_tune:
            self.teacher_encoder = copy.deepcopy(encoder) if encoder else empty_encoder(config)
        self.add_heads(config)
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
        """Start a new model: untrained taggers on a pretrained encoder.

        Args:
            encoder: A transformer's name or folder, or a loaded encoder and its tokenizer.
            encoder_layers: The layers whose mean the taggers read; by default two in the middle.
            **config: Fields of `ScdConfig`, such as `id2label`.

        Returns:
            The model, in evaluation mode.

        Raises:
            TypeError: A keyword is no field of `ScdConfig`.
            OSError: The encoder cannot be found.
        """
        if unknown := [name for name in config if not hasattr(ScdConfig(), name)]:
            raise TypeError(f"from_encoder got an unexpected keyword argument {unknown[0]!r}")
        module, tokenizer = encoder if isinstance(encoder, tuple) else load_transformer(encoder, encoder_layers)
        model = cls(ScdConfig(**describe_encoder(module), **config), module)
        model.piece_kinds.copy_(piece_kinds(tokenizer, model.config.vocab_size, model.config.tokens_as_words))
        if model.config.tokens_as_words:
            tokenizer = with_tokens_as_words(tokenizer)
        if model.config.statement_head:
            tokenizer = with_emoji_as_words(tokenizer)
        if model.config.tidy_spans:
            tokenizer = with_dashes_apart(tokenizer)
            model.piece_classes.copy_(piece_classes(tokenizer, model.config.vocab_size))
        model._adopt(tokenizer)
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
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> TokenClassifierOutput:
        """Tag texts of any length, a sentence at a time. The argmax of `logits` is the decision.

        Args:
            input_ids, attention_mask: As the model's own `tokenizer` gives them.
            labels: A tag for each token. Each word's first token counts, unless it is -100.
            output_hidden_states: Also return the encoder's features and the tagger's states. Each token has its word's.
            **kwargs: Other inputs of a tokenizer or a trainer, which are not used.

        Returns:
            `logits` for each token, and with `labels` the `loss`. In training mode no decision is made: `logits` are
            then the tagger's own, so that any loss can be taken of them.

        Raises:
            ValueError: `id2label` does not list `O`, and then `B-` and `I-` of each type in turn.
        """
        self.config.check_tags()
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        layout = self.word_layout(input_ids, attention_mask)
        words, is_owned = encode_texts(self, input_ids, attention_mask)
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        loss = hidden_states = None
        if self.training or labels is not None or output_hidden_states:
            logits, states, _ = self.tag(words)
            if self.config.polarity_head:
                logits = with_types(logits, self.heads["polarity"](words.features, words.lengths))
            logits = logits[is_owned]
            if labels is not None:
                loss = nn.functional.cross_entropy(logits, labels[layout.starts_word])
            if output_hidden_states:
                hidden_states = tuple(
                    layout.spread(rows[is_owned], rows[is_owned]) for rows in (words.features, states)
                )
        if self.training:
            logits = layout.spread(logits, logits.detach())
        else:
            tags = self.decide(words)[is_owned, : self.config.num_labels]
            outside = tags.new_tensor([0.0] + [NEVER] * (self.config.num_labels - 1))
            logits = layout.spread(tags, as_continuation(tags), outside)
        return TokenClassifierOutput(loss=loss, logits=logits, hidden_states=hidden_states)

    def _adopt(self, tokenizer: PreTrainedTokenizerFast) -> None:
        """The model takes over the encoder's limit from the tokenizer, at which the pipeline would cut a text off."""
        self.config.max_tokens = min(self.config.max_tokens, tokenizer.model_max_length)
        self.config.sentence_end_ids = sentence_end_ids(tokenizer)
        self.config.format_version = FORMAT_VERSION
        self.tokenizer = copy.copy(tokenizer)
        self.tokenizer.model_max_length = _ANY_LENGTH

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
        """Load a trained model. Its `tokenizer` comes from the same place.

        Args:
            name: A checkpoint's folder, or its repository on the Hub.
            *args, **kwargs: As for any model's `from_pretrained`.

        Returns:
            The model, in evaluation mode. With `output_loading_info`, also the report on its weights.

        Raises:
            ValueError: It is not an SCD checkpoint, it is of a later release, or its weights are damaged or missing.
            OSError: It cannot be found.
        """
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
        if model.config.format_version < 3:
            with suppress(OSError, ValueError):  # A model made from a configuration alone has no tokenizer.
                model._adopt(model.tokenizer)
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
        """Write weights, tokenizer, code and card, so that the stock pipeline can load the folder.

        Args:
            save_directory: The folder, which is made if it does not exist.
            is_main_process: Of several processes, only this one writes.
            push_to_hub: Also upload the model, to `repo_id` or else under the folder's name.
            **kwargs: As for any model's `save_pretrained`.

        Raises:
            OSError: The folder cannot be written.
        """
        super().save_pretrained(save_directory, is_main_process=is_main_process, **kwargs)
        if not is_main_process:
            return
        for path in list(Path(save_directory).glob(_WEIGHTS)):
            add_checksum(path)
        if "tokenizer" in vars(self) or self._tokenizer_place is not None:
            self.tokenizer.save_pretrained(save_directory)
        model_card(self.config).save(Path(save_directory, CARD_NAME))
        if push_to_hub:
            options = {name: kwargs[name] for name in _PUSH_OPTIONS if name in kwargs}
            self.push_to_hub(kwargs.get("repo_id") or Path(save_directory).name, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload weights, tokenizer, code and card. What the repository's owner wrote in its card is kept.

        Args:
            repo_id: The repository, which is made if it does not exist.
            **options: Those of any model's `push_to_hub`, `blocking`, and the details that
                `Trainer.create_model_card` takes, such as `license` and `language`.

        Returns:
            The commit, or without `blocking` its `Future`.

        Raises:
            ValueError: The model's vocabulary was made from the user's text.
            TypeError: An option has another name.
        """
        return upload(self, repo_id, **options)

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own scales: a transformer's 0.02 would leave these small layers slow to start.
        if isinstance(module, nn.Linear | nn.LSTM | nn.Embedding):
            module.reset_parameters()
