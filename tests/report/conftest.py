import csv
import json
import re
import zlib
from itertools import count

import numpy as np
import pytest

from scd_hf import build_report
from scd_hf.problems import OTHER, Codebook, SentenceEncoder, choose_encoder
from scd_hf.report import report as chain
from scd_hf.report.placing import Placement
from scd_hf.report.statements import MENTION, STATEMENT

# A text with "the" in it is the sum of its words. Any other word or text is unlike all the rest.
SYNONYMS = [("seats", "seating", "chairs", "sofa"), ("crowded", "packed"), ("wifi", "internet"), ("great", "superb")]
IDLE = {"the", "was", "is", "were", "on", "my", "visit", "number", "and", "a"}


def toy_vectors(texts):
    def vector(word):
        meaning = next((words[0] for words in SYNONYMS if word in words), word)
        return np.random.default_rng(zlib.crc32(meaning.encode())).normal(size=512)

    words = [[word for word in re.findall(r"\w+", text) if word not in IDLE and not word.isdigit()] for text in texts]
    words = [own if own and "the " in text else [text] for own, text in zip(words, texts, strict=True)]
    return np.array([sum(map(vector, own)) for own in words], np.float32)


class ToyEncoder(SentenceEncoder):
    def verdict_odds(self, texts):
        return np.full(len(list(texts)), -10.0)

    def is_proper_name(self, words):
        return np.zeros(len(words), bool)

    def name_chances(self, names):
        return dict.fromkeys(["", "NEG", "POS"], np.full(len(names), 1 / 3))


@pytest.fixture(scope="session")
def toy_encoder():
    return ToyEncoder("toy", toy_vectors, verdict=np.zeros(513))


@pytest.fixture(autouse=True)
def toy_by_default(monkeypatch, toy_encoder):
    def choose(name, texts=()):
        return toy_encoder if name == "auto" else choose_encoder(name, texts)

    monkeypatch.setattr(chain, "choose_encoder", choose)


@pytest.fixture(scope="session")
def said():
    visits = count()

    def make(*complaints, praise=(), signals=(), **columns):
        """A review with a sentence for each statement and each (label, signal). No two have the same text."""
        record = {"text": f"On my visit number {next(visits)}.", "targets": [], "statements": [], "signals": []}
        spans = [("statements", "NEG", text) for text in complaints] + [("statements", "POS", text) for text in praise]
        for key, label, text in spans + [("signals", *signal) for signal in signals]:
            start = len(record["text"]) + 1
            record[key].append({"start": start, "end": start + len(text), "text": text, "label": label, "score": 0.9})
            record["text"] += f" {text}."
            if match := re.match(r"The (\w+)", text):
                record["targets"].append({"start": start + 4, "end": start + match.end(), "label": label})
        return record | columns

    return make


@pytest.fixture(scope="session")
def review():
    def make(marked, label="NEG", score=0.9, **columns):
        """A prediction without statements, with [targets] and {opinions}. An opinion before any target is implicit."""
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


@pytest.fixture
def placed_by_targets(monkeypatch):
    """For tests of the counting and the page: a statement has its target's topic, and its text is its problem."""

    def place(statements, targets, *_):
        spans = statements.spans[statements.spans["kind"].isin([STATEMENT, MENTION])]
        topics = targets.drop_duplicates("span").set_index("span")["topic"].astype(object)
        rows = spans[["review", "label"]].assign(topic=topics.reindex(spans.index, fill_value=OTHER))
        is_problem = (spans["kind"] == STATEMENT) & ~spans["text"].str.contains("somehow")
        rows["problem"] = spans["text"].astype(object).where(is_problem, OTHER)
        rows = rows.astype({"topic": "category", "problem": "category"}).reset_index(names="span")
        return statements, Placement(Codebook(()), rows, {"The lift is gone"})

    monkeypatch.setattr(chain, "place_statements", place)
