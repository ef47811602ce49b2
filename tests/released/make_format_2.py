"""Writes format-2.tar.xz. Its files must come from that release, so run it in a checkout of commit 69f177c:

PYTHONPATH=.:tests/released python make_format_2.py format-2.tar.xz
"""

import dataclasses
import json
import re
import shutil
from contextlib import closing, suppress
from itertools import product
from pathlib import Path
from unittest import mock

from make_format_1 import DEMO, SMALL, pack, write_encoder

from scd_hf import ScdTrainer, ScdTrainingArguments, TargetExtractor, load_corpus
from scd_hf.cli import main

THINGS = ("screen", "keyboard", "battery life", "soup", "waiter")
JUDGEMENTS = {"great": "POS", "excellent": "POS", "slow": "NEG", "small": "NEG"}
TEXTS = ["The soup is slow but the screen is great.", "It is small. The waiter is excellent but the keyboard is slow."]
HEADS = SMALL | {"projection_size": 16, "lstm_size": 8, "polarity_steps": 200, "opinion_steps": 300}
# A phase's name covers the feature statistics and the threshold, whose last bits differ between processors.
WITH_SOURCE = ["--source", "rest.txt", "--target", "unlabelled.txt", "--no_standardise", "--no_threshold"]
WITH_SOURCE += ["--encoder=encoder", "--projection_size=8", "--lstm_size=4", "--teacher_steps=20", "--round_steps=2"]
BROKEN_RUNS = {
    "broken-default": [*WITH_SOURCE, "--min_change=0"],
    "broken-eta": [*WITH_SOURCE, "--min_change=0", "--eta=0.5", "--student_steps=2"],
    "broken-adapting": ["--model", "ready-style", "--target", "unlabelled.txt", "--round_steps=2"],
}
GIVEN = [
    {},
    {"eta": 0.1},
    {"fine_tune": True},
    {"encoder": "encoder"},
    *({"method": name} for name in ("scd", "pseudo-label", "soft-prompt")),
    *({"preset": name} for name in ("fast", "multilingual", "benchmark", "benchmark-multilingual", "paper-bert")),
]


def span(text, word, **more):
    return {"start": text.index(word), "end": text.index(word) + len(word), "text": word, **more}


def reviews():
    for one, other, first, second in product(THINGS, THINGS, JUDGEMENTS, JUDGEMENTS):
        if one != other and first != second:
            text, pairs = f"The {one} is {first} but the {other} is {second}.", ((one, first), (other, second))
            targets = [span(text, thing, label=JUDGEMENTS[word], opinions=[span(text, word)]) for thing, word in pairs]
            yield {"text": text, "targets": targets, "implicit": []}
    for word in [*JUDGEMENTS] * 8:
        yield {
            "text": (text := f"It is {word}."),
            "targets": [],
            "implicit": [span(text, word, label=JUDGEMENTS[word])],
        }


def run(*command):
    assert main(list(command)) == 0


