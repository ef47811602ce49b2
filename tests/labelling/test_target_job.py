"""The labelling page's server and files, without a browser."""

import json
import mimetypes
import random
import shlex
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import torch

from scd_hf import InputError, ScdForTokenClassification, TargetExtractor, load_corpus
from scd_hf.labelling.candidates import candidates
from scd_hf.labelling.label_file import LabelFile
from scd_hf.labelling.scores import compare
from scd_hf.labelling.server import create_app
from scd_hf.labelling.target_card import bare
from scd_hf.labelling.target_job import TargetJob

SOUP = {"text": "Cold soup.", "targets": [{"start": 5, "end": 9, "text": "soup", "label": "NEG"}]}


@pytest.fixture
def open_page(checkpoint, restaurants, tmp_path):
    """Each call stands for a process of its own on the same file."""
    jobs = []

    def start(reviews=restaurants, name="labels.jsonl"):
        jobs.append(TargetJob(TargetExtractor(checkpoint), candidates("demo", reviews), tmp_path / name))
        return create_app(jobs[-1], "secret").test_client()

    yield start
    for job in jobs:
        job.close()


def answer(page, card=None, **changes):
    card = card or page.post("/secret/next").json
    last = card["words"][-1]
    targets = [{key: last[key] for key in ("start", "end", "label")}]
    return page.post("/secret/answer", json=card | {"answer": targets} | changes)


def status(page):
    return page.get("/secret/status").json


def wait_for_retraining(page, answers):
    deadline = time.monotonic() + 120
    while (now := status(page))["learnt"] < answers:
        assert time.monotonic() < deadline and not now["fault"]
        time.sleep(0.05)


