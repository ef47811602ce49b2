"""Polarity, opinion words and tidy spans, on a grammar small enough for a tiny encoder."""

import re
from itertools import product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from scd_hf import TargetExtractor
from scd_hf.modeling.decision import decide, widened
from scd_hf.modeling.tidy import FUNCTION_WORD, HYPHEN, MARK, PLAIN
from scd_hf.ready.conventions import Conventions
from scd_hf.training.selection import labelled_sentences

THINGS = ("screen", "keyboard", "battery", "soup")
JUDGEMENTS = {"great": "POS", "excellent": "POS", "slow": "NEG", "small": "NEG"}


def span(text, word, **more):
    return {"start": text.index(word), "end": text.index(word) + len(word), "text": word, **more}


def review(text, *pairs, implicit=()):
    targets = [span(text, thing, label=JUDGEMENTS[word], opinions=[span(text, word)]) for thing, word in pairs]
    return {"text": text, "targets": targets, "implicit": [span(text, w, label=JUDGEMENTS[w]) for w in implicit]}


REVIEWS = [
    review(f"the {one} is {first} but the {other} is {second}", (one, first), (other, second))
    for one, other, first, second in product(THINGS, THINGS, JUDGEMENTS, JUDGEMENTS)
    if one != other and first != second
] + [review(f"it is {word}", implicit=[word]) for word in JUDGEMENTS] * 10


@pytest.fixture(scope="module")
def folder(new_trainer):
    steps = {"polarity_steps": 120, "opinion_steps": 120, "teacher_steps": 40, "learning_rate": 0.01}
    sizes = {"projection_size": 24, "lstm_size": 16, "feature_dropout": 0.0}
    silent = [{"text": "it is small", "targets": []}] * 40  # These label no opinions, and must not teach that.
    trainer = new_trainer(source_dataset=REVIEWS + silent, method="source-only", filter_source=False, **steps, **sizes)
    trainer.train()
    trainer.save_model()
    assert trainer.evaluate(REVIEWS)["eval_f1"] > 0.95
    return trainer.args.output_dir


def test_each_target_gets_its_own_polarity_and_opinion(folder):
    record, other = TargetExtractor(folder).annotate(["the soup is slow but the screen is great", "It is small"])
    assert [(one["text"], one["label"], one["opinions"]) for one in record["targets"]] == [
        ("soup", "NEG", [{"start": 12, "end": 16, "text": "slow"}]),
        ("screen", "POS", [{"start": 35, "end": 40, "text": "great"}]),
    ]
    assert [(one["text"], one["label"]) for one in record["implicit"] + other["implicit"]] == [("small", "NEG")]


def test_the_pipeline_gives_the_polarity_as_the_entity(folder):
    tag = pipeline("token-classification", model=folder, aggregation_strategy="simple")
    found = tag("the soup is slow but the screen is great")
    assert [(one["word"], one["entity_group"]) for one in found] == [("soup", "NEG"), ("screen", "POS")]
    assert tag([" ", "\u200b"]) == [[], []]


def test_labels_of_the_input_never_pass_for_findings(folder, checkpoint):
    labelled = [{"text": "", "targets": [], "implicit": []}, REVIEWS[-1]]
    assert next(TargetExtractor(folder).annotate(labelled)) == {"text": "", "targets": [], "implicit": []}
    assert [record.keys() for record in TargetExtractor(checkpoint).annotate(labelled)] == [{"text", "targets"}] * 2


def test_an_opinion_whose_target_is_in_another_sentence_becomes_implicit():
    first, second = labelled_sentences([review("We had the soup. It was great.", ("soup", "great"))])
    assert first["targets"][0]["opinions"] == first["implicit"] == second["targets"] == []
    assert second["implicit"] == [{"start": 7, "end": 12, "text": "great", "label": "POS"}]
    assert "implicit" not in labelled_sentences([{"text": "Fine.", "targets": []}])[0]


@pytest.mark.parametrize(("weight", "expected"), [(2.0, "NEU"), (0.5, "POS")])
def test_the_weight_of_neutral_decides_a_doubtful_polarity(new_trainer, weight, expected):
    text = "the soup is small"
    source = [{"text": text, "targets": [span(text, "soup", label=label)]} for label in ("POS", "NEU")]
    settings = {"polarity_steps": 30, "teacher_steps": 30, "learning_rate": 0.01, "feature_dropout": 0.0}
    trainer = new_trainer(source_dataset=source, method="source-only", neutral_weight=weight, **settings)
    trainer.train()
    assert [target["label"] for target in trainer.predict([text]).predictions[0]] == [expected]


