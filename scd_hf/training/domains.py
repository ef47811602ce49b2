"""The text that a run learns from, and the sets that methods make of it."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from scd_hf.modeling import TARGET_DOMAIN, ScdForTokenClassification
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.sampler import SentenceSet

FIRST_SOURCE = TARGET_DOMAIN + 1
# The part of a batch's labelled half that the user's own labelled sentences take, and their weight in the loss.
OWN_LABELS_PART = 0.5


@dataclass
class Domains:
    sources: list[SentenceSet]
    pool: EncodedText | None
    own_labels: SentenceSet | None  # labelled sentences of the pool's domain

    @classmethod
    def of(
        cls, sources: list[EncodedText], pool: EncodedText | None, own: EncodedText | None, label2id: dict[str, int]
    ) -> "Domains":
        def whole(text: EncodedText, domain: int) -> SentenceSet:
            return SentenceSet(text, domain, np.arange(len(text)), text.gold_tag_ids(label2id))

        source_sets = [whole(text, domain) for domain, text in enumerate(sources, FIRST_SOURCE)]
        return cls(source_sets, pool, whole(own, TARGET_DOMAIN) if own else None)

    def require_pool(self) -> EncodedText:
        if self.pool is None:
            raise ValueError("this phase needs the pool, which the chosen method does not read")
        return self.pool

    def source_sets(self, total: float = 1.0) -> list[SentenceSet]:
        """Each source counts the same, whatever its size."""
        part = total / max(len(self.sources), 1)
        return [replace(source, weight=part, batch_share=part) for source in self.sources]

    def labelled_sets(self) -> list[SentenceSet]:
        """All that has gold tags. Weights and batch shares each add up to 1."""
        if self.own_labels is None:
            return self.source_sets()
        part = OWN_LABELS_PART if self.sources else 1.0
        return [*self.source_sets(1 - part), replace(self.own_labels, weight=part, batch_share=part)]

    def pool_set(self, tags: torch.Tensor | None = None) -> SentenceSet:
        pool = self.require_pool()
        return SentenceSet(pool, TARGET_DOMAIN, np.arange(len(pool)), tags)

    def set_statistics(self, model: ScdForTokenClassification) -> None:
        """Without a pool, its domain is standardised as the sources are."""
        for which, buffer in enumerate((model.feature_mean, model.feature_deviation)):
            for source in self.sources:
                buffer[source.domain] = source.text.moments[which]
            if self.pool:
                buffer[TARGET_DOMAIN] = self.pool.moments[which]
            elif self.sources:
                buffer[TARGET_DOMAIN] = buffer[FIRST_SOURCE:].mean(0)
