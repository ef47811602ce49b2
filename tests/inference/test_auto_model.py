"""`auto` sends each review to the ready model of its language. Two tiny models stand in for those."""

import json
import pickle

import pytest

from scd_hf import TargetExtractor
from scd_hf.inference import resolve_model
from scd_hf.inference.backends.choice import open_backend
from scd_hf.inference.loading import load_checkpoint

ENGLISH = "I love the keyboard, but the trackpad is far too small."
SPANISH = "La habitación estaba sucia"
GERMAN = "Das Zimmer war sehr schmutzig und laut."


@pytest.fixture
def loads(checkpoint, monkeypatch):
    """The names of the models that get loaded. The multilingual one takes every word for a target."""
    names = []

    def load_backend(name, backend, device):
        names.append(name)
        model = load_checkpoint(checkpoint)
        model.student.classifier.bias.data[0] -= 1000 * (name == "ready-multilingual")
        return open_backend(model, backend)

    monkeypatch.setattr("scd_hf.inference.extractor.load_backend", load_backend)
    return names


def languages(lines):
    return [json.loads(line)["language"] for line in lines.splitlines()]


def test_a_model_is_loaded_once_a_review_needs_it(loads):
    extract = TargetExtractor()
    assert extract([]) == loads == []
    assert extract(SPANISH) and loads == ["ready-multilingual"]
    extract([ENGLISH, SPANISH, ENGLISH])
    assert loads == ["ready-multilingual", "ready"]


def test_each_review_gets_what_its_model_gives_and_its_language(loads):
    texts = [ENGLISH, SPANISH, "", "Love it", GERMAN, ENGLISH]
    tagged = list(TargetExtractor().annotate({"text": text, "id": number} for number, text in enumerate(texts)))
    assert [record.pop("language") for record in tagged] == ["en", "es", "en", "en", "de", "en"]
    english, multilingual = TargetExtractor("ready"), TargetExtractor("ready-multilingual")
    for number, (record, text) in enumerate(zip(tagged, texts, strict=True)):
        (alone,) = (multilingual if number in (1, 4) else english).annotate([{"text": text, "id": number}])
        assert record == alone | {"targets": [pytest.approx(target, abs=2e-4) for target in alone["targets"]]}


def test_the_same_words_are_not_remembered_across_models(loads):
    rows = [{"text": "The keyboard.", "language": language} for language in ("en", "de")]
    first, second = TargetExtractor().annotate(rows)
    assert first["targets"] != second["targets"]


def test_an_inputs_own_column_stays_and_does_not_overrule_the_text(loads):
    rows = [{"text": SPANISH, "language": "en-US"}, {"text": GERMAN, "language": "german"}]
    assert [record["language"] for record in TargetExtractor().annotate(rows)] == ["en-US", "german"]
    assert loads == ["ready-multilingual"]


def test_each_input_has_its_own_main_language(loads, cli, tmp_path):
    (tmp_path / "en.txt").write_text(f"{ENGLISH}\n" * 5 + "Top\n")
    (tmp_path / "de.txt").write_text(f"Top\n{GERMAN}\n{GERMAN}\n")
    assert languages(cli("predict", "--input", tmp_path / "en.txt", tmp_path / "de.txt")[1]) == ["en"] * 6 + ["de"] * 3


def test_a_stream_and_a_stopped_job_give_what_a_file_gives(loads, cli, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("scd_hf.text.chunks.CHUNK_CHARACTERS", 200)
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "scd_hf")
    (tmp_path / "in.txt").write_text(f"{GERMAN}\n" * 30 + f"{ENGLISH}\nTop\n" * 6)
    whole = cli("predict", "--input", "in.txt")[1]
    assert languages(whole) == ["de"] * 30 + ["en", "de"] * 6
    with open("in.txt") as text, monkeypatch.context() as patch:
        patch.setattr("sys.stdin", text)
        assert cli("predict", "--input", "-")[1] == whole

    def stopping_at_english(chunks, *_):
        for chunk in chunks:
            yield chunk
            if chunk[-1]["text"] != GERMAN:
                raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("scd_hf.cli.predict.with_progress", stopping_at_english)
        assert cli("predict", "--input", "in.txt", "--output", "out.jsonl")[0] != 0
    assert cli("predict", "--input", "in.txt", "--output", "out.jsonl")[0] == 0
    assert "going on" in caplog.text and (tmp_path / "out.jsonl").read_text() == whole


def test_a_pickle_carries_the_models_only_when_asked(loads):
    extract = TargetExtractor()
    light = pickle.dumps(extract)
    expected = extract([ENGLISH, SPANISH])
    assert pickle.dumps(extract) == light
    assert pickle.loads(pickle.dumps(extract.load_all()))([ENGLISH, SPANISH]) == expected and len(loads) == 2


def test_one_model_is_that_of_the_main_language():
    assert resolve_model("auto", [GERMAN, SPANISH, ENGLISH, GERMAN]) == "ready-multilingual"
    assert resolve_model("auto", [ENGLISH, SPANISH, ENGLISH]) == resolve_model("auto", []) == "ready"
    assert resolve_model("ready-fast", [GERMAN]) == "ready-fast"
