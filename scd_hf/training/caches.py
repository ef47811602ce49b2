"""What need not be computed twice. A run has its own, and the benchmark passes one to all its runs."""

import copy
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.records import Record
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.assembly import LoadedEncoder, load_encoder
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.feature_cache import FeatureCache
from scd_hf.training.settings import TRAINED_VECTORS


class LruCache:
    """Keeps the `size` values that were used last."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        self.values[key] = self.values.pop(key) if key in self.values else compute()
        if len(self.values) > self.size:
            del self.values[next(iter(self.values))]
        return self.values[key]


class Caches:
    """`phases` is a folder in which runs find each other's finished phases, in place of their own progress."""

    def __init__(self, phases: Path | None = None, texts: int = 2, logits: int = 6) -> None:
        self.phases = phases
        self.encoders, self.features, self.texts, self.logits = (
            LruCache(3),
            LruCache(3),
            LruCache(texts),
            LruCache(logits),
        )
        self.models = LruCache(2)

    def encoder(self, args: ScdTrainingArguments, texts: Sequence[str]) -> LoadedEncoder:
        if args.fine_tune or args.encoder == TRAINED_VECTORS:  # Such an encoder belongs to one run alone.
            return load_encoder(args, texts)
        return self.encoders.get((args.encoder, *(args.encoder_layers or ())), lambda: load_encoder(args, texts))

    def encode(
        self, name: str, records: Sequence[Record], model: ScdForTokenClassification, args: ScdTrainingArguments
    ) -> EncodedText:
        if model.config.fine_tune or not records:
            return EncodedText(name, records, model, None)
        cache = self.features.get(
            (model.encoder, args.encoder_backend),
            lambda: FeatureCache(model, args.distributed_state, args.shows_progress, args.encoder_backend),
        )
        tokenizer = model.config.tidy_spans, model.config.statement_head
        key = (cache.key, tokenizer, *((record["text"], record.get("is_sentence")) for record in records))
        text = self.texts.get(key, lambda: EncodedText(name, records, model, cache))
        if text.records != records:  # The same text with other labels.
            text = copy.copy(text)
            text.records = records
        return text
