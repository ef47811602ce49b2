"""What the model computes: an encoder, and the heads that read its features.

This file and the heads' files import no Transformers, so that tagging can start without the seconds that it takes.
"""

from typing import TYPE_CHECKING, Literal

import torch
from torch import nn

from .decision import DecisionRule, decide_all
from .domain_head import DomainHead
from .opinion_head import OpinionHead
from .polarity_head import PolarityHead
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
            with torch.random.fork_rng(devices=[]):  # A seed gives the other heads the same weights as without it.
                self.heads["statements"] = StatementHead(config)
        # By token id: whether it is an article or the like, and whether it starts a word.
        if config.tidy_spans:
            self.register_buffer("piece_classes", torch.zeros(config.vocab_size, dtype=torch.int8))
        self.register_buffer("piece_kinds", torch.zeros(config.vocab_size, dtype=torch.int8))
        self.register_buffer("feature_mean", torch.zeros(config.num_domains, config.feature_size))
        self.register_buffer("feature_deviation", torch.ones(config.num_domains, config.feature_size))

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
