import csv
import json
import re
import zlib

import numpy as np
import pytest

from scd_hf import build_report
from scd_hf.report import report as chain
from scd_hf.report.embedding import Embedder

# Any other word is unlike all the rest.
SYNONYMS = [("seats", "seating", "chairs", "sofa"), ("crowded", "packed"), ("wifi", "internet"), ("great", "superb")]


class ToyEmbedder(Embedder):
    def __call__(self, texts):
        meanings = [next((words[0] for words in SYNONYMS if text in words), text) for text in texts]
        vectors = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=128) for text in meanings])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.fixture(autouse=True)
def toy_embedder(monkeypatch):
    monkeypatch.setattr(chain, "Embedder", ToyEmbedder)


@pytest.fixture(scope="session")
def review():
    def make(marked, label="NEG", score=0.9, **columns):
        """A prediction with [targets] and {opinions}. An opinion before any target is implicit."""
        text, targets, implicit = "", [], []
        for part in re.split(r"(\[.*?\]|\{.*?\})", marked, flags=re.DOTALL):
            words = part[1:-1] if part.startswith(("[", "{")) else part
            span = {"start": len(text), "end": len(text + words), "text": words}
            if part.startswith("["):
                targets.append(span | {"label": label, "score": score, "opinions": []})
            elif part.startswith("{") and targets:
                targets[-1]["opinions"].append(span)
            elif part.startswith("{"):
                implicit.append(span | {"label": label, "score": score})
            text += words
        return {"text": text, "targets": targets, "implicit": implicit, **columns}

    return make


@pytest.fixture
def table(tmp_path):
    def read(name, **dialect):
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, **dialect))

    return read


@pytest.fixture
def save(tmp_path):
    """Writes r.html and its tables, and returns the page."""

    def run(records, name="r.html", **options):
        build_report(iter(records), **options).save(tmp_path / name)
        return (tmp_path / name).read_text(encoding="utf-8")

    return run


@pytest.fixture
def command(cli, tmp_path):
    """Runs `report --tagged` on records, into r.html."""

    def run(records, *flags, name="in.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        files = ("--input", tmp_path / name, "--output", tmp_path / "r.html")
        code, _, errors = cli("report", "--tagged", "--model", "unused", *files, *flags)
        return code, errors

    return run
