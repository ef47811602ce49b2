"""The models that are shipped. Their encoders come from the Hub."""

import os
import re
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
from scd_hf.inference.metrics import score_targets
from scd_hf.modeling.encoders import load_transformer
from scd_hf.records import POLARITIES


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
        ("ready-multilingual", "速度很快", {"速度": "POS"}),
        ("ready-multilingual", "الغرفة نظيفة والخدمة سيئة", {"الغرفة": "POS", "الخدمة": "NEG"}),
    ],
)
def test_the_other_ready_models(name, text, expected):
    assert verdicts(TargetExtractor(name, backend="torch")(text)) == expected


@pytest.mark.parametrize("name", READY_MODELS)
def test_heads_are_small_and_name_their_corpora_and_scores(name):
    assert (ready.FOLDER / f"{name}.safetensors").stat().st_size < 3e6
    provenance = ready.describe(ready.FOLDER / name)["config"]["provenance"]
    assert provenance["scores"] and all(all(corpus.values()) for corpus in provenance["corpora"].values())


def said(record):
    return [(span["text"], span["label"]) for span in record["statements"] + record["signals"]]


@pytest.mark.parametrize("name", READY_MODELS)
def test_every_ready_model_has_a_statement_head(name):
    assert ready.describe(ready.FOLDER / name)["config"]["statement_head"]


def test_the_readme_finds_a_complaint_that_names_nothing(demo, capsys):
    exec(re.search(r"```python\n(.*?)```", (demo.parents[1] / "README.md").read_text(), re.DOTALL)[1])
    assert "[('Kind driver', 'POS'), ('I was quoted 60 and paid 85', 'NEG')]" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("delivery was quick packaging was torn", [("delivery was quick", "POS"), ("packaging was torn", "NEG")]),
        ("Cons:\n- strap\n- very small\n\nI got it in May.", [("strap", "NEG"), ("very small", "NEG")]),
        ("Screen 👎🏽", [("Screen 👎🏽", "NEG")]),
        ("Screen 👍", [("Screen 👍", "POS")]),
        ("No comment", []),
        ("I'm deleting the app.", [("I'm deleting the app", "NEG"), ("I'm deleting the app.", "LEAVING")]),
    ],
)
def test_statements_and_signals(text, expected, extract):
    assert said(next(extract.annotate([text]))) == expected


def test_a_column_of_cons_holds_complaints_but_for_its_non_answers(extract):
    records = [
        {"text": text, "sections": [{"start": 0, "end": len(text), "label": "NEG"}]}
        for text in ("Breakfast", "Nothing")
    ]
    assert list(map(said, extract.annotate(records))) == [[("Breakfast", "NEG")], []]


@pytest.mark.parametrize(
    ("question", "answer", "labels"),
    [
        ("How can we make your visit better?", "Warmer changing rooms", ["NEG"]),
        ("What did you like least?", "The changing rooms", ["NEG"]),
        ("What was the best thing about your visit?", "The changing rooms", ["POS"]),
        ("Why did you choose this score?", "The changing rooms", []),
        ("guest_comment_text", "The changing rooms", []),
    ],
)
def test_a_question_as_a_columns_name_gives_its_polarity_to_the_answers(question, answer, labels, extract, tmp_path):
    (tmp_path / "survey.csv").write_text(f"id,{question}\n1,{answer}\n2,I wouldn't change anything\n")
    answered, contented = extract.annotate(read_records(tmp_path / "survey.csv", text_column=question))
    assert [section["label"] for section in answered["sections"]] == labels
    assert not labels or said(answered) == [(answer, *labels)]
    assert "NEG" not in dict(said(contented)).values()


def test_the_owners_reply_gives_no_statement_or_target(extract):
    reply = "Response from the owner: We are sorry about the awful soup. Our chef is excellent."
    (record,) = extract.annotate([f"The soup was cold.\n\n{reply}"])
    assert said(record) == [("The soup was cold", "NEG")] and verdicts(record["targets"]) == {"soup": "NEG"}
    assert [(span["text"], span["label"]) for span in record["passed_over"]] == [(reply, "OTHER")]


def test_a_danger_is_harm_and_a_slow_repair_is_not(extract):
    danger, delay = extract.annotate(["We could smell gas after the fitter left.", "The repair took three weeks."])
    assert [[signal["label"] for signal in record["signals"]] for record in (danger, delay)] == [["HARM"], []]


def test_other_languages_have_statements_and_whole_words(extract):
    spanish, chinese = (
        next(extract.annotate([text])) for text in ("La habitación estaba sucia", "电池很差，但是屏幕很漂亮。")
    )
    assert said(spanish) == [("La habitación estaba sucia", "NEG")]
    assert said(chinese) == [("电池很差", "NEG"), ("屏幕很漂亮", "POS")]
    assert verdicts(chinese["targets"]) == {"电池": "NEG", "屏幕": "POS"}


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


def test_the_stock_pipeline_agrees_with_predict_on_whole_reviews(cli, shared_data, tmp_path):
    assert cli("export", "--model", "ready-fast", "--output_dir", tmp_path / "model")[0] == 0
    reviews = read_records(shared_data / "exports" / "skytrax_lounge.csv", text_column="content")
    texts = [review["text"] for review in islice(reviews, 0, None, 60)]
    texts.append(" ".join(texts[:10]))  # Far past the encoder's length.
    stock = pipeline("token-classification", model=str(tmp_path / "model"), aggregation_strategy="simple")(texts)
    stock = [[span | {"label": span["entity_group"]} for span in spans] for spans in stock]
    assert score_targets(stock, TargetExtractor("ready-fast")(texts), POLARITIES)["f1"] >= 0.95


def test_without_network_and_encoder_there_is_one_line(demo, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "SCD_HF_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "scd_hf.cli", "predict", "--input", demo / "hotel_reviews.csv"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "HF_HUB_OFFLINE is set" in done.stderr


def test_polarity_agrees_with_the_reviewers_own_marks(extract, shared_data):
    reviews = read_records(shared_data / "exports" / "skytrax_lounge.csv", text_column="content")
    mentions = rated_mentions(extract, islice(reviews, 0, None, 12))
    assert mentions.total() > 80 and agreement(mentions) > 0.82
