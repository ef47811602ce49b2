import json
import random
from itertools import product

import pytest
import torch

from scd_hf import InputError, ScdTrainer, ScdTrainingArguments, TargetExtractor
from scd_hf.training.statement_guard import hold_counts

THINGS = ("screen", "keyboard", "soup")
JUDGEMENTS = {"great": "POS", "slow": "NEG"}
SMALL = {"projection_size": 24, "lstm_size": 16, "feature_dropout": 0.0, "learning_rate": 0.01, "teacher_steps": 5}
SMALL |= {"method": "source-only", "statement_steps": 80, "polarity_steps": 5}


def clauses(*pairs):
    texts = [f"the {thing} is {word}" for thing, word in pairs]
    text = " but ".join(texts)
    spans = [{"start": text.index(one), "end": text.index(one) + len(one)} for one in texts]
    statements = [span | {"label": JUDGEMENTS[word]} for span, (_, word) in zip(spans, pairs, strict=True)]
    return {"text": text, "statements": statements, "signals": []}


PAIRS = list(product(THINGS, JUDGEMENTS))
LEAVING = {"text": "never again", "statements": [], "signals": [{"start": 0, "end": 11, "label": "LEAVING"}]}
MARKED = [clauses(one, other) for one, other in product(PAIRS, PAIRS) if one != other]
MARKED += [*(clauses(pair) for pair in PAIRS), clauses() | {"text": "it is a laptop"}, LEAVING] * 4


def found_by(model, text):
    (record,) = TargetExtractor(model).annotate([text])
    return [(span["text"], span["label"]) for span in record["statements"] + record["signals"]]


def test_a_source_of_statements_alone_trains_the_head(cli, train_flags, tmp_path):
    (tmp_path / "marked.jsonl").write_text("".join(json.dumps(record) + "\n" for record in MARKED))
    flags = [f"--{name}={value}" for name, value in SMALL.items()]
    code, _, errors = cli(*train_flags, *flags, "--source", tmp_path / "marked.jsonl", "--output_dir", tmp_path / "m")
    assert code == 0, errors
    assert found_by(tmp_path / "m", "It is a laptop\nThe soup is slow but the screen is great\nNever again") == [
        ("The soup is slow", "NEG"),
        ("the screen is great", "POS"),
        ("Never again", "LEAVING"),
    ]


def test_polarities_without_offsets_teach_whole_sentences(new_trainer, laptops):
    rough = [{"text": f"the {thing} is {word}", "polarities": [JUDGEMENTS[word]]} for thing, word in PAIRS]
    rough += [{"text": "it is a laptop", "polarities": []}]
    trainer = new_trainer(source_dataset=laptops + rough, **SMALL)
    trainer.train()
    assert found_by(trainer.model, "It is a laptop\nThe soup is slow") == [("The soup is slow", "NEG")]


def test_signals_without_any_statements_are_refused(new_trainer, laptops):
    with pytest.raises(InputError, match="labels signals but no statements"):
        new_trainer(source_dataset=[record | {"signals": []} for record in laptops])


def test_statements_without_any_targets_are_refused(new_trainer):
    with pytest.raises(InputError, match="labels statements but no targets"):
        new_trainer(source_dataset=MARKED)


def test_a_corrected_polarity_turns_its_statement_and_no_other(new_trainer, monkeypatch, tmp_path):
    def target(thing, word, label):
        return {"text": f"the {thing} is {word}", "targets": [{"start": 4, "end": 4 + len(thing), "label": label}]}

    source = [target(thing, word, JUDGEMENTS[word]) | clauses((thing, word)) for thing, word in PAIRS]
    trainer = new_trainer(source_dataset=source, **SMALL | {"teacher_steps": 30, "statement_steps": 30})
    trainer.train()

    def learn(records):
        args = ScdTrainingArguments(tmp_path, overwrite_output_dir=True, disable_tqdm=True)
        taught = ScdTrainer(trainer.model, args, target_labelled_dataset=records)
        taught.train()
        return [phase["stage"] for phase in taught.history]

    agreeing = [target(thing, word, JUDGEMENTS[word]) for thing, word in PAIRS]
    assert "statements" not in learn(agreeing)
    monkeypatch.setattr("scd_hf.methods.target_labels.STEPS", 40)
    monkeypatch.setattr("scd_hf.methods.target_labels.LEARNING_RATE", 0.2)
    assert "statements" in learn([*agreeing[:-1], target("soup", "slow", "POS")])
    found = TargetExtractor(trainer.model)(["the soup is slow", "the screen is slow"])
    assert [[one["label"] for one in targets] for targets in found] == [["POS"], ["NEG"]]


