"""What a method works with: the domains, a way to train a phase, and a way to tag the pool."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from scd_hf.inference.batching import map_words
from scd_hf.inference.decoding import find_targets
from scd_hf.inference.metrics import Targets, score_targets
from scd_hf.modeling import TARGET_DOMAIN, Role, ScdOutput
from scd_hf.training.callbacks import StopWhenLevel
from scd_hf.training.corpus import Corpus
from scd_hf.training.domains import Domains
from scd_hf.training.phase_trainer import Phase, PhaseTrainer
from scd_hf.training.pseudo_labels import (
    changed_share,
    expected_share,
    likely_share,
    pseudo_labels,
    shift_to_usual,
    with_types_of,
    word_prior,
)

logger = logging.getLogger(__name__)

FIRST_SOURCE = TARGET_DOMAIN + 1


class Adapter(PhaseTrainer):
    domains: Domains
    # Labelled target text, which is only ever reported on, and held-out text of the first source.
    eval_corpus: Corpus | None = None
    source_dev: Corpus | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # For each finished stage: its figures, its weights, and (for the latest of each role) its tags on the pool.
        self.history: list[dict[str, Any]] = []
        self.snapshots: dict[str, dict[str, torch.Tensor]] = {}
        self._pool_tags: dict[Role, torch.Tensor] = {}

    def run_stage(self, phase: Phase, **figures: float) -> dict[str, Any]:
        """Train, tag the pool anew, and log `figures` with the stage's own, which are returned."""
        before = self._pool_tags.get(phase.role)
        if phase.stops_when_level and (dev := self.source_dev):
            stopper = StopWhenLevel(lambda: self.score(dev, phase.role, FIRST_SOURCE)["f1"])
            self.run_phase(phase, stopper, dev.fingerprint)
        else:
            self.run_phase(phase)
        self.fit_threshold(phase.role)

        if before is not None:
            figures["changed"] = changed_share(before, self.pool_tags(phase.role))
        if self.domains.pool:
            figures["target_share"] = float((self.pool_tags(phase.role) > 0).float().mean())
        if self.eval_corpus:
            figures["eval_f1"] = self.score(self.eval_corpus, phase.role)["f1"]
        figures |= {"steps": int(self.phases_run[-1]["steps"]), "loss": self.phases_run[-1]["loss"]}
        self.log(dict(figures))
        logger.info("%s: %s", phase.name.capitalize(), ", ".join(f"{k} {round(v, 4)}" for k, v in figures.items()))

        weights = self.model.network_of(phase.role).state_dict()
        self.snapshots[phase.name] = {name: tensor.cpu().clone() for name, tensor in weights.items()}
        self.history.append({"stage": phase.name, **figures})
        return self.history[-1]

    def copy_weights(self, origin: Role, destination: Role) -> None:
        self.model.network_of(destination).load_state_dict(self.model.network_of(origin).state_dict())
        self._pool_tags.pop(destination, None)

    def fit_threshold(self, role: Role) -> None:
        """Tag the pool. The first tagger to be trained estimates the share of targets, and later ones keep to it."""
        pool, first = self.domains.pool, self.model.teacher.decision
        if pool is None:
            return
        logits = self.word_logits(pool, role)
        if not self.args.threshold:
            self._pool_tags[role] = logits.argmax(1)
            return
        if role == "student" and first.is_fitted and len(self.model.config.span_types) > 1:
            logits = with_types_of(self.word_logits(pool, "teacher"), logits)
        share = float(first.share) if first.is_fitted else self._estimate_share(logits)
        self.model.tagger_of(role).decision.fit(logits, share)
        # The user's own labels say better than any prior which words count.
        prior = 0.0 if self.domains.target_labelled else word_prior(logits, pool, self.args)
        self._pool_tags[role] = pseudo_labels(logits, torch.from_numpy(pool.lengths), prior, share)

    def _estimate_share(self, logits: torch.Tensor) -> float:
        """A tagger that has learnt from the target's labels can be believed. Their own share cannot: it is chosen."""
        if self.domains.target_labelled:
            return likely_share(logits)
        return expected_share(logits, shift_to_usual(logits, self.args.usual_share))

    def pool_tags(self, role: Role) -> torch.Tensor:
        if role not in self._pool_tags:
            self.fit_threshold(role)
        return self._pool_tags[role]

    def read(self, corpus: Corpus, sentences: np.ndarray, role: Role, domain: int) -> ScdOutput:
        inputs = self._prepare_input(corpus.inputs(sentences) | {"domain_ids": torch.full((len(sentences),), domain)})
        return self.model(**inputs, role=role)

    def word_logits(self, corpus: Corpus, role: Role, domain: int = TARGET_DOMAIN) -> torch.Tensor:
        """Each process tags a share of the corpus, and all get the whole."""
        self.model.eval()
        return map_words(
            lambda batch: self.read(corpus, batch, role, domain).word_logits,
            corpus.batches,
            corpus.lengths,
            self.args.distributed_state,
        )

    def targets(
        self, corpus: Corpus, role: Role = "student", domain: int = TARGET_DOMAIN
    ) -> list[list[dict[str, Any]]]:
        if not corpus:
            return [[] for _ in corpus.records]
        logits = self.word_logits(corpus, role, domain).to(self.args.device)
        if domain == TARGET_DOMAIN:  # The threshold is the target's; a source gets the plain argmax.
            logits = self.model.tagger_of(role).decision(logits, self._prepare_input(torch.from_numpy(corpus.lengths)))
        return find_targets(corpus.records, corpus.windows, logits, self.model.config.id2label)

    def score(self, corpus: Corpus, role: Role = "student", domain: int = TARGET_DOMAIN) -> dict[str, Any]:
        gold: list[Targets] = [record["targets"] for record in corpus.records]
        return score_targets(self.targets(corpus, role, domain), gold, self.model.config.span_types)

    @contextmanager
    def at_stage(self, name: str) -> Iterator[None]:
        """Within the block, the student has the weights with which that stage ended."""
        student = self.model.network_of("student")
        current = {key: tensor.clone() for key, tensor in student.state_dict().items()}
        student.load_state_dict(self.snapshots[name])
        try:
            yield
        finally:
            student.load_state_dict(current)
