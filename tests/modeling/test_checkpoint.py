import json
import math
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer, pipeline

from scd_hf import InputError, TargetExtractor
from scd_hf.modeling.tokenization import whole_word_tokenizer
from scd_hf.training.encoded_text import EncodedText

AWKWARD = ["The  BATTERY life\u00a0is great 😀, the keyboard's not!", "Café crème (unbelievably) good…", "电池 screen"]


def offsets(spans):
    return [(span["start"], span["end"]) for span in spans]


def assert_pipeline_agrees(folder, texts):
    tag, extract = (
        pipeline("token-classification", model=str(folder), aggregation_strategy="simple"),
        TargetExtractor(folder),
    )
    ours = [offsets(spans) for spans in extract(texts)]
    assert [offsets(spans) for spans in tag(texts, batch_size=4)] == ours
    assert any(ours)


def test_logits_are_equal_after_saving_and_loading(trained, checkpoint):
    loaded = AutoModelForTokenClassification.from_pretrained(checkpoint)
    inputs = AutoTokenizer.from_pretrained(checkpoint)(AWKWARD, padding=True, return_tensors="pt")
    assert torch.equal(loaded(**inputs).logits, trained.model(**inputs).logits)
    assert torch.equal(*(model.decide(model.encode(**inputs), "teacher") for model in (loaded, trained.model)))


def test_padding_changes_no_word_of_a_new_or_a_loaded_model(trained, checkpoint):
    for model in (trained.model, TargetExtractor(checkpoint).model):
        alone, padded = (
            model.tag(model.encode(**model.tokenizer(texts, padding=True, return_tensors="pt"))).logits[:2]
            for texts in (["the screen"], ["the screen", AWKWARD[0]])
        )
        torch.testing.assert_close(alone, padded)


def test_the_pipeline_gives_the_spans_of_predict(checkpoint, laptops):
    assert_pipeline_agrees(checkpoint, [record["text"] for record in laptops] + AWKWARD)


def test_the_pipeline_reads_texts_of_any_length_as_predict_does(checkpoint, laptops):
    sentences = [record["text"] for record in laptops]
    run_on = " ".join(sentence.rstrip(".!?") for sentence in sentences[:30])
    texts = [" ".join(sentences * 3), run_on, "", sentences[0]]
    found = pipeline("token-classification", model=str(checkpoint), aggregation_strategy="simple")(texts, batch_size=4)
    for text, theirs, ours in zip(texts, found, TargetExtractor(checkpoint)(texts), strict=True):
        tolerance = 0.05 if text == run_on else 0.0
        assert len(set(offsets(theirs)) ^ set(offsets(ours))) <= tolerance * (len(theirs) + len(ours))
        assert len(text) < 1000 or theirs[-1]["end"] > 0.6 * len(text)


def test_the_model_decides_on_an_overlong_sentence_as_predict_does(checkpoint, laptops):
    run_on = " ".join(record["text"].rstrip(".!?") for record in laptops[:30])
    extract = TargetExtractor(checkpoint, backend="float32")
    model, windows = extract.model, extract.backend.cut_windows([{"text": run_on}])
    by_window = extract.backend.word_decisions(windows).split([len(window.words) for window in windows])
    expected = torch.cat([rows[window.owned] for window, rows in zip(windows, by_window, strict=True)])
    inputs = model.tokenizer([run_on], return_tensors="pt")
    assert len(windows) > 3
    torch.testing.assert_close(
        model(**inputs).logits[model.word_layout(**inputs).starts_word], expected, atol=1e-3, rtol=0
    )


def test_cached_features_give_the_spans_of_predict(trained, checkpoint, restaurants):
    assert list(map(offsets, trained.predict(restaurants).predictions)) == list(
        map(offsets, TargetExtractor(checkpoint)(restaurants))
    )


@pytest.mark.parametrize(
    "name", ["FacebookAI/roberta-base", "google-t5/t5-small", "sentence-transformers/all-mpnet-base-v2"]
)
def test_each_family_of_tokenizers_gives_whole_words(name, new_trainer, laptops, tmp_path):
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    AutoModel.from_config(AutoConfig.from_pretrained(name, **shape)).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path)
    trainer = new_trainer(encoder=str(tmp_path), teacher_steps=20, usual_share=0.5)
    trainer.train()
    trainer.save_model()
    assert list(EncodedText("text", [{"text": AWKWARD[0]}], trainer.model, None).words()) == [
        ["The", "BATTERY", "life", "is", "great", "😀", ",", "the", "keyboard", "'", "s", "not", "!"]
    ]
    assert_pipeline_agrees(trainer.args.output_dir, [record["text"] for record in laptops[:20]] + AWKWARD)


@pytest.mark.parametrize("header", ["", "3 2\n"], ids=["glove", "word2vec"])
def test_a_file_of_word_vectors_is_kept_in_the_checkpoint(header, new_trainer, tmp_path):
    (tmp_path / "vectors.txt").write_text(header + "The 0 1\nbattery 1 0\nis 1 1\n")
    trainer = new_trainer(encoder=str(tmp_path / "vectors.txt"), teacher_steps=10, preset="benchmark")
    trainer.train()
    trainer.save_model()
    model = TargetExtractor(trainer.args.output_dir).model
    assert model.encoder.vectors[model.tokenizer("Battery the")["input_ids"]].tolist() == [[1, 0], [0, 1]]
    assert_pipeline_agrees(trainer.args.output_dir, ["The battery is great.", "So is the screen."])


