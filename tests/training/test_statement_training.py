import json
from itertools import product

import pytest

from scd_hf import InputError, ScdTrainer, ScdTrainingArguments, TargetExtractor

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
