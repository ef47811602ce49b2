"""The labelling page's server and files, without a browser."""

import json
import threading
import time
from contextlib import closing

import pytest

from scd_hf import InputError, TargetExtractor, load_corpus
from scd_hf.labelling.answer_file import AnswerFile
from scd_hf.labelling.candidates import candidates
from scd_hf.labelling.job import Job
from scd_hf.labelling.scores import compare
from scd_hf.labelling.server import create_app

SOUP = {"text": "Cold soup.", "targets": [{"start": 5, "end": 9, "text": "soup", "label": "NEG"}]}


@pytest.fixture
def open_page(checkpoint, restaurants, tmp_path):
    """Each call stands for a process of its own on the same file."""
    jobs = []

    def start():
        jobs.append(Job(TargetExtractor(checkpoint), candidates("demo", restaurants), tmp_path / "labels.jsonl"))
        return create_app(jobs[-1], "secret").test_client()

    yield start
    for job in jobs:
        job.close()


def answer(page, card=None, **changes):
    card = card or page.post("/secret/next").json
    last = card["words"][-1]
    targets = [{key: last[key] for key in ("start", "end", "label")}]
    return page.post("/secret/answer", json={"text": card["text"], "targets": targets} | changes)


def wait_for_lesson(page, answers):
    deadline = time.monotonic() + 120
    while (status := page.get("/secret/status").json)["learnt"] < answers:
        assert time.monotonic() < deadline and not status["fault"]
        time.sleep(0.05)


def test_scores_count_only_answers_that_the_model_had_not_learnt(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr("scd_hf.training.own_labels.LEARNING_RATE", 0.05)
    page = open_page()
    for _ in range(10):
        assert answer(page).json["scores"] == {"count": 0}
    wait_for_lesson(page, 10)
    for _ in range(6):
        scores = answer(page).json["scores"]
    assert scores["count"] == 6 and scores["current"] > scores["starting"]  # Each full stop is a target now.

    first = next(iter(AnswerFile(tmp_path / "labels.jsonl").read().values()))
    stored = [{key: target[key] for key in ("start", "end", "label")} for target in first["targets"]]
    assert (
        page.post("/secret/answer", json={"text": first["text"], "targets": [], "stored": stored}).json["scores"]
        == scores
    )
    assert open_page().get("/secret/status").json["scores"] == scores


def test_the_next_sentence_does_not_wait_for_a_lesson(open_page, monkeypatch):
    has_begun, may_end = threading.Event(), threading.Event()
    monkeypatch.setattr("scd_hf.labelling.learner.Learner.learn", lambda *_: (has_begun.set(), may_end.wait(60)))
    page = open_page()
    for _ in range(10):
        answer(page)
    assert has_begun.wait(60) and answer(page).json["is_learning"]
    may_end.set()


def test_two_processes_keep_each_others_answers(open_page, tmp_path):
    one, other = open_page(), open_page()
    card = one.post("/secret/next").json
    assert answer(one, card).status_code == 200
    refused = answer(other, card, targets=[])
    assert refused.status_code == 409 and len(refused.json["stored"]) == 1
    threads = [threading.Thread(target=answer, args=(page, page.post("/secret/next").json)) for page in (one, one, one)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answer(other).json["answers"] == 5
    assert all(len(targets) == 1 for targets in load_corpus(tmp_path / "labels.jsonl")["targets"])


def test_a_skipped_sentence_is_no_label_and_does_not_return(open_page, tmp_path):
    page = open_page()
    card = page.post("/secret/next").json
    assert answer(page, card, targets=None, skipped=True).json["answers"] == 0
    assert open_page().post("/secret/next").json["text"] != card["text"]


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
    "changes", [{"text": "Not of the input."}, {"targets": [{"start": 0, "end": 999}]}, {"text": None}]
)
def test_a_faulty_answer_is_not_stored(changes, open_page, tmp_path):
    assert answer(open_page(), **changes).status_code == 400
    assert not (tmp_path / "labels.jsonl").exists()


def test_the_first_sentence_comes_before_all_are_tagged(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(Job, "_work", lambda job: None)
    places = candidates("demo", [f"Hm. The soup was cold {number} times. Bye." for number in range(300)])
    with closing(Job(TargetExtractor(checkpoint), places, tmp_path / "labels.jsonl")) as job:
        assert len(job.doubts) < 100
        cards = [job.next_card() for _ in places]
    assert len({card["text"] for card in cards}) == 302
    for card in cards:
        shown = card["before"] + "".join(word["gap"] + word["text"] for word in card["words"]) + card["after"]
        assert shown.startswith("Hm. The soup was cold") and shown.endswith("times. Bye.")


def test_a_file_cut_at_any_byte_keeps_its_whole_answers(tmp_path):
    path, line = tmp_path / "labels.jsonl", json.dumps({"text": "Crème.", "targets": []}, ensure_ascii=False).encode()
    for cut in range(1, len(line) + 1):
        path.write_bytes(b"\xef\xbb\xbf" + json.dumps(SOUP).encode() + b"\r\n\r\n" + line[:cut])
        assert list(AnswerFile(path).read()) == ["Cold soup.", "Crème."][: 1 + (cut == len(line))]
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
        AnswerFile(path).read()
    assert path.read_text() == content


def test_the_scores_and_their_noise():
    right, wrong = SOUP["targets"], [{"start": 5, "end": 9, "label": "POS"}]
    scores = compare([right] * 2, [wrong, right], [right, []], [True, False])
    assert scores == {"count": 2, "starting": 50, "current": 200 / 3}
    assert (
        compare([right] * 40, [right, wrong] * 20, [right] * 40, [True, False, False, False] * 10)["interval"][0] > 15
    )


def test_accepting_every_mark_shows_no_gain():
    starting, current = SOUP["targets"], [{"start": 0, "end": 4, "label": "POS"}]
    is_control = [True, False, False, False] * 10
    scores = compare([starting if one else current for one in is_control], [starting] * 40, [current] * 40, is_control)
    assert scores["starting"] == pytest.approx(scores["current"]) and scores["interval"][0] < 0 < scores["interval"][1]
