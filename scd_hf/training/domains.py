"""The text that a run learns from, and the sets that methods make of it."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from scd_hf.modeling import TARGET_DOMAIN, ScdForTokenClassification
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.sampler import SentenceSet

FIRST_SOURCE = TARGET_DOMAIN + 1
# Beside sources, the target domain's labelled sentences have this weight, and this part of a batch's labelled half.
TARGET_LABELS_WEIGHT = 0.5


@dataclass
class Domains:
    sources: list[SentenceSet]
    unlabelled: EncodedText  # of the target domain; empty if the method does not read it
    target_labelled: SentenceSet | None
    statements: EncodedText  # the sources' records that label statements; empty if the model has no head for them

    @classmethod
    def of(
        cls,
        sources: list[EncodedText],
        unlabelled: EncodedText,
        labelled: EncodedText,
        statements: EncodedText,
        label2id: dict[str, int],
    ) -> "Domains":
        def whole(text: EncodedText, domain: int) -> SentenceSet:
            return SentenceSet(text, domain, np.arange(len(text)), text.gold_tag_ids(label2id))

        source_sets = [whole(text, domain) for domain, text in enumerate(sources, FIRST_SOURCE)]
        return cls(source_sets, unlabelled, whole(labelled, TARGET_DOMAIN) if labelled else None, statements)

    def labelled_sets(self, filter_sources: bool = False) -> list[SentenceSet]:
        """All that has gold tags. Each source counts the same, whatever its size, and the weights add up to 1.

        Sentences without a target teach a tagger to pass over what it does not know. `filter_sources` leaves them out.
        """
        sources = [_with_a_target(source) for source in self.sources] if filter_sources else self.sources
        own = 0.0 if self.target_labelled is None else TARGET_LABELS_WEIGHT if self.sources else 1.0
        weighted = [(source, (1 - own) / len(sources)) for source in sources]
        weighted += [(self.target_labelled, own)] if self.target_labelled else []
        return [replace(part, weight=weight, batch_fraction=weight) for part, weight in weighted]

    def unlabelled_set(self, pseudo_labels: torch.Tensor | None = None) -> SentenceSet:
        return SentenceSet(self.unlabelled, TARGET_DOMAIN, np.arange(len(self.unlabelled)), pseudo_labels)

    def set_statistics(self, model: ScdForTokenClassification) -> None:
        """Without text of its own, the target domain is standardised as the sources are."""
        for which, buffer in enumerate((model.feature_mean, model.feature_deviation)):
            for source in self.sources:
                buffer[source.domain] = source.text.moments[which]
            if self.unlabelled:
                buffer[TARGET_DOMAIN] = self.unlabelled.moments[which]
            elif self.sources:
                buffer[TARGET_DOMAIN] = buffer[FIRST_SOURCE:].mean(0)


def _with_a_target(source: SentenceSet) -> SentenceSet:
    assert source.tags is not None
    return replace(source, sentences=np.flatnonzero(source.text.sentences_with(source.tags > 0)))
