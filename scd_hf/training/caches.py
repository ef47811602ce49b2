"""What need not be computed twice. A run has its own, and the benchmark passes one to all its runs."""

import copy
from collections.abc import Hashable, Sequence
from pathlib import Path

import torch
from cachetools import LRUCache

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.records import Record
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.assembly import LoadedEncoder, load_encoder
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.feature_cache import FeatureCache
from scd_hf.training.settings import TRAINED_VECTORS


class Caches:
    """Loaded encoders and models, and what was computed with them. Each cache drops its least recently used entry.

    Args:
        phases: A folder in which several runs save their finished training phases and reuse each other's. Without it,
            a run saves them in the progress folder of its own `output_dir`.
        texts: How many encoded datasets to keep.
        logits: How many results of `Run.logits` to keep. Each is for one dataset and one set of weights.
    """

    def __init__(self, phases: Path | None = None, texts: int = 2, logits: int = 6) -> None:
        self.phases = phases
        self.encoders = LRUCache[Hashable, LoadedEncoder](3)
        self.features = LRUCache[Hashable, FeatureCache](3)
        self.texts = LRUCache[Hashable, EncodedText](texts)
        self.logits = LRUCache[str, torch.Tensor](logits)
        self.models = LRUCache[Path, ScdForTokenClassification](2)  # The benchmark keeps the models it loads here.

    def encoder(self, args: ScdTrainingArguments, texts: Sequence[str]) -> LoadedEncoder:
        # An encoder that is fine-tuned, or word vectors that are trained on `texts`, cannot be shared between runs.
        if args.fine_tune or args.encoder == TRAINED_VECTORS:
            return load_encoder(args, texts)
        key = (args.encoder, *(args.encoder_layers or ()))
        if key not in self.encoders:
            self.encoders[key] = load_encoder(args, texts)
        return self.encoders[key]

    def encode(
        self, name: str, records: Sequence[Record], model: ScdForTokenClassification, args: ScdTrainingArguments
    ) -> EncodedText:
        """Encode a dataset, or reuse one with the same texts. `name` only labels the progress that is shown."""
        if model.config.fine_tune or not records:
            return EncodedText(name, records, model, None)
        features = self._features(model, args)
        tokenizer_settings = model.config.tidy_spans, model.config.statement_head
        key = (features.key, tokenizer_settings, *((record["text"], record.get("is_sentence")) for record in records))
        if key not in self.texts:
            self.texts[key] = EncodedText(name, records, model, features)
        text = self.texts[key]
        if text.records != records:  # The same text with other labels.
            text = copy.copy(text)
            text.records = records
        return text

    def _features(self, model: ScdForTokenClassification, args: ScdTrainingArguments) -> FeatureCache:
        key = (model.encoder, args.encoder_backend)
        if key not in self.features:
            self.features[key] = FeatureCache(model, args.distributed_state, args.shows_progress, args.encoder_backend)
        return self.features[key]
