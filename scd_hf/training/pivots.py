"""The candidates for soft prompts: the words of each source that tell most about being in a target."""

from collections.abc import Sequence

import torch

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.training.sampler import SentenceSet


def set_pivots(model: ScdForTokenClassification, sources: Sequence[SentenceSet]) -> None:
    """A pivot is the mean of a word's features over its mentions. The sources take turns."""
    count = model.config.prompt_candidates
    pivots = torch.stack([_pivots(model, source, count) for source in sources], dim=1).flatten(0, 1)[:count]
    for prompts in filter(None, (model.teacher.prompts, model.student.prompts)):
        prompts.pivots.copy_(pivots)


def mutual_information(word_ids: torch.Tensor, in_target: torch.Tensor) -> torch.Tensor:
    """Between being a given word and being in a target; negative for words that keep out of targets."""
    word, target = word_ids.bincount() / len(word_ids), in_target.double().mean()
    both = word_ids[in_target].bincount(minlength=len(word)) / len(word_ids)
    joint = torch.stack([both, word - both, target - both, 1 - word - target + both]).clamp(min=0)
    independent = torch.stack([word * target, word * (1 - target), (1 - word) * target, (1 - word) * (1 - target)])
    return torch.xlogy(joint, joint / independent.clamp(min=1e-12)).sum(0) * (both - word * target).sign()


def _pivots(model: ScdForTokenClassification, source: SentenceSet, count: int) -> torch.Tensor:
    text = source.text
    ranked = mutual_information(text.word_ids, torch.as_tensor(source.tags) > 0).argsort(descending=True, stable=True)
    chosen = ranked[torch.arange(count) % len(ranked)]
    sums = torch.zeros(count, model.config.feature_size)
    for batch in text.batches:
        sums += (chosen[:, None] == text.word_ids[text.rows(batch)]).float() @ text.word_features(batch)
    means = sums / text.word_ids.bincount()[chosen, None]
    return (means - model.feature_mean[source.domain].cpu()) / model.feature_deviation[source.domain].cpu()
