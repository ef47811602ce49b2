"""Writes format-3.tar.xz. Its files must come from that release, so run it in a checkout of commit ccddd26:

PYTHONPATH=.:tests/released python make_format_3.py format-3.tar.xz
"""

import json
import shutil
from pathlib import Path

import pandas as pd
from make_format_1 import pack, write_encoder
from make_format_2 import (
    HEADS,
    TEXTS,
    WITH_SOURCE,
    reviews,
    run,
    span,
    write_broken_job,
    write_broken_run,
    write_corpora,
)

from scd_hf import ScdTrainer, ScdTrainingArguments, TargetExtractor, load_corpus

LEAVING = "I will never come back."
BROKEN_RUNS = {
    "broken-default": [*WITH_SOURCE, "--min_change=0", "--student_steps=2", "--polarity_steps=2"],
    "broken-adapting": ["--model", "statements", "--target", "unlabelled.txt", "--round_steps=2"],
}
# A target, and what is said of it.
COMPLAINTS = (
    ("wifi", "kept dropping"),
    ("coffee", "was cold and bitter"),
    ("seats", "were hard and narrow"),
    ("showers", "had a long queue"),
)
PRAISE = (("staff", "were kind and quick"), ("view", "was wide and lovely"))
ENDINGS = ("", " again", " today", " all day", " as usual")
REPORT = ["report", "--tagged", "--input", "lounges.jsonl", "--topic_model", "none"]
COLUMNS = ["--group_by", "shop", "--date_column", "date", "--rating_column", "stars", "--compare", "A", "B"]


def with_statements(record):
    text = record["text"]
    labels = [one["label"] for one in record["targets"] or record["implicit"]]
    clauses = text.removesuffix(".").split(" but ")
    statements = [span(text, clause, label=label) for clause, label in zip(clauses, labels, strict=True)]
    return record | {"statements": statements, "signals": []}


def write_checkpoint():
    leaving = {"text": LEAVING, "targets": [], "implicit": [], "statements": []}
    leaving |= {"signals": [span(LEAVING, LEAVING, label="LEAVING")]}
    records = [*map(with_statements, reviews()), *[leaving] * 20]
    write_corpora(records)
    write_encoder(record["text"] for record in records)
    settings = HEADS | {"method": "source-only", "statement_steps": 300, "disable_tqdm": True}
    trainer = ScdTrainer(args=ScdTrainingArguments(output_dir="statements", **settings), source_dataset=records)
    trainer.train()
    trainer.save_model()
    return list(TargetExtractor("statements").annotate([*TEXTS, LEAVING]))


def write_tagged():
    cons = ['=The soup is slow; "+small"', "", "It is small."]
    few = pd.DataFrame({"id": ["007", "8", "9"], "text": [*TEXTS, LEAVING], "cons": cons})
    few.to_csv("few.csv", index=False)
    names = ("tagged.jsonl", "tagged.csv", "tagged.parquet")
    for name in names:
        run("predict", "--model", "statements", "--input", "few.csv", "--complaint_column", "cons", "--output", name)
    return {name: list(load_corpus(name)) for name in names}


def lounge_review(number):
    """A complaint and praise that are tagged, and a complaint that is not. Every tenth has a bare verdict too."""
    said = {"NEG": COMPLAINTS[number % 4], "POS": PRAISE[number % 7 % 2]}
    clauses = {label: f"The {' '.join(words)}{ENDINGS[number % 5]}" for label, words in said.items()}
    text = f"{clauses['NEG']}. {clauses['POS']}. Nobody cleaned table {number}."
    statements = [span(text, clause, label=label, score=0.9) for label, clause in clauses.items()]
    if number % 10 == 0:
        text += " Terrible."
        statements.append(span(text, "Terrible", label="NEG", score=0.9))
    targets = [span(text, words[0], label=label, score=0.9) for label, words in said.items()]
    columns = {"shop": "AB"[number % 3 % 2], "date": f"2024-{number // 10 + 1:02}-15", "stars": number % 5 + 1}
    return {"text": text, "targets": targets, "statements": statements, "signals": [], **columns}


def write_edited_codebook():
    """As a spreadsheet saves it: a problem is renamed, and a row is added."""
    table = pd.read_csv("report.categories.csv", keep_default_na=False)
    table.loc[table["category"].str.contains("wifi"), "category"] = "Wifi drops"
    table.loc[len(table)] = ["Parking is dear", "Parking", "NEG", "the price of parking", "", ""]
    table.to_csv("edited.csv", index=False, sep=";")


def write_checks():
    from scd_hf.labelling.check_job import CheckJob
    from scd_hf.labelling.report_tables import ReportTables

    job = CheckJob(ReportTables(Path("report.html")), Path("checks.csv"))
    for _ in range(60):
        card = job.next_card()
        points = card["answer"]
        if "Nobody" in card["parts"][0]["text"]:
            points = [{"start": card["start"], "end": card["end"], "label": "NEG", "topic": "Dirt", "problem": "Dirty"}]
        job.answer(card["key"], card["version"], points)
    job.skip(job.next_card()["key"], True)
    return job.status()


def write_reports():
    Path("lounges.jsonl").write_text("".join(json.dumps(lounge_review(number)) + "\n" for number in range(120)))
    run(*REPORT, *COLUMNS, "--output", "report.html")
    write_edited_codebook()
    status = write_checks()
    run(*REPORT, *COLUMNS, "--corrections", "checks.csv", "--output", "checked.html")
    return {"report_command": REPORT, "column_flags": COLUMNS, "checks": status}


def write_all():
    expected = {"records": write_checkpoint(), "tagged": write_tagged()}
    expected["broken_runs"] = {folder: write_broken_run(folder, flags) for folder, flags in BROKEN_RUNS.items()}
    write_broken_job("statements")
    expected |= write_reports()
    shutil.rmtree("data")
    Path("expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    pack(write_all)
