"""The corpora of a run, and the sets that methods make of them."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from scd_hf.modeling import TARGET_DOMAIN, ScdForTokenClassification
from scd_hf.training.corpus import Corpus
from scd_hf.training.sampler import SentenceSet

# The part of a batch's labelled half that labelled sentences of the target take, and their weight in the loss.
TARGET_LABELLED_SHARE = 0.5


@dataclass
class Domains:
    sources: list[SentenceSet]
    pool: Corpus | None
    target_labelled: SentenceSet | None

    @classmethod
    def of(
        cls, sources: list[Corpus], pool: Corpus | None, target_labelled: Corpus | None, label2id: dict[str, int]
    ) -> "Domains":
        def whole(corpus: Corpus, domain: int) -> SentenceSet:
            tags = torch.tensor([label2id[tag] for tag in corpus.gold_tags()])
            return SentenceSet(corpus, domain, np.arange(len(corpus)), tags)

        source_sets = [whole(corpus, domain) for domain, corpus in enumerate(sources, TARGET_DOMAIN + 1)]
        return cls(source_sets, pool, whole(target_labelled, TARGET_DOMAIN) if target_labelled else None)

    @property
    def target(self) -> Corpus:
        if self.pool is None:
            raise ValueError("this phase needs the target's text, which the chosen method does not read")
        return self.pool

    def source_sets(self, total: float = 1.0) -> list[SentenceSet]:
        """Each source counts the same, whatever its size."""
        part = total / len(self.sources)
        return [replace(source, weight=part, batch_share=part) for source in self.sources]

    def labelled_sets(self) -> list[SentenceSet]:
        """All that has gold tags. Weights and batch shares each add up to 1."""
        if self.target_labelled is None:
            return self.source_sets()
        own = replace(self.target_labelled, weight=TARGET_LABELLED_SHARE, batch_share=TARGET_LABELLED_SHARE)
        return [*self.source_sets(1 - TARGET_LABELLED_SHARE), own]

    def pool_set(self, tags: torch.Tensor | None = None) -> SentenceSet:
        return SentenceSet(self.target, TARGET_DOMAIN, np.arange(len(self.target)), tags)

    def set_statistics(self, model: ScdForTokenClassification) -> None:
        """Without a pool, the target is standardised as the sources are."""
        moments = [source.corpus.moments for source in self.sources]
        for buffer, which in ((model.feature_mean, 0), (model.feature_deviation, 1)):
            of_sources = torch.stack([pair[which] for pair in moments])
            buffer[TARGET_DOMAIN] = self.pool.moments[which] if self.pool else of_sources.mean(0)
            buffer[TARGET_DOMAIN + 1 :] = of_sources