@pytest.fixture(scope="module")
def teacher(new_trainer, laptops):
    trainer = new_trainer(source_dataset=laptops + MARKED, **SMALL | {"teacher_steps": 40})
    trainer.train()
    trainer.save_model()
    return trainer.args.output_dir


def rated_reviews(stars):
    """Each has a sentence that the teacher knows, and one with a word that it does not, which goes with the first."""
    unknown = {"POS": "love", "NEG": "cold"}
    return [
        {"text": f"The {thing} is {word}\n{other.title()} {unknown[label]} {number}", "Stars": stars(label)}
        for number, (thing, other, (word, label)) in enumerate(list(product(THINGS, THINGS, JUDGEMENTS.items())) * 14)
    ]


@pytest.mark.parametrize("kind", ["none", "right", "backwards", "noise"])
def test_adapting_keeps_what_the_head_knew_whatever_the_stars(kind, teacher, cli, tmp_path):
    draw = random.Random(0)
    stars = {"right": {"POS": 5, "NEG": 1}.get, "backwards": {"POS": 1, "NEG": 5}.get}
    reviews = rated_reviews(stars.get(kind, lambda label: draw.randint(1, 5)))
    (tmp_path / "reviews.jsonl").write_text("".join(json.dumps(review) + "\n" for review in reviews))
    flags = ["--target", tmp_path / "reviews.jsonl", "--rounds", 1, "--output_dir", tmp_path / "m"]
    code, _, errors = cli("train", "--model", teacher, *flags, *["--rating_column", "stars"] * (kind != "none"))
    assert code == 0, errors
    assert json.loads((tmp_path / "m" / "training_log.json").read_text())[-1]["stage"] == "statements"
    known = "\n".join(f"The {thing} is {word}" for thing, word in PAIRS) + "\nNever again"
    assert found_by(tmp_path / "m", known) == found_by(teacher, known)
    assert len(found_by(teacher, known)) == len(PAIRS) + 1
    config = TargetExtractor(tmp_path / "m").model.config
    assert (config.feature_dropout, config.word_dropout) == (0, 0)


@pytest.mark.parametrize("wanted", [0, 1, 2, 4])
def test_an_adapted_head_is_held_to_the_teachers_counts(wanted, teacher):
    head = TargetExtractor(teacher).model.heads["statements"]
    bias = head.sentence_classifier[-1].bias.clone()
    student = torch.tensor([[3.0, 1.0], [0.5, -9.0], [-0.5, -9.0], [-4.0, -9.0]])
    of_teacher = torch.tensor([[1.0 if row < wanted else -1.0, 1.0 if row == 3 else -1.0] for row in range(4)])
    held = hold_counts(head, student, of_teacher)
    assert (held > 0).sum(0).tolist() == [wanted, 1] and held[:, 1].equal(student[:, 1])
    moved = head.sentence_classifier[-1].bias - bias
    assert torch.allclose(moved[:2], (held - student)[0], atol=1e-6) and not moved[2:].any()


def test_a_statement_head_that_drifts_stays_as_it_was(teacher, monkeypatch, tmp_path, caplog):
    monkeypatch.setattr("scd_hf.methods.self_training.STATEMENT_LEARNING_RATE", 30.0)
    args = ScdTrainingArguments(tmp_path, rounds=1, round_steps=4, disable_tqdm=True)
    trainer = ScdTrainer(teacher, args, target_dataset=rated_reviews(len))
    trainer.train()
    assert "The statements drifted" in caplog.text
    adapted, given = (model.heads["statements"] for model in (trainer.model, TargetExtractor(teacher).model))
    assert all(one.equal(other) for one, other in zip(adapted.parameters(), given.parameters(), strict=True))


def test_stars_that_nothing_would_read_are_refused(new_trainer, teacher, checkpoint):
    with pytest.raises(InputError, match="train on the source first"):
        new_trainer(rating_column="stars")
    for model, column, message in ((checkpoint, "stars", "the model has none"), (teacher, "mark", "found: .*'Stars'")):
        with pytest.raises(InputError, match=message):
            ScdTrainer(model, ScdTrainingArguments(rating_column=column), target_dataset=rated_reviews(len))
