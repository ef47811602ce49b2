"""A trainer that computes nothing twice within a process, and finds the phases that other runs have finished."""

import copy
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import torch

from scd_hf.modeling import TARGET_DOMAIN, Role
from scd_hf.records import Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.trainer import ScdTrainer
from scd_hf.training.assembly import LoadedEncoder
from scd_hf.training.corpus import Corpus
from scd_hf.training.feature_cache import FeatureCache
from scd_hf.training.phase_store import PhaseStore
from scd_hf.training.settings import TRAINED_VECTORS


class Memo:
    """Keeps the `size` values that were used last."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        self.values[key] = self.values.pop(key) if key in self.values else compute()
        if len(self.values) > self.size:
            del self.values[next(iter(self.values))]
        return self.values[key]


_encoders, _caches, _corpora, _logits = Memo(3), Memo(3), Memo(60), Memo(200)


class SharingTrainer(ScdTrainer):
    def __init__(self, phases: Path, **kwargs: Any) -> None:
        args = kwargs["args"]
        # An encoder that learns, or that is made from the run's own text, belongs to that run alone.
        is_shared = not args.fine_tune and args.encoder != TRAINED_VECTORS
        self.encoder_key = (args.encoder, tuple(args.encoder_layers or ())) if is_shared else object()
        super().__init__(**kwargs)
        self.store = PhaseStore(phases, resumed_from=phases)

    def load_encoder(self, texts: Sequence[str]) -> LoadedEncoder:
        load = super().load_encoder
        return _encoders.get(self.encoder_key, lambda: load(texts))

    def open_cache(self) -> FeatureCache:
        return _caches.get(self.encoder_key, super().open_cache)

    def encode(self, name: str, records: Sequence[Record]) -> Corpus:
        encode = super().encode
        texts = tuple((record["text"], record.get("is_sentence")) for record in records)
        shared = _corpora.get((self.encoder_key, texts), lambda: encode(name, records))
        if name == "target":
            return shared  # It has no labels, and what it works out on demand serves the next run too.
        own = copy.copy(shared)
        own.records = records
        return own

    def _optimise(self, *args: Any) -> dict[str, float]:
        """`Trainer` walks all modules in each step, so the idle encoder is set aside."""
        encoder = self.model.encoder
        self.model.encoder = encoder if self.model.config.fine_tune else torch.nn.Identity()
        try:
            return super()._optimise(*args)
        finally:
            self.model.encoder = encoder

    def word_logits(self, corpus: Corpus, role: Role, domain: int = TARGET_DOMAIN) -> torch.Tensor:
        compute, model = super().word_logits, self.model
        weights = {name: value for name, value in model.network_of(role).state_dict().items() if "decision" not in name}
        statistics = model.feature_mean[domain], model.feature_deviation[domain]
        key = fingerprint(corpus.fingerprint, weights, statistics, model.config.prompts)
        return _logits.get(key, lambda: compute(corpus, role, domain))
