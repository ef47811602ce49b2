"""What the model computes: an encoder, and the heads that read its features.

This file and the heads' files import no Transformers, so that tagging can start without the seconds that it takes.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import torch
from torch import nn

from .decision import NEVER, DecisionRule, as_continuation, decide_all
from .domain_head import DomainHead
from .opinion_head import OpinionHead
from .polarity_head import PolarityHead, with_types
from .statement_head import StatementHead
from .tagger import Tagger, TaggerOutput
from .tidy import PLAIN
from .words import WordLayout, Words

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig

Role = Literal["student", "teacher"]
TARGET_DOMAIN = 0


class Network(nn.Module):
    """A subclass gives it a `config`, an `encoder`, a `teacher_encoder` or `None`, and a `tokenizer`."""

    output_class: Callable[..., Any]

    def add_heads(self, config: "ScdConfig") -> None:
        self.teacher = Tagger(config)
        self.student = Tagger(config)
        self.domain_head = DomainHead(config, self.student.state_size)
        self.heads = nn.ModuleDict()
        if config.polarity_head:
            self.heads["polarity"] = PolarityHead(config)
        if config.opinion_head:
            self.heads["opinions"] = OpinionHead(config)
        if config.statement_head:
            self.heads["statements"] = StatementHead(config)
        if config.tidy_spans:
            self.register_buffer("piece_classes", torch.zeros(config.vocab_size, dtype=torch.int8))
        self.register_buffer("piece_kinds", torch.zeros(config.vocab_size, dtype=torch.int8))
        self.register_buffer("feature_mean", torch.zeros(config.num_domains, config.feature_size))
        self.register_buffer("feature_deviation", torch.ones(config.num_domains, config.feature_size))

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
    ) -> Any:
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
            return self.output_class(word_logits=self.heads[head](word_features, lengths))
        if domain_ids is None:
            domain_ids = torch.full_like(lengths, TARGET_DOMAIN)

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
                rule, reach = tagger.decision, self.config.span_reach
                output["word_decisions"] = decide_all(tagged.logits, heads, lengths, classes, rule, reach)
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
        return self.output_class(**output)

    def encode(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, role: Role = "student") -> Words:
        """Each row is one sentence that fits the encoder."""
        layout = self.word_layout(input_ids, attention_mask)
        features = layout.pool(self.encoder_of(role)(input_ids, attention_mask))
        return Words(features, layout.lengths, self.word_classes(input_ids, attention_mask))

    def tag(
        self,
        words: Words,
        role: Role = "student",
        domain_ids: torch.Tensor | None = None,
        pos_ids: torch.Tensor | None = None,
    ) -> TaggerOutput:
        """The tagger's logits, before any decision.

        Args:
            domain_ids: Each sentence's domain, by default the target domain.
            pos_ids: Each word's part of speech, for the `syntax_loss`.
        """
        if domain_ids is None:
            domain_ids = torch.full_like(words.lengths, TARGET_DOMAIN)
        return self.tagger_of(role)(self.standardise(words.features, words.lengths, domain_ids), words.lengths, pos_ids)

    def decide(self, words: Words, role: Role = "student", domain: int = TARGET_DOMAIN) -> torch.Tensor:
        """A row for each word, as `decide_all` lays it out. The threshold is the target domain's alone."""
        logits = self.tag(words, role, torch.full_like(words.lengths, domain)).logits
        heads = {name: head(words.features, words.lengths) for name, head in self.heads.items()}
        rule = self.tagger_of(role).decision if domain == TARGET_DOMAIN else DecisionRule().to(logits.device)
        return decide_all(logits, heads, words.lengths, words.classes, rule, self.config.span_reach)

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
