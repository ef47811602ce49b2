"""The models that are shipped. Their encoders come from the Hub."""

import os
import subprocess
import sys
from itertools import islice

import pytest
import torch
from transformers import pipeline

from scd_hf import InputError, TargetExtractor
from scd_hf.benchmark.ratings import agreement, rated_mentions
from scd_hf.corpora import read_records
from scd_hf.inference import READY_MODELS, ready
from scd_hf.inference.loading import load_checkpoint
from scd_hf.modeling.encoders import load_transformer


@pytest.fixture(scope="module")
def extract():
    return TargetExtractor(backend="torch")


def verdicts(targets):
    return {target["text"]: target["label"] for target in targets}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The battery life is great.", {"battery life": "POS"}),
        ("The battery life is not great.", {"battery life": "NEG"}),
        ("The breakfast could be better.", {"breakfast": "NEG"}),
        ("Good food but bad service.", {"food": "POS", "service": "NEG"}),
        ("The wi-fi was slow.", {"wi-fi": "NEG"}),
        ("They are great, and I love them.", {}),
        ("We went there last Saturday.", {}),
    ],
)
def test_targets_and_polarity_are_as_a_person_would_mark_them(text, expected, extract):
    assert verdicts(extract(text)) == expected


def test_an_opinion_goes_to_its_target_or_else_to_implicit(extract):
    (record,) = extract.annotate(["Far too crowded. The soup was cold, but our waiter was kind."])
    opinions = {target["text"]: [one["text"] for one in target["opinions"]] for target in record["targets"]}
    assert opinions == {"soup": ["cold"], "waiter": ["kind"]}
    assert [(one["text"].split()[-1], one["label"]) for one in record["implicit"]] == [("crowded", "NEG")]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("ready-fast", "The waiter was rude.", {"waiter": "NEG"}),
        ("ready-multilingual", "La comida es excelente.", {"comida": "POS"}),
    ],
)
def test_the_other_ready_models(name, text, expected):
    assert verdicts(TargetExtractor(name, backend="torch")(text)) == expected


@pytest.mark.parametrize("name", READY_MODELS)
def test_heads_are_small_and_name_their_corpora_and_scores(name):
    assert (ready.FOLDER / f"{name}.safetensors").stat().st_size < 3e6
    provenance = ready.describe(ready.FOLDER / name)["config"]["provenance"]
    assert provenance["scores"] and all(all(corpus.values()) for corpus in provenance["corpora"].values())


def test_an_encoder_with_other_weights_is_refused():
    description = ready.describe(path := ready.FOLDER / "ready-fast")
    encoder = load_transformer(description["encoder"], description["encoder_layers"])
    with torch.no_grad():
        next(encoder[0].parameters())[0, 0] += 0.01
    with pytest.raises(InputError, match="not those that its heads were trained on"):
        ready.on_encoder(path, encoder)


def test_an_export_serves_the_stock_pipeline_and_wins_over_the_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("export", "--model", "ready-fast", "--output_dir", "ready")[0] == 0
    text = "Good food but bad service."
    found = pipeline("token-classification", model="ready", aggregation_strategy="simple")(text)
    assert {text[one["start"] : one["end"]]: one["entity_group"] for one in found} == {"food": "POS", "service": "NEG"}
    assert "| memd |" in (tmp_path / "ready" / "README.md").read_text()
    assert load_checkpoint("ready").config.feature_size == 384


def test_without_network_and_encoder_there_is_one_line(demo, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "SCD_HF_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "scd_hf.cli", "predict", "--input", demo / "hotel_reviews.csv"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "connect to the network" in done.stderr


def test_polarity_agrees_with_the_reviewers_own_marks(extract, shared_data):
    reviews = read_records(shared_data / "exports" / "skytrax_lounge.csv", text_column="content")
    mentions = rated_mentions(extract, islice(reviews, 0, None, 12))
    assert mentions.total() > 80 and agreement(mentions) > 0.82
