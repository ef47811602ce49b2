"""The paper's analyses of a finished run, as numbers. A stage is named as in `trainer.history`."""

from typing import Any, NamedTuple

import numpy as np
import torch

from scd_hf.modeling import TARGET_DOMAIN
from scd_hf.training.adapter import FIRST_SOURCE, Adapter
from scd_hf.training.corpus import Corpus

SAMPLE_WORDS = 1000


class WordSample(NamedTuple):
    states: torch.Tensor  # what the tagger's classifier reads
    in_target: torch.Tensor  # gold where the text has labels, and else the stage's own decision


def mmd(first: torch.Tensor, second: torch.Tensor) -> float:
    """The maximum mean discrepancy of two samples, under a Gaussian kernel as wide as their median distance."""
    both = torch.cat([first, second]).double()
    squared = torch.cdist(both, both).square()
    kernel = (-squared / (2 * squared.median().clamp(min=1e-12))).exp()
    signs = torch.cat([both.new_full((len(first),), 1 / len(first)), both.new_full((len(second),), -1 / len(second))])
    return float((signs @ kernel @ signs).clamp(min=0).sqrt())


def sample_domains(trainer: Adapter, stage: str) -> tuple[WordSample, WordSample]:
    """The same words of the first source and of the target at every stage. `eval_dataset` gives the target's tags."""
    with trainer.at_stage(stage):
        source = _sample(trainer, trainer.domains.sources[0].corpus, FIRST_SOURCE)
        return source, _sample(trainer, trainer.eval_corpus or trainer.domains.target, TARGET_DOMAIN)


def stage_mmd(trainer: Adapter, stage: str) -> float:
    source, target = sample_domains(trainer, stage)
    return mmd(source.states, target.states)


def source_f1(trainer: Adapter, stage: str) -> float:
    """On `source_dev_dataset`, or without it on the first source's own training sentences."""
    with trainer.at_stage(stage):
        return trainer.score(trainer.source_dev or trainer.domains.sources[0].corpus, domain=FIRST_SOURCE)["f1"]


def side_by_side(trainer: Adapter, stages: list[str], count: int) -> list[tuple[str, list[list[dict[str, Any]]]]]:
    """A seeded draw of the pool's sentences that the stages tag differently, with each stage's targets."""
    pool, tagged = trainer.domains.target, []
    for stage in stages:
        with trainer.at_stage(stage):
            tagged.append(trainer.targets(pool))
    rows = [(record["text"], targets) for record, *targets in zip(pool.records, *tagged, strict=True)]
    differing = [row for row in rows if len({tuple((t["start"], t["end"]) for t in side) for side in row[1]}) > 1]
    return [differing[index] for index in np.random.default_rng(0).permutation(len(differing))[:count]]


@torch.no_grad()
def _sample(trainer: Adapter, corpus: Corpus, domain: int) -> WordSample:
    generator, model = np.random.default_rng(0), trainer.model.eval()
    sentences = generator.permutation(len(corpus))[: SAMPLE_WORDS // 4]
    output = trainer.read(corpus, sentences, "student", domain)
    if "targets" in corpus.records[0]:
        in_target = corpus.in_target()[corpus.rows(sentences)]
    else:
        lengths = torch.from_numpy(corpus.lengths[sentences]).to(model.device)
        in_target = model.student.decision(output.word_logits, lengths).argmax(1).cpu() > 0
    words = generator.permutation(len(in_target))[:SAMPLE_WORDS]
    return WordSample(output.word_states.float().cpu()[words], in_target[words])
