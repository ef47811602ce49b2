"""The paper's analyses of a finished run, as numbers. A phase is named as in `run.history`."""

from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device

from scd_hf.modeling import TARGET_DOMAIN
from scd_hf.training.domains import FIRST_SOURCE
from scd_hf.training.encoded_text import EncodedText, words_of
from scd_hf.training.run import Run

SAMPLE_WORDS = 1000


class WordSample(NamedTuple):
    states: torch.Tensor  # what the tagger's classifier reads
    in_target: torch.Tensor  # gold where the text has labels, and else the phase's own decision


def mmd(first: torch.Tensor, second: torch.Tensor) -> float:
    """The maximum mean discrepancy of two samples, under a Gaussian kernel as wide as their median distance."""
    both = torch.cat([first, second]).double()
    squared = torch.cdist(both, both).square()
    kernel = (-squared / (2 * squared.median().clamp(min=1e-12))).exp()
    signs = torch.cat([both.new_full((len(first),), 1 / len(first)), both.new_full((len(second),), -1 / len(second))])
    return float((signs @ kernel @ signs).clamp(min=0).sqrt())


def sample_domains(run: Run, phase: str) -> tuple[WordSample, WordSample]:
    """The same words of the first source and of the target domain after every phase. `eval_dataset` gives tags."""
    run = run.after(phase)
    source = _sample(run, run.domains.sources[0].text, FIRST_SOURCE)
    return source, _sample(run, run.eval_text or run.domains.unlabelled, TARGET_DOMAIN)


def phase_mmd(run: Run, phase: str) -> float:
    source, target = sample_domains(run, phase)
    return mmd(source.states, target.states)


def source_f1(run: Run, phase: str) -> float:
    """On `source_dev_dataset`, or without it on the first source's own training sentences."""
    return run.after(phase).score(run.source_dev or run.domains.sources[0].text, domain=FIRST_SOURCE)["f1"]


def side_by_side(run: Run, phases: list[str], count: int) -> list[tuple[str, list[list[dict[str, Any]]]]]:
    """A seeded draw of the unlabelled sentences that the phases tag differently, with each phase's targets."""
    unlabelled = run.domains.unlabelled
    tagged = [run.after(phase).targets(unlabelled) for phase in phases]
    rows = [(record["text"], targets) for record, *targets in zip(unlabelled.records, *tagged, strict=True)]
    differing = [row for row in rows if len({tuple((t["start"], t["end"]) for t in side) for side in row[1]}) > 1]
    return [differing[index] for index in np.random.default_rng(0).permutation(len(differing))[:count]]


@torch.no_grad()
def _sample(run: Run, text: EncodedText, domain: int) -> WordSample:
    generator, model = np.random.default_rng(0), run.model.eval()
    sentences = generator.permutation(len(text))[: SAMPLE_WORDS // 4]
    batch = words_of(model, send_to_device(text.inputs(sentences), model.device))
    tagged = model.tag(batch, domain_ids=torch.full_like(batch.lengths, domain))
    if "targets" in text.records[0]:
        in_target = text.gold_tag_ids({"O": 0})[text.rows(sentences)] > 0
    else:
        in_target = model.student.decision(tagged.logits, batch.lengths).argmax(1).cpu() > 0
    words = generator.permutation(len(in_target))[:SAMPLE_WORDS]
    return WordSample(tagged.states.float().cpu()[words], in_target[words])
