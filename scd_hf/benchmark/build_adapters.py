"""Rebuild the adapters of the two built-in sentence encoders."""

from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
import torch

from scd_hf.benchmark.contrastive import Domain, LowRank, batch_loss, embed
from scd_hf.benchmark.problem_data import (
    DEVELOPMENT_SETS,
    TEST_SETS,
    TOPIC_LISTS,
    labelled_reviews,
    statement_table,
    topic_row,
)
from scd_hf.corpora.downloads.public_files import read_public
from scd_hf.modeling.encoders import load_pretrained
from scd_hf.problems.adapter import adapter_path
from scd_hf.problems.encoder import ENGLISH, MULTILINGUAL
from scd_hf.problems.softmax import fit_softmax
from scd_hf.ready.model_labelled import problem_lists
from scd_hf.records import STATEMENT_LABELS
from scd_hf.storage.files import atomic_write

NOT_ENGLISH = ("insurers_fr", "marketplace_id")
CORPORA = ("memd/Books", "memd/Clothing", "memd/Hotel")
STEPS = {ENGLISH: 250, MULTILINGUAL: 120}
LEARNING_RATE = 1e-3
RANK = 16
LAYERS = 6
# Part of the way back to the pretrained weights is better in new domains (Wortsman et al., 2022).
KEPT_FRACTION = 0.8
MAX_WORDS = 24
VERDICT_EXAMPLES = 3000


def training_domains(data_dir: Path, model: str) -> list[Domain]:
    left_out = (*DEVELOPMENT_SETS, *TEST_SETS, *(NOT_ENGLISH if model == ENGLISH else ()))
    domains = []
    for name, problems in problem_lists().items():
        if name not in left_out:
            table = statement_table(labelled_reviews(data_dir, name)).rename(columns={"gold": "problem"})
            table = table[table["text"].str.split().str.len() <= MAX_WORDS]
            table["topic"] = table["problem"].map({one: topic_row(name, one) for one in {*table["problem"]}})
            domains.append(Domain(table, {one["problem"]: one for one in problems}, list(TOPIC_LISTS[name])))
    return domains + [Domain(_short_sentences(data_dir, name), {}, list(TOPIC_LISTS[name])) for name in CORPORA]


def train_adapter(model: str, domains: list[Domain]) -> dict[str, np.ndarray]:
    steps = STEPS[model]
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    transformer, tokenizer = load_pretrained(model)
    transformer.eval().requires_grad_(False)
    learning = {*transformer.encoder.layer[-LAYERS:].modules()}
    layers = {
        name: LowRank(layer, RANK)
        for name, layer in transformer.named_modules()
        if layer in learning and isinstance(layer, torch.nn.Linear)
    }
    for name, layer in layers.items():
        transformer.set_submodule(name, layer)
    weights = [weight for weight in transformer.parameters() if weight.requires_grad]
    optimiser = torch.optim.Adam(weights, LEARNING_RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 10, 1) * (1 - step / steps))
    # A corpus has only coarse categories, and counts as a small domain.
    chances = np.sqrt([len(domain.statements) if domain.problems else 200 for domain in domains])
    for _ in range(steps):
        domain = domains[random.choice(len(domains), p=chances / chances.sum())]
        optimiser.zero_grad()
        batch_loss(transformer, tokenizer, domain, random).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        for layer in layers.values():
            layer.up *= KEPT_FRACTION
        examples = pd.concat(domain.statements for domain in domains if domain.problems)
        examples = examples.sample(frac=1, random_state=0)[:VERDICT_EXAMPLES]
        parts = np.array_split(examples["text"].to_numpy(), 1 + len(examples) // 100)
        vectors = torch.cat([embed(transformer, tokenizer, list(part)) for part in parts]).numpy()
    changes = {f"{name}.{part}": getattr(layer, part) for name, layer in layers.items() for part in ("up", "down")}
    verdict = _fit_verdicts(vectors, (examples["problem"] == "verdict").to_numpy())
    return {name: weight.detach().half().numpy() for name, weight in changes.items()} | {"verdict": verdict}


def _short_sentences(data_dir: Path, corpus: str) -> pd.DataFrame:
    """Those with one opinion are as good as statements."""
    rows = []
    for record in read_public(data_dir, f"{corpus}/Train.json", polarity=True):
        opinions = {(one["label"], topic_row(corpus, one["category"])) for one in record.get("categories", ())}
        if len(opinions) == 1 and len(record["text"].split()) <= 16:
            rows.append((record["text"], *opinions.pop(), ""))
    table = pd.DataFrame(rows, columns=["text", "label", "topic", "problem"], dtype=object)
    return table[table["label"].isin(STATEMENT_LABELS) & (table["topic"] != "")]


def study(data_dir: Path, output_dir: Path) -> str:
    """Writes both adapters. To ship them, copy them to scd_hf/problems/weights."""
    paths = []
    for model in (ENGLISH, MULTILINGUAL):
        adapter = train_adapter(model, training_domains(data_dir, model))
        paths.append(adapter_path(model, output_dir))
        with atomic_write(paths[-1], "wb") as file:
            file.write(safetensors.numpy.save(adapter))
    return "\n".join(f"- {path}" for path in paths)


def _fit_verdicts(vectors: np.ndarray, is_verdict: np.ndarray) -> np.ndarray:
    """The weights and then the bias of the log-odds that a statement judges the whole and gives no reason."""
    specific, verdict = fit_softmax(vectors, np.zeros((len(vectors), 2)), is_verdict.astype(int), 1.5, 3)
    return verdict - specific
