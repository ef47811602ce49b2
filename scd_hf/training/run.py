"""One training run's state, and what a method does with it: fit a phase, tag a text, log the metrics."""

import logging
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from accelerate.utils import gather_object, send_to_device

from scd_hf.inference.batching import map_words
from scd_hf.inference.decoding import annotated
from scd_hf.inference.metrics import score_records
from scd_hf.modeling import TARGET_DOMAIN, Role, ScdForTokenClassification
from scd_hf.modeling.polarity_head import with_types
from scd_hf.modeling.words import Words
from scd_hf.records import DEFAULT_LABEL, POLARITIES, Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.domains import FIRST_SOURCE, Domains
from scd_hf.training.encoded_text import EncodedText, words_of
from scd_hf.training.length import Length
from scd_hf.training.loop import Loop
from scd_hf.training.phase_store import PhaseStore, phase_key
from scd_hf.training.phases import EarlyStopping, Phase
from scd_hf.training.pseudo_labels import changed_fraction, pseudo_labels, type_logits, word_prior
from scd_hf.training.selection import why_unfit
from scd_hf.training.target_rate import counted_rate, estimate_rate

logger = logging.getLogger(__name__)


@dataclass
class Run:
    model: ScdForTokenClassification
    args: ScdTrainingArguments
    domains: Domains
    eval_text: EncodedText  # labelled text of the target domain, which is only ever reported on; it may be empty
    source_dev: EncodedText  # held-out text of the first source; it may be empty
    loop: Loop
    store: PhaseStore
    caches: Caches
    length: Length = field(default_factory=Length)
    latest: Role = "student"  # the tagger that was trained last, and so the one to score and to save
    # For each finished phase: its metrics, its seconds and whether it was found stored, and its tagger's weights.
    history: list[dict[str, Any]] = field(default_factory=list)
    costs: list[dict[str, Any]] = field(default_factory=list)
    snapshots: dict[str, dict[str, torch.Tensor]] = field(default_factory=dict)

    @property
    def strength(self) -> float:
        """How strongly to adapt. Several sources leave less that is new to the teacher, and more that it can lose."""
        return 1 / max(len(self.domains.sources), 1) if self.args.scale_by_sources else 1

    def fit(self, phase: Phase, compare_with: torch.Tensor | None = None, **metrics: float) -> dict[str, Any]:
        """Train the phase's tagger and fit its threshold. `metrics` are logged with the phase's own, and returned.

        With earlier pseudo-labels to `compare_with`, the metric `changed` says how many are now different.
        """
        self.latest = phase.role or self.latest
        phase = replace(phase, steps=self.length.next_phase(phase.steps))
        with self.loop.epoch():
            outcome = self._load_or_train(phase)
            if phase.role:
                (self.count_targets if phase.keeps_threshold else self.fit_threshold)(phase.role)
            if compare_with is not None:
                metrics["changed"] = changed_fraction(compare_with, self.pseudo_labels(self.latest))
            self.log(phase.name, phase.role, **metrics, **outcome)
        return self.history[-1]

    def fit_threshold(self, role: Role) -> None:
        """Set the threshold at which the tagger marks the target rate."""
        if self.domains.unlabelled and self.args.threshold:
            self.model.tagger_of(role).decision.fit(*self._logits_and_rate(role))

    def count_targets(self, role: Role) -> None:
        """The reverse: keep the threshold, and take what it marks as the target rate."""
        if self.domains.unlabelled and self.args.threshold:
            rule = self.model.tagger_of(role).decision
            rule.share.fill_(counted_rate(self.logits(self.domains.unlabelled, role), float(rule.threshold)))
            rule.is_fitted.fill_(True)

    def copy(self, origin: Role, destination: Role) -> None:
        self.model.network_of(destination).load_state_dict(self.model.network_of(origin).state_dict())
        self.latest = "student"

    def log(self, phase_name: str, role: Role | None, **metrics: float) -> None:
        """End a phase: measure its tagger, and keep its weights for `after`."""
        if role:
            weights = self.model.network_of(role).state_dict()
            self.snapshots[phase_name] = {name: tensor.cpu().clone() for name, tensor in weights.items()}
            if self.domains.unlabelled:
                metrics["target_rate"] = float((self.pseudo_labels(role) > 0).float().mean())
            if self.eval_text:
                metrics["eval_f1"] = self.score(self.eval_text, role)["f1"]
        self.history.append({"stage": phase_name, **metrics})
        self.loop.trainer.log(dict(metrics))
        self.loop.trainer.state.log_history[-1]["stage"] = phase_name  # Trackers take only numbers.
        logger.info("%s: %s", phase_name.capitalize(), ", ".join(f"{k} {round(v, 4)}" for k, v in metrics.items()))

    def has_trained(self, role: str) -> bool:
        """A student may be a mere copy of the teacher, without a phase of its own."""
        return role in self.snapshots or (bool(self.snapshots) and self.latest == role)

    def why_unfit(self) -> str | None:
        encoder = getattr(self.model.config.encoder_config, "name_or_path", "")
        return why_unfit([record["text"] for record in self.domains.unlabelled.records], encoder)

    def pseudo_labels(self, role: Role, abstain: float = 0.0) -> torch.Tensor:
        """A tag for each word of the unlabelled text."""
        text = self.domains.unlabelled
        if not self.args.threshold:
            return self.logits(text, role).argmax(1)
        logits, rate = self._logits_and_rate(role)
        # The user's own labels say better than any prior which words count.
        prior = 0.0 if self.domains.target_labelled else word_prior(logits, text, self.args)
        return pseudo_labels(logits, torch.from_numpy(text.lengths), prior, rate, abstain, text.word_classes)

    def score(self, text: EncodedText, role: Role = "student", domain: int = TARGET_DOMAIN) -> dict[str, Any]:
        return score_records(self.annotate(text, role, domain), text.records, self.model.config.span_types)

    def targets(self, text: EncodedText, role: Role = "student") -> list[list[Any]]:
        return [record["targets"] for record in self.annotate(text, role)]

    def annotate(self, text: EncodedText, role: Role = "student", domain: int = TARGET_DOMAIN) -> list[Record]:
        return annotated(text.records, text.windows, self.decisions(text, role, domain), self.model.config)

    def decisions(self, text: EncodedText, role: Role, domain: int = TARGET_DOMAIN) -> torch.Tensor:
        if not text:
            return torch.zeros(0, self.model.config.num_labels)
        return self.map(text, lambda words: self.model.decide(words, role, domain), role)

    def logits(self, text: EncodedText, role: Role) -> torch.Tensor:
        """The tagger's, on text of the target domain. The same weights tag a text only once."""
        model = self.model
        weights = {name: value for name, value in model.network_of(role).state_dict().items() if "decision" not in name}
        statistics = model.feature_mean[TARGET_DOMAIN], model.feature_deviation[TARGET_DOMAIN]
        key = fingerprint(text.fingerprint, weights, statistics, model.config.prompts)
        if key not in self.caches.logits:
            self.caches.logits[key] = self.map(text, lambda words: model.tag(words, role).logits, role)
        return self.caches.logits[key]

    def head_logits(self, text: EncodedText, head: str) -> torch.Tensor:
        return self.map(text, lambda words: self.model.heads[head](words.features, words.lengths))

    def map(self, text: EncodedText, function: Callable[[Words], torch.Tensor], role: Role = "student") -> torch.Tensor:
        """A row for each word. Each process reads a part of the text, and all get the whole."""

        def read(sentences: np.ndarray) -> torch.Tensor:
            return function(words_of(self.model.eval(), send_to_device(text.inputs(sentences), self.args.device), role))

        return map_words(read, text.batches, text.lengths, self.args.distributed_state)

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

    def _load_or_train(self, phase: Phase) -> dict[str, float]:
        dev = self.source_dev if phase.stops_early else None
        parts = phase.loss.stored_parts(self.model, phase.role)
        key = phase_key(phase, parts, self.model, self.args, dev.fingerprint if dev else "")
        stored = self.store.load(key)
        # Were one process to skip a phase that another runs, they would wait for each other for ever.
        if (is_reused := all(gather_object([stored is not None]))) and stored:
            logger.info("%s: found finished in %s", phase.name.capitalize(), self.store.resumed_from)
            weights, metrics = stored
            parts.load_state_dict(weights)
            self.loop.trainer.state.global_step += int(metrics["steps"])
        else:
            stopping = EarlyStopping(lambda: self.score(dev, self.latest, FIRST_SOURCE)["f1"]) if dev else None
            metrics = self.loop.optimise(phase, stopping)
            if self.args.should_save and "stopped" not in metrics:
                self.store.save(key, parts, metrics)
        self.costs.append({"phase": phase.name, "seconds": metrics.pop("seconds"), "reused": is_reused})
        return {"steps": int(metrics.pop("steps")), **metrics}

    def _logits_and_rate(self, role: Role) -> tuple[torch.Tensor, float]:
        """The teacher estimates the target rate, and later taggers keep to it. Without one, the student does."""
        text, teacher = self.domains.unlabelled, self.model.teacher.decision
        logits = self.logits(text, role)
        if not teacher.is_fitted:
            return logits, self._estimated_rate(logits, role)
        if role == "student" and logits.shape[1] > 3:
            # Domains differ in their mix of types, so hiding the domain blurs them. The teacher's stay.
            logits = with_types(logits, type_logits(self.logits(text, "teacher")))
        return logits, float(teacher.share)

    def _estimated_rate(self, logits: torch.Tensor, role: Role) -> float:
        """A tagger that has learnt from the user's labels can be believed. Their own rate cannot: they were chosen."""
        if self.domains.target_labelled:
            return counted_rate(logits)
        marks_opinion_targets = set(self.model.config.span_types) <= {DEFAULT_LABEL, *POLARITIES}
        rate = estimate_rate(logits, self.args, len(self.domains.sources), marks_opinion_targets)
        if self.args.rate_estimate == "usual" and self.args.standardise and self.domains.sources:
            # Standardising hides that a text is denser in targets than the source, so the count without it is a floor.
            return max(rate, counted_rate(self._logits_as_source(role)))
        return rate

    def _logits_as_source(self, role: Role) -> torch.Tensor:
        """The tagger's on the unlabelled text, if that is standardised as the sources are."""

        def tag(words: Words, domain: int) -> torch.Tensor:
            return self.model.tag(words, role, torch.full_like(words.lengths, domain)).logits

        text, sources = self.domains.unlabelled, self.domains.sources
        return torch.stack([self.map(text, partial(tag, domain=one.domain), role) for one in sources]).mean(0)