def write_corpora(records):
    def tagged(record):
        labels = {word: f"T-{target['label']}" for target in record["targets"] for word in target["text"].split()}
        return " ".join(f"{word}={labels.get(word, 'O')}" for word in record["text"].replace(".", " .").split())

    Path("source.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    Path("unlabelled.txt").write_text("".join(record["text"] + "\n" for record in records))
    Path("rest.txt").write_text("".join(f"{record['text']}####{tagged(record)}\n" for record in records[::4]))
    Path("data/benchmark").mkdir(parents=True)
    for name in ("laptop_train", "laptop_test", "rest_train", "rest_test"):
        shutil.copy("rest.txt", f"data/benchmark/{name}.txt")
    rows = (f"{record['text']},{'AB'[number % 2]},{number % 5 + 1}\n" for number, record in enumerate(records))
    Path("reviews.csv").write_text("".join(["text,shop,stars\n", *rows]))


def write_checkpoints(records):
    from scd_hf.inference import ready
    from scd_hf.modeling.encoders import load_transformer

    args = ScdTrainingArguments(output_dir="heads", disable_tqdm=True, method="source-only", **HEADS)
    trainer = ScdTrainer(args=args, source_dataset=records)
    trainer.train()
    trainer.save_model()
    model = trainer.model
    model.student.decision.threshold.fill_(-0.5)
    model.config.span_reach = 0.5
    ready.save_heads(model, "ready-style")
    ready.on_encoder(Path("ready-style"), load_transformer("encoder", model.config.encoder_layers)).save_pretrained(
        "ready-style"
    )
    for path in Path().glob("ready-style.*"):
        path.unlink()
    run("train", "--model", "ready-style", "--target", "unlabelled.txt", "--round_steps=4", "--output_dir", "adapted")
    return {name: list(TargetExtractor(name).annotate(TEXTS)) for name in ("heads", "ready-style", "adapted")}


def write_broken_run(folder, flags):
    """It keeps its phases up to the first round."""
    with mock.patch("scd_hf.storage.run_folder.drop_progress"):
        run("train", *flags, "--output_dir", "whole")
    shutil.copytree("whole/progress", f"{folder}/progress", ignore=shutil.ignore_patterns("round-[2-9]*"))
    history = json.loads(Path("whole/training_log.json").read_text())
    shutil.rmtree("whole")
    return {"flags": flags, "history": history, "finished": len(list(Path(folder).glob("*/*.safetensors")))}


def write_benchmark():
    command = ["benchmark", "--data_dir", "data", "--output_dir", "results", "--pairs", "L-R", "--seeds", "1"]
    command += ["--workers", "1", "--methods", "scd", "pseudo-label", *(f"--{k}={v}" for k, v in SMALL.items())]
    run(*command)
    shutil.rmtree("results/phases")
    return command


def write_labels():
    from scd_hf.labelling.candidates import candidates
    from scd_hf.labelling.job import Job

    with closing(
        Job(TargetExtractor("heads"), candidates("", load_corpus("reviews.csv")), Path("labels.jsonl"))
    ) as job:
        for _ in range(6):
            card = job.next_card()
            job.answer(card["text"], card["targets"], None)
        job.answer(job.next_card()["text"], None, None, is_skipped=True)
    run("suggest", "--model", "heads", "--input", "reviews.csv", "--count=6", "--format=csv", "--output", "labels.csv")
    return {name: list(load_corpus(name)) for name in ("labels.jsonl", "labels.csv")}


def write_report():
    run("predict", "--model", "heads", "--input", "reviews.csv", "--output", "tagged.jsonl")
    run("report", "--tagged", "--input", "tagged.jsonl", "--topic_model", "none", "--output", "report.html")
    topics = Path("report.grouping.csv").read_bytes()
    Path("topics.csv").write_bytes(re.sub(rb'\n"(screen|keyboard)",', b'\n"hardware",', topics))


def write_broken_job(model):
    """Stopped after its first chunk of 200,000 characters."""
    from scd_hf.storage.partial_output import PartialOutput

    Path("long.txt").write_text(f"{' '.join(TEXTS * 10)}\n" * 200)
    append = PartialOutput.append

    def append_and_stop(*arguments):
        append(*arguments)
        raise KeyboardInterrupt

    with mock.patch.object(PartialOutput, "append", append_and_stop), suppress(KeyboardInterrupt):
        main(["predict", "--model", model, "--input", "long.txt", "--output", "long.jsonl"])
    assert Path("long.jsonl.partial/state.json").exists()


def resolved_settings():
    from scd_hf.training.settings import Settings

    for given, has_sources in product(GIVEN, (True, False)):
        args = ScdTrainingArguments(has_sources=has_sources, **given)
        values = {field.name: getattr(args, field.name) for field in dataclasses.fields(Settings)}
        yield {"given": given, "has_source": has_sources, "resolved": values}


def write_all():
    records = list(reviews())
    write_corpora(records)
    write_encoder([*(record["text"] for record in records), (DEMO / "new_reviews.txt").read_text()])
    expected = {"texts": TEXTS, "records": write_checkpoints(records), "settings": list(resolved_settings())}
    expected["broken_runs"] = {folder: write_broken_run(folder, flags) for folder, flags in BROKEN_RUNS.items()}
    expected |= {"benchmark_command": write_benchmark(), "labels": write_labels()}
    write_report()
    write_broken_job("heads")
    Path("expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    pack(write_all)
