"""The second promise: what commit ccddd26 stored opens whole."""

from pathlib import Path

import pandas as pd
import pytest
from released_checks import assert_holds, assert_run_goes_on, read_lines
from safetensors.torch import load_file
from transformers import pipeline

from scd_hf import TargetExtractor, load_corpus
from scd_hf.labelling.check_job import CheckJob
from scd_hf.labelling.report_tables import ReportTables


def read_table(path):
    return pd.read_csv(path, keep_default_na=False)


def reviews_of_problems(page):
    return read_table(f"{page}.problems.csv").set_index("problem")["reviews"].to_dict()


def test_a_checkpoint_with_a_statement_head_tags_as_it_did_and_keeps_its_weights(format_3):
    expected = format_3["records"]
    assert expected[0]["statements"] and expected[1]["implicit"] and expected[2]["signals"]
    texts, extractor = [record["text"] for record in expected], TargetExtractor("statements")
    assert_holds(list(extractor.annotate(texts)), expected)

    extractor.model.save_pretrained("saved-again")
    stored, again = (load_file(f"{folder}/model.safetensors") for folder in ("statements", "saved-again"))
    assert sorted(float(one.sum()) for one in stored.values()) == sorted(float(one.sum()) for one in again.values())
    for folder in ("statements", "saved-again"):
        spans = pipeline("token-classification", model=folder, aggregation_strategy="simple")(texts[0])
        assert [(span["word"], span["entity_group"]) for span in spans] == [("soup", "NEG"), ("screen", "POS")]


def test_a_broken_run_ends_with_the_settings_that_it_began_with(format_3, cli, caplog):
    assert_run_goes_on("broken-default", format_3["broken_runs"]["broken-default"], cli, caplog)


def test_adapting_that_broke_after_its_first_round_goes_on(format_3, cli, caplog):
    # The archive also holds the last phase. Its key covers probabilities, whose last bits differ among processors.
    (last_phase,) = Path("broken-adapting/progress").glob("statements-*")
    last_phase.unlink()
    assert_run_goes_on("broken-adapting", format_3["broken_runs"]["broken-adapting"] | {"finished": 1}, cli, caplog)


def test_a_stopped_predict_goes_on(format_3, cli, caplog):
    done = read_lines("long.jsonl.partial/records.jsonl")
    assert cli("predict", "--model", "statements", "--input", "long.txt", "--output", "long.jsonl")[0] == 0
    assert "afresh" not in caplog.text and 0 < len(done) < 200
    assert_holds(read_lines("long.jsonl"), done[:1] * 200)


@pytest.mark.parametrize("name", ["tagged.jsonl", "tagged.csv", "tagged.parquet"])
def test_tagged_records_are_read_reported_and_replaced(name, format_3, cli):
    then = format_3["tagged"][name]
    assert_holds(list(load_corpus(name)), then)
    assert cli("report", "--tagged", "--input", name, "--topic_model", "none", "--output", "next.html")[0] == 0
    statements = read_table("next.statements.csv")
    assert set(zip(statements["review"], statements["start"], statements["label"], strict=True)) == {
        (review, statement["start"], statement["label"])
        for review, record in enumerate(then, 1)
        for statement in record["statements"]
    }
    assert cli("predict", "--model", "statements", "--input", "few.csv", "--output", name)[0] == 0


def test_a_codebook_as_it_was_written_gives_its_counts(format_3, cli):
    assert cli(*format_3["report_command"], "--categories", "report.categories.csv", "--output", "next.html")[0] == 0
    assert_holds(reviews_of_problems("next"), reviews_of_problems("report"))


def test_an_edited_codebook_counts_under_its_new_names(format_3, cli):
    assert cli(*format_3["report_command"], "--categories", "edited.csv", "--output", "next.html")[0] == 0
    expected = reviews_of_problems("report")
    expected["Wifi drops"] = expected.pop("The wifi kept dropping")
    assert_holds(reviews_of_problems("next"), expected)
    assert reviews_of_problems("next").get("Parking is dear", 0) == 0
    assert "the price of parking" in Path("next.categories.csv").read_text(encoding="utf-8")


def test_checking_goes_on_from_the_evidence_tables_with_the_answers_and_the_skipped_card(format_3):
    job = CheckJob(ReportTables(Path("report.html")), Path("checks.csv"))
    assert_holds(job.status(), {name: format_3["checks"][name] for name in ("answers", "skipped", "random")})
    before = read_table("checks.csv").iloc[:, :-1]
    card = job.next_card()
    job.answer(card["key"], card["version"], card["answer"])
    assert read_table("checks.csv")[before.columns].head(len(before)).astype(str).equals(before.astype(str))
    assert job.status()["answers"] == format_3["checks"]["answers"] + 1


def test_corrections_still_correct_the_counts(format_3, cli):
    flags = ("--categories", "report.categories.csv", "--corrections", "checks.csv", "--output", "next.html")
    assert cli(*format_3["report_command"], *flags)[0] == 0
    assert reviews_of_problems("next")["Dirty"] >= reviews_of_problems("checked")["Dirty"]
    checked = read_table("next.checked.csv").set_index(["level", "name"])
    wifi, dirt = checked.loc[("problem", "The wifi kept dropping")], checked.loc[("problem", "Dirty")]
    # In truth, 30 of the 120 reviews complain of the wifi, and all of the dirt, which the tags never mark.
    assert wifi["estimate_low"] <= 30 <= wifi["estimate_high"] < dirt["estimate"]


@pytest.mark.parametrize("page", ["report", "checked"])
def test_a_report_takes_the_place_of_its_earlier_files_and_loses_no_note_in_them(page, format_3, cli):
    read_table(f"{page}.problems.csv").assign(owner="Kim").to_csv(f"{page}.problems.csv", index=False)
    before = {path.name: path.read_bytes() for path in Path().glob(f"{page}.*")}
    for _ in range(2):
        assert cli(*format_3["report_command"], "--where", "shop=B", "--output", f"{page}.html")[0] == 0
    assert set(read_table(f"{page}.reviews.csv")["shop"]) == {"B"}
    assert not Path(f"{page}.problem_groups.csv").exists()
    (folder,) = Path().glob(f"{page}.earlier*")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_an_edited_codebook_beside_its_page_is_not_replaced(format_3, cli):
    Path("edited.csv").replace("report.categories.csv")
    assert "report.categories.csv: has been edited" in cli(*format_3["report_command"], "--output", "report.html")[2]


def test_corrections_are_obeyed_although_the_found_names_have_changed(format_3, cli):
    assert cli(*format_3["report_command"], "--output", "plain.html")[0] == 0
    assert cli(*format_3["report_command"], "--corrections", "checks.csv", "--output", "next.html")[0] == 0
    assert reviews_of_problems("next")["Dirty"] == (read_table("checks.csv")["problem"] == "Dirty").sum()
    assert "Dirty" in set(read_table("next.categories.csv")["category"])
    plain, corrected = (read_table(f"{page}.topics.csv").set_index("topic")["NEG"] for page in ("plain", "next"))
    assert (corrected[plain.index] >= 0.9 * plain).all()
