"""The recipe and its data, on the real corpora."""

from itertools import pairwise

import pytest

from scd_hf import TargetExtractor
from scd_hf.benchmark.statements import sentence_scores
from scd_hf.benchmark.wild import FAR
from scd_hf.inference import ready
from scd_hf.ready import model_labelled, recipe, statement_recipe
from scd_hf.ready.corpora import FAMILIES, MODEL_LABELLED_FAMILIES
from scd_hf.ready.languages import FOREIGN_CORPORA, foreign_records, teaching_targets
from scd_hf.ready.mixtures import mixtures
from scd_hf.training.caches import Caches


def test_each_label_finds_its_text_and_is_on_its_domains_list(shared_data):
    lists, records = model_labelled.problem_lists(), model_labelled.training_records(shared_data, (), is_english=False)
    assert {record["domain"] for record in records} >= lists.keys() and len(lists) >= 24
    for record in records:
        statements = record.get("statements", [])
        assert all(span["text"].strip() and span["end"] <= len(record["text"]) for span in statements)
        assert all(first["end"] <= second["start"] for first, second in pairwise(statements))
        if listed := {(one["label"], one["problem"]) for one in lists.get(record["domain"], ())}:
            assert all(
                one["problem"] in ("verdict", "other") or (one["label"], one["problem"]) in listed for one in statements
            )


def test_a_held_out_family_or_language_teaches_nothing(shared_data):
    kept = model_labelled.training_records(shared_data, ("apps", "books", "fr"), is_english=False)
    domains = {record["domain"] for record in kept}
    assert "pet_insurers" in domains and domains.isdisjoint({"apps", "books", "goods", "insurers_fr"})
    (german,) = (corpus for corpus in FOREIGN_CORPORA if corpus.name == "GERestaurant")
    counts = [len(list(foreign_records(shared_data, german, held_out))) for held_out in (["de"], ["restaurants"], [])]
    assert counts == [0, 0, german.sentences]


def test_the_far_teachers_know_only_english_or_only_goods_and_adapt_to_no_scored_review(shared_data):
    languages, domains = FAR
    assert not any(list(foreign_records(shared_data, corpus, languages)) for corpus in FOREIGN_CORPORA)
    kept = {record["domain"] for record in model_labelled.training_records(shared_data, languages, is_english=False)}
    assert "apps" in kept and kept.isdisjoint(model_labelled.LANGUAGE_OF)
    kept = {record["domain"] for record in model_labelled.training_records(shared_data, domains, is_english=True)}
    assert kept and all("goods" in model_labelled.FAMILIES_OF[domain] for domain in kept)
    unlabelled = {review["text"] for review in model_labelled.unlabelled_reviews(shared_data, "apps")}
    assert unlabelled and unlabelled.isdisjoint(
        one["text"] for one in model_labelled.public_reviews(shared_data, "apps")
    )


def test_the_recipe_builds_heads_that_load_as_a_ready_model(shared_data, tiny_encoder, tmp_path, monkeypatch):
    steps = dict.fromkeys(("teacher_steps", "polarity_steps", "opinion_steps"), 3)
    small = {"encoder": tiny_encoder, "encoder_layers": [1], "projection_size": 8, "lstm_size": 4, **steps}
    monkeypatch.setitem(recipe.RECIPES, "ready", recipe.RECIPES["ready"] | small)
    monkeypatch.setattr(model_labelled, "training_records", lambda *_, **__: model_labelled.own_sentences()[:50])
    monkeypatch.setattr(statement_recipe, "STEPS", 3)
    held_out = {*FAMILIES, *MODEL_LABELLED_FAMILIES} - {"books"}
    model = recipe.train_ready("ready", shared_data, caches := Caches(), held_out)
    ready.save_heads(model, tmp_path / "heads")
    loaded = ready.on_encoder(tmp_path / "heads", next(iter(caches.encoders.values())))
    assert loaded.student.decision.threshold == pytest.approx(recipe.THRESHOLDS["ready"])
    (record,) = TargetExtractor(loaded).annotate(["The screen is great."])
    assert record.keys() == {"text", "targets", "implicit", "statements", "signals", "passed_over"}


def test_complaints_are_scored_by_the_sentence():
    text = "Bad. Good. Late."
    bad, good, late = ({"start": start, "end": start + 3, "label": "NEG"} for start in (0, 5, 11))
    gold = [{"text": text, "statements": [bad, good | {"label": "POS"}, late]}, {"text": "Unlabelled."}]
    found = [{"text": text, "statements": [bad, good]}, {"text": "Unlabelled.", "statements": [bad]}]
    assert sentence_scores(found, gold) == {"complaint_f1": 0.5, "praise_f1": 0.0}


def test_written_texts_are_held_out_by_trade_and_by_language():
    def kept(key, *arguments):
        return {record[key] for record in model_labelled.written_records(*arguments)}

    assert kept("domain") - kept("domain", ["drugs", "goods"]) == {"health", "goods"}
    assert kept("language", (), True) == {"en", "hi-Latn"} and kept("language", FAR[0]) == {"en"}
    assert not model_labelled.written_records([model_labelled.OWN])


def test_no_statement_of_a_written_text_or_a_mixture_lies_in_another_voice():
    written = model_labelled.written_records()
    for record in (*written, *mixtures(written)):
        spans = sorted((span["start"], span["end"]) for span in record["statements"] + record["voice_spans"])
        assert all(record["text"][start:end].strip() for start, end in spans), record["text"]
        assert all(first[1] <= second[0] for first, second in pairwise(spans)), record["text"]


def test_a_translated_sentence_that_judges_without_a_target_teaches_the_tagger_nothing(shared_data):
    def without_target(read, name):
        corpus = next(corpus for corpus in FOREIGN_CORPORA if corpus.name == name)
        return sum(bool(one["polarities"]) and not one["targets"] for one in read(shared_data, corpus, ()))

    assert without_target(teaching_targets, "M-ABSA laptop, translated") == 0
    assert without_target(teaching_targets, "GERestaurant") == without_target(foreign_records, "GERestaurant") > 0


def test_the_tagger_learns_no_article_as_part_of_a_target(shared_data):
    corpus = next(corpus for corpus in FOREIGN_CORPORA if corpus.name == "OpeNER Spanish")
    targets = [
        (record["text"], one) for record in teaching_targets(shared_data, corpus, ()) for one in record["targets"]
    ]
    assert len(targets) > 500 and all(text[one["start"] : one["end"]] == one["text"] for text, one in targets)
    assert not [one for _, one in targets if one["text"].lower().startswith(("el ", "las "))]