def test_scores_count_only_answers_that_the_model_had_not_learnt(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr("scd_hf.methods.target_labels.LEARNING_RATE", 0.05)
    page = open_page()
    for _ in range(10):
        answer(page)
    assert status(page)["scores"] == {"count": 0}
    wait_for_retraining(page, 10)
    for _ in range(6):
        answer(page)
    scores = status(page)["scores"]
    assert scores["count"] == 6 and scores["current"] > scores["starting"]  # Each full stop is a target now.

    first = next(iter(LabelFile(tmp_path / "labels.jsonl").read()))
    assert answer(page, page.post("/secret/card", json={"key": first}).json, answer=[]).status_code == 200
    assert status(page)["scores"] == status(open_page())["scores"] == scores


def test_the_next_sentence_does_not_wait_for_a_retraining(open_page, monkeypatch):
    has_begun, may_end = threading.Event(), threading.Event()
    monkeypatch.setattr("scd_hf.labelling.learner.Learner.learn", lambda *_: (has_begun.set(), may_end.wait(60)))
    page = open_page()
    for _ in range(10):
        answer(page)
    assert has_begun.wait(60) and answer(page).status_code == 200 and status(page)["is_learning"]
    may_end.set()


def test_two_processes_keep_each_others_answers(open_page, tmp_path):
    one, other = open_page(), open_page()
    card = one.post("/secret/next").json
    assert answer(one, card).status_code == 200
    refused = answer(other, card, answer=[])
    assert refused.status_code == 409 and len(refused.json["card"]["answer"]) == 1
    threads = [threading.Thread(target=answer, args=(page, page.post("/secret/next").json)) for page in (one, one, one)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert status(other)["answers"] == 4
    assert all(len(targets) == 1 for targets in load_corpus(tmp_path / "labels.jsonl")["targets"])


def test_a_skipped_sentence_is_no_label_and_comes_back_only_on_request(open_page):
    page = open_page()
    keys = [page.post("/secret/next").json["key"] for _ in range(2)]
    for key in keys:
        page.post("/secret/skip", json={"key": key, "is_skipped": True})
    page = open_page()
    assert (status(page)["answers"], status(page)["skipped"]) == (0, 2)
    assert page.post("/secret/next").json["key"] not in keys
    assert [page.post("/secret/skipped", json={"key": key}).json["key"] for key in ("", *keys)] == [*keys, keys[0]]
    answer(page, page.post("/secret/skipped", json={"key": ""}).json)
    assert (status(page)["answers"], status(page)["skipped"]) == (1, 1)


def test_the_sentences_of_a_labelled_review_are_not_asked_again(open_page, tmp_path):
    (tmp_path / "labels.jsonl").write_text(json.dumps({"text": "Cold soup. Slow waiter.", "targets": []}))
    page = open_page(["Cold soup. Slow waiter.", "COLD SOUP. Fine tea."])
    assert answer(page).status_code == 200 and page.post("/secret/next").json is None
    assert load_corpus(tmp_path / "labels.jsonl")["text"][1:] == ["Fine tea."]


def test_a_change_to_an_imported_record_keeps_all_else_and_can_be_undone(open_page, tmp_path):
    cold, slow = {"start": 0, "end": 4, "text": "Cold"}, {"start": 11, "end": 15, "text": "slow"}
    soup = {"start": 5, "end": 9, "text": "soup", "label": "ASP", "opinions": [cold], "id": 2**60 + 1}
    waiter = {"start": 21, "end": 27, "text": "waiter", "label": "ASP", "opinions": [slow]}
    record = {"text": "Cold soup, slow head waiter.", "targets": [soup, waiter], "shop": "A"}
    (path := tmp_path / "labels.jsonl").write_text(json.dumps(record))
    page = open_page()
    card = page.post("/secret/earlier", json={"key": ""}).json

    wider = answer(page, card, answer=[card["answer"][0], card["answer"][1] | {"start": 16}]).json
    assert [*LabelFile(path).read().values()] == [
        record | {"targets": [soup, waiter | {"start": 16, "text": "head waiter"}]}
    ]
    emptied = answer(page, card | wider, answer=[]).json
    assert page.post("/secret/restore", json=card | emptied | {"earlier": card["version"]}).status_code == 200
    assert [*LabelFile(path).read().values()] == [record]


def test_emoji_and_markup_are_shown_whole_and_their_answer_can_be_undone(open_page, tmp_path):
    page = open_page(["<p>Hi &amp; bye</p>The <b>caf&eacute;</b> was 👍🏽"])
    [card] = [one for _ in range(2) if "caf" in (one := page.post("/secret/next").json)["key"]]
    assert [word["text"] for word in card["words"]] == ["The", "café", "was", "👍🏽"]
    assert card["before"].strip() == "Hi & bye" and {word["gap"] for word in card["words"]} <= {"", " "}
    saved = answer(page, card, answer=bare(card["words"][1::2])).json
    [targets] = load_corpus(tmp_path / "labels.jsonl")["targets"]
    assert [target["text"] for target in targets] == ["caf&eacute;", "👍🏽"]
    assert page.post("/secret/restore", json=card | saved | {"earlier": ""}).status_code == 200
    assert status(page)["answers"] == 0


def test_saves_at_once_give_whole_folders_and_a_kill_leaves_nothing(open_page, tmp_path):
    (tmp_path / ".my labels.jsonl.training/model").mkdir(parents=True)
    (tmp_path / ".my labels.jsonl.0123abcd.tmp").touch()
    pages = [open_page(name="my labels.jsonl") for _ in range(2)]
    assert all(path.suffix == ".lock" for path in tmp_path.iterdir())
    answer(pages[0])
    with ThreadPoolExecutor() as pool:
        hints = pool.map(lambda page: page.post("/secret/save").json["folder"], pages)
    folders = sorted(folder for hint in hints for folder in shlex.split(hint))
    assert folders == [str(tmp_path / name) for name in ("my labels-model", "my labels-model-2")]
    assert TargetExtractor(folders[0]).fingerprint() == TargetExtractor(folders[1]).fingerprint()
    assert not (tmp_path / ".my labels.jsonl.training").exists()


def test_the_retraining_runs_where_the_model_is(open_page, monkeypatch):
    asked = []

    def usable_device(name):
        asked.append(name)
        return torch.device("cpu")

    monkeypatch.setattr("scd_hf.training.arguments.usable_device", usable_device)
    page = open_page()
    answer(page)
    monkeypatch.setattr(ScdForTokenClassification, "device", property(lambda _: torch.device("cpu:1")))
    assert page.post("/secret/save").status_code == 200 and set(asked) == {"cpu:1"}


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(open_page):
    mimetypes.add_type("text/plain", ".js")
    with open_page().get("/secret/page/session.js") as reply:
        assert reply.mimetype == "text/javascript"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/secret/status", {"Origin": "http://localhost"}, 200),
        ("/secret/status", {"Origin": "http://localhost:9"}, 403),
        ("/secret/status", {"Origin": "null"}, 403),
        ("/secret/status", {"Host": "other.example"}, 400),
        ("/guess/status", {}, 403),
        ("/", {}, 403),
        ("/secret", {"Host": "other.example"}, 400),
        ("/é/status", {}, 403),
    ],
)
def test_only_the_page_may_ask(path, headers, status, open_page):
    reply = open_page().get(path, headers=headers)
    assert reply.status_code == status and ("labels.jsonl" in reply.text) == (status == 200)


