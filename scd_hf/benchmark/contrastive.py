"""Teach a sentence encoder which statements are one problem, and which description takes them in."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional

from scd_hf.problems.codebook import fold

STATEMENTS = 40
PROBLEMS = 10
TEMPERATURE = 0.1
# A description should be more alike than this to its own statements, and less to others, so that "none" can be told.
TOPIC_THRESHOLD = 0.35
PROBLEM_THRESHOLD = 0.45
THRESHOLD_WEIGHT = 0.3
NAME_ALONE_RATE = 0.3
ROW_TOKENS = 48
NEVER = -1e4


class Domain(NamedTuple):
    statements: pd.DataFrame  # text, label, problem, topic; the last two may be ""
    problems: dict[str, dict[str, str]]  # by name: label, description
    topics: list[str]  # "name: description"


class LowRank(nn.Module):
    """A frozen linear layer with a change that learns (Hu et al., 2021)."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.layer(states) + functional.linear(functional.linear(states, self.down), self.up)


def batch_loss(transformer: Any, tokenizer: Any, domain: Domain, random: np.random.Generator) -> torch.Tensor:
    """A batch is of one domain, so that what its statements have in common tells nothing."""
    classes = domain.statements["problem"] + domain.statements["topic"] + domain.statements["label"]
    chances = classes.map(classes.value_counts()) ** -0.5 * np.where(domain.statements["label"] == "NEG", 1.5, 1)
    batch = domain.statements.iloc[random.choice(len(classes), STATEMENTS, False, chances / chances.sum())]
    problems, labels, topics = (batch[column].to_numpy(object)[:, None] for column in ("problem", "label", "topic"))
    names = [name for name in batch["problem"].value_counts().index if name in domain.problems][:PROBLEMS]
    rows = [*(f"{name}: {domain.problems[name]['description']}" for name in names), *domain.topics]
    rows = [row.partition(": ")[0] if random.random() < NAME_ALONE_RATE else row for row in rows]
    vectors = embed(transformer, tokenizer, [*batch["text"], *rows])
    statements, of_problems, of_topics = vectors.split([STATEMENTS, len(names), len(domain.topics)])

    is_own = topics == np.array(domain.topics, object)
    loss = _description_loss(statements @ of_topics.T - TOPIC_THRESHOLD, is_own, topics != "")
    if names:
        is_rival = labels == np.array([domain.problems[name]["label"] for name in names], object)
        is_own = problems == np.array(names, object)
        loss += _description_loss(statements @ of_problems.T - PROBLEM_THRESHOLD, is_own, is_rival)
        loss += _pair_loss(statements, (problems == problems.T) & (labels == labels.T) & (problems != "other"))
    return loss


def embed(transformer: Any, tokenizer: Any, texts: list[str]) -> torch.Tensor:
    """Several texts share a row and cannot see each other, so next to nothing is padding."""
    ids = tokenizer([fold(text) for text in texts])["input_ids"]
    width = max(ROW_TOKENS, *map(len, ids))
    rows: list[list[tuple[int, int, int]]] = []
    for owner in sorted(range(len(ids)), key=lambda owner: -len(ids[owner])):
        if (row := next((row for row in rows if len(row) + len(ids[owner]) <= width), None)) is None:
            rows.append(row := [])
        row += [(token, position, owner) for position, token in enumerate(ids[owner])]
    tokens, positions, owners = torch.tensor([row + [(0, 0, len(ids))] * (width - len(row)) for row in rows]).unbind(-1)
    mask = owners[:, None, :, None] == owners[:, None, None, :]
    states = transformer(input_ids=tokens, position_ids=positions, attention_mask=mask).last_hidden_state.flatten(0, 1)
    return functional.normalize(torch.zeros(len(ids) + 1, states.shape[1]).index_add(0, owners.flatten(), states)[:-1])


def _description_loss(margins: torch.Tensor, is_own: np.ndarray, is_rival: np.ndarray) -> torch.Tensor:
    """A statement's own description should beat the others and the threshold, and the threshold should beat those."""
    logits, has_own = margins / TEMPERATURE, torch.tensor(is_own.any(1))
    own = (logits * torch.tensor(is_own)).sum(1)
    others = logits.masked_fill(torch.tensor(is_own | ~is_rival), NEVER).logsumexp(1)
    threshold = has_own * functional.softplus(-own) + functional.softplus(others)
    return (has_own * functional.softplus(others - own) + THRESHOLD_WEIGHT * threshold).mean()


def _pair_loss(vectors: torch.Tensor, is_same: np.ndarray) -> torch.Tensor:
    """Supervised contrastive learning (Khosla et al., 2020)."""
    itself = torch.eye(len(vectors), dtype=torch.bool)
    same = torch.tensor(is_same) & ~itself
    log_odds = (vectors @ vectors.T / TEMPERATURE).masked_fill(itself, NEVER).log_softmax(1)
    return -((log_odds * same).sum(1) / same.sum(1).clamp(min=1)).sum() / same.any(1).sum().clamp(min=1)
