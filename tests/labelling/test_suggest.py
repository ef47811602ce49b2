import csv
import json

from scd_hf import TargetExtractor, load_corpus
from scd_hf.labelling.suggest import most_informative


def test_frequent_uncertain_words_come_first_and_are_not_repeated_at_once():
    words = [{}, {"tea": 0.4}, {"soup": 0.4}, {"soup": 0.5}, {"bill": 0.1}]
    assert list(most_informative(words)) == [3, 1, 2, 4, 0]
    assert list(most_informative(words, done={2})) == [1, 3, 4, 0]


def test_suggestions_come_back_into_training_in_either_form(cli, checkpoint, demo, train_flags, tmp_path):
    ask = ("suggest", "--model", checkpoint, "--input", demo / "restaurants.txt", "--count", 7)
    records, tasks = tmp_path / "records.jsonl", tmp_path / "tasks.json"
    assert cli(*ask, "--output", records)[0] == cli(*ask, "--format", "label-studio", "--output", tasks)[0] == 0
    assert len(set(load_corpus(records)["text"])) == 7 and any(load_corpus(records)["targets"])

    code, _, errors = cli(*train_flags, "--target_labelled", tasks, "--output_dir", tmp_path / "early")
    assert code == 1 and "no labelled record" in errors  # Nobody has looked at these guesses yet.
    accepted = [{"data": task["data"], "annotations": task["predictions"]} for task in json.loads(tasks.read_text())]
    tasks.write_text(json.dumps(accepted))
    for file in (records, tasks):
        assert cli(*train_flags, "--target_labelled", file, "--output_dir", tmp_path / file.stem)[0] == 0
    assert (tmp_path / "records/model.safetensors").read_bytes() == (tmp_path / "tasks/model.safetensors").read_bytes()


def test_a_corrected_sheet_teaches_a_ready_model_which_keeps_its_other_heads(cli, demo, tmp_path, caplog):
    sheet, model = tmp_path / "sheet.csv", ("--model", "ready-fast")
    ask = ("suggest", *model, "--backend", "torch", "--input", demo / "restaurants.txt", "--count", 25)
    assert cli(*ask, "--format", "csv", "--output", sheet)[0] == 0
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert {row["label"] for row in rows} >= {"POS", "NEG"} and all(row["span"] in row["text"] for row in rows)
    with sheet.open("a") as file:
        file.writelines(
            f"We went there {when} Saturday.,Saturday,positive,\n" for when in ("last", "on", "one", "that")
        )

    flags = ("--target_labelled", sheet, "--encoder_backend", "torch", "--output_dir", tmp_path / "taught")
    assert cli("train", *model, *flags)[0] == 0
    (day,), (waiter,) = TargetExtractor(tmp_path / "taught", backend="torch")(
        ["We went last Saturday.", "The waiter was rude."]
    )
    assert day["text"] == "Saturday" and (waiter["label"], waiter["opinions"][0]["text"]) == ("NEG", "rude")

    tasks = json.loads(cli(*ask, "--format", "label-studio")[1])
    labels = {one["value"]["labels"][0] for task in tasks for one in task["predictions"][0]["result"]}
    assert "POS" in labels and all(f'<Label value="{label}"/>' in caplog.text for label in labels)


def test_an_edited_sheet_is_never_replaced_and_holds_no_formula(cli, checkpoint, tmp_path):
    (tmp_path / "reviews.txt").write_text("Nice lid;=1+1;but the handle is loose.\n=1+1 is what the manual says.\n")
    sheet = tmp_path / "sheet.csv"
    ask = ("suggest", "--model", checkpoint, "--input", tmp_path / "reviews.txt", "--output", sheet)
    assert cli(*ask)[0] == cli(*ask)[0] == 0
    assert ";'=1+1" in sheet.read_text() and ";=" not in sheet.read_text()
    assert set(load_corpus(sheet)["text"]) == set((tmp_path / "reviews.txt").read_text().splitlines())
    sheet.write_text(edited := sheet.read_text() + "Cold soup.,soup,,\n")
    code, _, errors = cli(*ask)
    assert code == 1 and "edited by hand" in errors and sheet.read_text() == edited


def test_labels_with_polarity_get_the_right_advice(cli, checkpoint, train_flags, tmp_path):
    (tmp_path / "sheet.csv").write_text("text,span,label\nCold soup.,soup,negative\n")
    flags = ("--target_labelled", tmp_path / "sheet.csv", "--output_dir", tmp_path / "out")
    assert "give sources with polarity" in cli(*train_flags, *flags)[2]
    assert "use a ready --model" in cli("train", "--model", checkpoint, *flags)[2]