def test_the_filter_spares_opinions_without_a_target(new_trainer):
    source = [REVIEWS[0], REVIEWS[-1], {"text": "it is here", "targets": []}]
    assert len(new_trainer(source_dataset=source, filter_source=True).run.domains.sources[0].text) == 2
    assert len(new_trainer(source_dataset=source, preset="benchmark").run.domains.sources[0].text) == 1


def tidied(classes, margins):
    logits, lengths = torch.zeros(len(classes), 3), torch.tensor([len(classes)])
    decided = decide(logits, lengths, torch.tensor(margins, dtype=torch.float), torch.tensor(classes))
    return "".join("OBI"[tag] for tag in decided.argmax(1))


@pytest.mark.parametrize(
    ("classes", "margins", "tags"),
    [
        ([PLAIN, HYPHEN, PLAIN], [2, -5, -1], "BII"),  # wi-fi
        ([PLAIN, HYPHEN, PLAIN], [1, 5, -3], "OOO"),  # user-friendly
        ([FUNCTION_WORD, PLAIN], [3, -3], "OO"),  # they fit
        ([FUNCTION_WORD, PLAIN, PLAIN, FUNCTION_WORD, PLAIN], [1] * 5, "OBIII"),  # the end of the book
        ([FUNCTION_WORD, MARK, PLAIN], [1] * 3, "BII"),  # a/c
        ([FUNCTION_WORD, MARK], [1, -1], "OO"),  # it.
    ],
)
def test_spans_are_those_that_a_person_would_mark(classes, margins, tags):
    assert tidied(classes, margins) == tags


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([PLAIN, FUNCTION_WORD]), st.sampled_from([-2, 3])), min_size=1, max_size=9))
def test_tidying_drops_leading_function_words_and_nothing_else(words):
    expected = ""
    for word_class, margin in words:
        is_open = expected[-1:] in ("B", "I")
        expected += "O" if margin < 0 else "I" if is_open else "B" if word_class == PLAIN else "O"
    assert tidied(*map(list, zip(*words, strict=True))) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("TnO", min_size=1, max_size=6), min_size=1, max_size=3))
def test_near_words_join_a_target_of_their_own_sentence_and_make_none(sentences):
    margin = torch.tensor([{"T": 0.1, "n": -0.4, "O": -0.6}[word] for word in "".join(sentences)])
    marked = widened(margin, torch.tensor([len(sentence) for sentence in sentences]), slack=0.5) > 0
    runs = [run for sentence in sentences for run in re.findall("[Tn]+|O", sentence)]
    assert marked.tolist() == ["T" in run for run in runs for _ in run]


def test_only_a_hyphen_between_two_words_joins_them(new_trainer, tmp_path):
    (tmp_path / "vectors.txt").write_text("".join(f"{word} 0 1\n" for word in ("the", "wi", "fi", "x", "-", "–")))
    model = new_trainer(encoder=str(tmp_path / "vectors.txt")).model
    classes = model.word_classes(**model.tokenizer("The wi-fi - fi- -fi", return_tensors="pt"))
    assert classes.tolist() == [FUNCTION_WORD, PLAIN, HYPHEN, PLAIN] + [PLAIN] * 5


@pytest.mark.parametrize(("is_usual", "expected"), [((True, False), ["soup"]), ((False, True), ["soup", "screen"])])
def test_of_two_conventions_the_usual_one_is_kept(new_trainer, is_usual, expected):
    text = "the soup is slow but the screen is great"
    narrow, wide = review(text, ("soup", "slow")), review(text, ("soup", "slow"), ("screen", "great"))
    source = [narrow | {"corpus": 0}, wide | {"corpus": 1}]
    settings = {"teacher_steps": 120, "learning_rate": 0.01, "feature_dropout": 0.0, "polarity_steps": 1}
    trainer = new_trainer(source_dataset=source, method=Conventions(is_usual), opinion_steps=1, **settings)
    trainer.train()
    assert [target["text"] for target in TargetExtractor(trainer.model)(text)] == expected
    assert not any("corrections" in name for name in trainer.model.state_dict())
