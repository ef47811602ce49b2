"""What a method works with. Only `fit`, `fit_threshold`, `adopt_teacher`, `average` and `copy` change the model."""

import logging
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from accelerate.utils import gather_object, send_to_device

from scd_hf.inference.batching import map_words
from scd_hf.inference.decoding import annotated
from scd_hf.inference.metrics import score_records
from scd_hf.modeling import TARGET_DOMAIN, Role, ScdForTokenClassification, ScdOutput
from scd_hf.modeling.decision import DecisionRule, decide_all
from scd_hf.modeling.polarity_head import with_types
from scd_hf.records import Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.domains import FIRST_SOURCE, Domains
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.loop import Loop
from scd_hf.training.phase_store import PhaseStore, phase_key
from scd_hf.training.phases import LevelCheck, Phase
from scd_hf.training.pseudo_labels import (
    changed_share,
    counted_share,
    estimate_share,
    pseudo_labels,
    type_logits,
    word_prior,
)

logger = logging.getLogger(__name__)


@dataclass
class Run:
    model: ScdForTokenClassification
    args: ScdTrainingArguments
    domains: Domains
    eval_text: EncodedText | None  # labelled text of the pool's domain, which is only ever reported on
    source_dev: EncodedText | None  # held-out text of the first source
    loop: Loop
    store: PhaseStore
    caches: Caches
    latest: Role = "student"  # the tagger that was trained last, and so the one to score and to save
    # For each finished phase: its figures, its seconds and whether it was found stored, and its tagger's weights.
    history: list[dict[str, Any]] = field(default_factory=list)
    costs: list[dict[str, Any]] = field(default_factory=list)
    snapshots: dict[str, dict[str, torch.Tensor]] = field(default_factory=dict)

    def fit(self, phase: Phase, compare_with: torch.Tensor | None = None, **figures: float) -> dict[str, Any]:
        """Train the phase's tagger and fit its threshold. `figures` are logged with the phase's own, and returned.

        With earlier pseudo-labels to `compare_with`, the figure `changed` says how many are now different.
        """
        self.latest = phase.role or self.latest
        with self.loop.epoch():
            outcome = self._optimise(phase)
            if role := phase.role:
                self.fit_threshold(role)
                figures |= self._measure(role, compare_with)
            self._record(phase.name, role, figures | outcome)
        return self.history[-1]

    def adopt_teacher(self) -> None:
        """The model that was given teaches as it is."""
        self.copy("student", "teacher")
        self.fit_threshold("teacher")
        self._record("teacher", "teacher", self._measure("teacher", None) | {"steps": 0, "loss": 0.0})

    def average(self) -> None:
        """The mean of two taggers' weights keeps what the rounds have mended, and undoes much of their drift."""
        if not (self.args.teacher_weight and self.args.rounds):
            return
        with torch.no_grad():
            for own, teachers in zip(
                *(self.model.network_of(role).parameters() for role in ("student", "teacher")), strict=True
            ):
                own.lerp_(teachers, self.args.teacher_weight)
        self.fit_threshold("student")
        self._record(
            "average", "student", self._measure("student", None) | {"steps": 0, "loss": self.history[-1]["loss"]}
        )

    def fit_threshold(self, role: Role) -> None:
        """Without a source, the teacher keeps the threshold that it came with, and what it finds sets the share."""
        if not (self.domains.pool and self.args.threshold):
            return
        rule = self.model.tagger_of(role).decision
        if role == "teacher" and not self.domains.sources:
            rule.share.fill_(counted_share(self.word_logits(self.domains.pool, role), float(rule.threshold)))
            rule.is_fitted.fill_(True)
        else:
            rule.fit(*self._pool_logits_and_share(role))

    def copy(self, origin: Role, destination: Role) -> None:
        self.model.network_of(destination).load_state_dict(self.model.network_of(origin).state_dict())
        self.latest = "student"

    def pseudo_labels(self, role: Role, abstain: float = 0.0) -> torch.Tensor:
        """A tag for each word of the pool."""
        pool = self.domains.require_pool()
        if not self.args.threshold:
            return self.word_logits(pool, role).argmax(1)
        logits, share = self._pool_logits_and_share(role)
        # The user's own labels say better than any prior which words count.
        prior = 0.0 if self.domains.own_labels else word_prior(logits, pool, self.args)
        return pseudo_labels(logits, torch.from_numpy(pool.lengths), prior, share, abstain, pool.word_classes)

    def score(self, text: EncodedText, role: Role = "student", domain: int = TARGET_DOMAIN) -> dict[str, Any]:
        return score_records(self.annotate(text, role, domain), text.records, self.model.config.span_types)

    def targets(self, text: EncodedText, role: Role = "student", domain: int = TARGET_DOMAIN) -> list[list[Any]]:
        return [record["targets"] for record in self.annotate(text, role, domain)]

    def annotate(self, text: EncodedText, role: Role = "student", domain: int = TARGET_DOMAIN) -> list[Record]:
        return annotated(text.records, text.windows, self.decisions(text, role, domain), self.model.config)

    def decisions(self, text: EncodedText, role: Role, domain: int = TARGET_DOMAIN) -> torch.Tensor:
        """As the model's `word_decisions`. The threshold is the pool's, so a source does without it."""
        if not text:
            return torch.zeros(0, self.model.config.num_labels)
        heads = {name: self.head_logits(text, name) for name in self.model.heads}
        inputs = self.word_logits(text, role, domain), heads, torch.from_numpy(text.lengths), text.word_classes
        rule = self.model.tagger_of(role).decision if domain == TARGET_DOMAIN else DecisionRule()
        logits, heads, lengths, classes = send_to_device(inputs, self.args.device)
        return decide_all(logits, heads, lengths, classes, rule, self.model.config.span_reach).cpu()

    def head_logits(self, text: EncodedText, head: str) -> torch.Tensor:
        def read(batch: np.ndarray) -> torch.Tensor:
            return self.model.eval()(**send_to_device(text.inputs(batch), self.args.device), head=head).word_logits

        return self.caches.logits.get(
            fingerprint(text.fingerprint, self.model.heads[head]),
            lambda: map_words(read, text.batches, text.lengths, self.args.distributed_state),
        )

    def word_logits(self, text: EncodedText, role: Role, domain: int = TARGET_DOMAIN) -> torch.Tensor:
        """Each process tags a part of the text, and all get the whole. The same weights tag a text only once."""
        model, processes = self.model, self.args.distributed_state
        weights = {name: value for name, value in model.network_of(role).state_dict().items() if "decision" not in name}
        statistics = model.feature_mean[domain], model.feature_deviation[domain]
        in_mixed_precision = self.loop.phase is not None
        return self.caches.logits.get(
            fingerprint(text.fingerprint, weights, statistics, model.config.prompts, in_mixed_precision),
            lambda: map_words(
                lambda batch: self.output(text, batch, role, domain).word_logits, text.batches, text.lengths, processes
            ),
        )

    @torch.no_grad()
    def output(self, text: EncodedText, sentences: np.ndarray, role: Role, domain: int) -> ScdOutput:
        inputs = text.inputs(sentences) | {"domain_ids": torch.full((len(sentences),), domain)}
        return self.model.eval()(**send_to_device(inputs, self.args.device), role=role)

    def after(self, phase_name: str) -> Self:
        """The run with a copy of the model, whose student is the tagger with which that phase ended."""
        return replace(self, model=self._with_student(self.snapshots[phase_name]))

    def latest_model(self) -> ScdForTokenClassification:
        """Until a student is trained, the teacher stands in for it."""
        is_student = self.latest == "student"
        return self.model if is_student else self._with_student(self.model.network_of("teacher").state_dict())

    def _with_student(self, weights: Mapping[str, torch.Tensor]) -> ScdForTokenClassification:
        shared = (self.model.encoder_of("teacher"), self.model.tokenizer)
        model = deepcopy(self.model, {id(part): part for part in shared})
        model.network_of("student").load_state_dict(weights)
        return model

    def _optimise(self, phase: Phase) -> dict[str, float]:
        """Take the phase's weights from the store, or else train and store them."""
        dev = self.source_dev if phase.stops_when_level else None
        parts = phase.loss.stored_parts(self.model, phase.role)
        key = phase_key(phase, parts, self.model, self.args, dev.fingerprint if dev else "")
        stored = self.store.load(key)
        # Were one process to skip a phase that another runs, they would wait for each other for ever.
        if (is_reused := all(gather_object([stored is not None]))) and stored:
            logger.info("%s: found finished in %s", phase.name.capitalize(), self.store.resumed_from)
            weights, figures = stored
            parts.load_state_dict(weights)
            self.loop.trainer.state.global_step += int(figures["steps"])
        else:
            check = LevelCheck(lambda: self.score(dev, self.latest, FIRST_SOURCE)["f1"]) if dev else None
            figures = self.loop.optimise(phase, check or (lambda step: False))
            if self.args.should_save and "stopped" not in figures:
                self.store.save(key, parts, figures)
        self.costs.append({"phase": phase.name, "seconds": figures.pop("seconds"), "reused": is_reused})
        return {"steps": int(figures.pop("steps")), **figures}

    def _record(self, phase_name: str, role: Role | None, figures: dict[str, float]) -> None:
        if role:
            weights = self.model.network_of(role).state_dict()
            self.snapshots[phase_name] = {name: tensor.cpu().clone() for name, tensor in weights.items()}
        self.history.append({"stage": phase_name, **figures})
        self.loop.trainer.log(dict(figures))
        self.loop.trainer.state.log_history[-1]["stage"] = phase_name  # Trackers take only numbers.
        logger.info("%s: %s", phase_name.capitalize(), ", ".join(f"{k} {round(v, 4)}" for k, v in figures.items()))

    def _measure(self, role: Role, earlier_tags: torch.Tensor | None) -> dict[str, float]:
        figures = {}
        if self.domains.pool:
            tags = self.pseudo_labels(role)
            if earlier_tags is not None:
                figures["changed"] = changed_share(earlier_tags, tags)
            figures["target_share"] = float((tags > 0).float().mean())
        if self.eval_text:
            figures["eval_f1"] = self.score(self.eval_text, role)["f1"]
        return figures

    def _pool_logits_and_share(self, role: Role) -> tuple[torch.Tensor, float]:
        """The teacher estimates the share of targets, and later taggers keep to it."""
        pool, teacher = self.domains.require_pool(), self.model.teacher.decision
        logits = self.word_logits(pool, role)
        if not teacher.is_fitted:
            return logits, estimate_share(logits, self.args, self.domains.own_labels is not None)
        if role == "student" and logits.shape[1] > 3:
            # Domains differ in their mix of types, so hiding the domain blurs them. The teacher's stay.
            logits = with_types(logits, type_logits(self.word_logits(pool, "teacher")))
        return logits, float(teacher.share)