def test_a_fine_tuned_model_runs_in_the_pipeline(new_trainer, laptops):
    trainer = new_trainer(fine_tune=True, encoder_learning_rate=3e-3)
    trainer.train()
    trainer.save_model()
    assert trainer.evaluate(laptops)["eval_f1"] > 0.5
    assert_pipeline_agrees(trainer.args.output_dir, [record["text"] for record in laptops[:10]])


@pytest.mark.parametrize(
    ("before", "options"),
    [
        ("import importlib, scd_hf; importlib.reload(scd_hf)", ""),
        ("sys.modules['scd_hf'] = None", ", trust_remote_code=True"),
    ],
    ids=["after import", "as remote code"],
)
def test_the_pipeline_runs_in_a_new_process(before, options, checkpoint, laptops, python, tmp_path):
    script = f"""import sys; {before}
from transformers import pipeline
tag = pipeline("token-classification", model=sys.argv[1], aggregation_strategy="simple"{options})
print([(span["start"], span["end"]) for span in tag(sys.argv[2])])"""
    text = laptops[1]["text"]
    output = python("-c", script, checkpoint, text, cwd=tmp_path, env=os.environ | {"HF_MODULES_CACHE": str(tmp_path)})
    assert output.strip() == str(offsets(TargetExtractor(checkpoint)(text))) != "[]"


def test_weights_load_only_from_safetensors(checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "model")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        TargetExtractor(folder)


@pytest.mark.parametrize("place", [0, 0.0005, 0.5, 0.99])
def test_weights_overwritten_in_part_are_refused_by_name(place, checkpoint, tmp_path):
    weights = shutil.copytree(checkpoint, tmp_path / "model") / "model.safetensors"
    with weights.open("r+b") as file:
        file.seek(int(place * weights.stat().st_size))
        file.write(b"\1" * 64)
    with pytest.raises(InputError, match=r"model\.safetensors is damaged"):
        TargetExtractor(weights.parent)


def test_a_missing_tokenizer_config_is_named(checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "model", ignore=shutil.ignore_patterns("tokenizer_config.json"))
    with pytest.raises(InputError, match=r"tokenizer_config\.json"):
        TargetExtractor(folder)


def test_a_checkpoint_of_a_later_format_is_refused(checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "model")
    (folder / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_text()) | {"format_version": 99})
    )
    with pytest.raises(InputError, match="upgrade"):
        TargetExtractor(folder)


def write_format_1(folder):
    """Written without the model's own code, so that renaming a weight or a setting fails here. Never edit it."""
    shapes = {"encoder.vectors": (8, 4), "feature_mean": (2, 4)}
    shapes |= {"domain_head.layers.0.weight": (64, 4), "domain_head.layers.0.bias": (64,)}
    shapes |= {"domain_head.layers.2.weight": (2, 64), "domain_head.layers.2.bias": (2,)}
    fixed = {"piece_kinds": torch.tensor([2] + [1] * 7, dtype=torch.int8), "feature_deviation": torch.full((2, 4), 0.5)}
    for role in ("teacher", "student"):
        shapes |= {f"{role}.projection.weight": (3, 4), f"{role}.projection.bias": (3,)}
        shapes |= {f"{role}.classifier.weight": (3, 4), f"{role}.classifier.bias": (3,)}
        for lstm in (f"{role}.lstm.rightward", f"{role}.lstm.leftward"):
            shapes |= {f"{lstm}.weight_ih_l0": (8, 3), f"{lstm}.weight_hh_l0": (8, 2)}
            shapes |= {f"{lstm}.bias_ih_l0": (8,), f"{lstm}.bias_hh_l0": (8,)}
        rule = {"is_fitted": True, "threshold": 0.3, "share": 0.1}
        fixed |= {f"{role}.decision.{name}": torch.tensor(value) for name, value in rule.items()}
    for number, (name, shape) in enumerate(shapes.items()):
        fixed[name] = (torch.arange(math.prod(shape)).square() * 1.7 + number).sin().reshape(shape)
    save_file(fixed, folder / "model.safetensors", {"format": "pt"})
    config = {"model_type": "scd", "format_version": 1, "id2label": {"0": "O", "1": "B-ASP", "2": "I-ASP"}}
    config |= {"vocab_size": 8, "feature_size": 4, "projection_size": 3, "lstm_size": 2, "num_domains": 2}
    (folder / "config.json").write_text(json.dumps(config))
    whole_word_tokenizer(["the", "battery", "life", "is", "great", "."]).save_pretrained(folder)


def test_an_earlier_checkpoint_reads_any_length_once_it_is_exported(cli, tmp_path):
    (tmp_path / "old").mkdir()
    write_format_1(tmp_path / "old")
    assert cli("export", "--model", tmp_path / "old", "--output_dir", tmp_path / "new")[0] == 0
    tag = pipeline("token-classification", model=str(tmp_path / "new"), aggregation_strategy="simple")
    assert len(tag("The battery life is great. " * 200)) == 200


def test_format_1_predicts_what_it_always_did(tmp_path):
    write_format_1(tmp_path)
    found = TargetExtractor(tmp_path)("The battery life is great. Life is the unknown.")
    assert [(span["text"], span["start"], span["score"]) for span in found] == [
        ("The battery", 0, 0.5412),
        ("the", 35, 0.6118),
    ]
