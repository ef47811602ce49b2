import json

from scd_hf import load_corpus
from scd_hf.labelling.suggest import choose_sentences


def tagged(*sentences):
    return [[{"start": 0, "end": len(term), "text": term, "label": "ASP"} for term in terms] for terms in sentences]


def test_disputed_sentences_come_first_and_cover_different_terms():
    teacher = tagged(["soup"], [], [], [], [], [])
    student = tagged(["soup"], ["soup"], ["Soup"], ["tea"], ["tea"], [])
    assert choose_sentences(teacher, student, 9) == [1, 3, 2, 4, 0, 5]
    assert choose_sentences(teacher, student, 2) == [1, 3]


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


def test_without_disagreement_the_commonest_targets_come_first():
    both = tagged([], ["tea"], ["soup"], ["soup"])
    assert choose_sentences(both, both, 3) == [2, 1, 3]