@pytest.mark.parametrize(
    "changes", [{"key": "Not of the input."}, {"answer": [{"start": 0, "end": 999}]}, {"answer": None}, {"key": None}]
)
def test_a_faulty_answer_is_not_stored(changes, open_page, tmp_path):
    assert answer(open_page(), **changes).status_code == 400
    assert not (tmp_path / "labels.jsonl").exists()


def test_the_first_sentence_comes_before_all_are_tagged(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(TargetJob, "_work", lambda job: None)
    places = candidates("demo", [f"Hm. The soup was cold {number} times. Bye." for number in range(300)])
    with closing(TargetJob(TargetExtractor(checkpoint), places, tmp_path / "labels.jsonl")) as job:
        assert len(job.uncertainties) < 100
        cards = [job.next_card() for _ in places]
    assert len({card["key"] for card in cards}) == 302
    for card in cards:
        shown = card["before"] + "".join(word["gap"] + word["text"] for word in card["words"]) + card["after"]
        assert shown.startswith("Hm. The soup was cold") and shown.endswith("times. Bye.")


def test_a_file_cut_at_any_byte_keeps_its_whole_answers(tmp_path):
    path, line = tmp_path / "labels.jsonl", json.dumps({"text": "Crème.", "targets": []}, ensure_ascii=False).encode()
    for cut in range(1, len(line) + 1):
        path.write_bytes(b"\xef\xbb\xbf" + json.dumps(SOUP).encode() + b"\r\n\r\n" + line[:cut])
        assert list(LabelFile(path).read()) == ["Cold soup.", "Crème."][: 1 + (cut == len(line))]
        assert load_corpus(path)["targets"][0] == SOUP["targets"]
    assert (tmp_path / "labels.jsonl.damaged").read_bytes().splitlines() == [line[:cut] for cut in range(1, len(line))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "cut\n' + json.dumps(SOUP), "line 1: is no JSON record"),
        ("A review.", "line 1: is no JSON record"),
        ('{"text": "A review."}\n', "no file of labels"),
        (json.dumps(SOUP | {"format_version": 2}), "newer release"),
        (json.dumps(SOUP) + "\n" + json.dumps(SOUP | {"targets": []}), "line 2: labels a sentence"),
    ],
)
def test_another_file_is_refused_and_left_alone(content, message, tmp_path):
    (path := tmp_path / "labels.jsonl").write_text(content)
    with pytest.raises(InputError, match=message):
        LabelFile(path).read()
    assert path.read_text() == content


def test_the_scores_and_their_noise():
    right, wrong = SOUP["targets"], [{"start": 5, "end": 9, "label": "POS"}]
    scores = compare([right] * 2, [wrong, right], [right, []], [True, False])
    assert scores == pytest.approx({"count": 2, "starting": 50, "current": 200 / 3})
    assert (
        compare([right] * 40, [right, wrong] * 20, [right] * 40, [True, False, False, False] * 10)["interval"][0] > 15
    )


@pytest.mark.parametrize("disagreement", [0.2, 0.6])
def test_accepting_every_mark_seldom_shows_a_gain(disagreement):
    generator, is_control, gains = random.Random(0), [True, False, False, False] * 5, []

    def marks(labels):
        return [{"start": at, "end": at + 1, "label": label} for at, label in enumerate(labels)]

    for _ in range(600):
        sizes = generator.choices([0, 1, 1, 2, 3], k=20)
        starting = [marks(["NEG"] * size) for size in sizes]
        current = [marks(generator.choices(["POS", "NEG"], [disagreement, 1 - disagreement], k=size)) for size in sizes]
        shown = [sides[not control] for *sides, control in zip(starting, current, is_control, strict=True)]
        gains.append(compare(shown, starting, current, is_control)["interval"][0] > 0)
    assert sum(gains) / len(gains) <= 0.025
