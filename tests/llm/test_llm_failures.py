"""Servers that are slow, busy, strict or gone, and models that are weak."""

import itertools
import json
import signal
import subprocess
import sys
import threading

import openai
import pytest

from scd_hf.llm import server as client
from scd_hf.llm import trial
from scd_hf.llm.chat import Patience, json_object

TOO_LONG = 400, {"error": {"message": "request exceeds the available context size"}}


@pytest.fixture
def is_right(report, orders, counts):
    return lambda: sorted(counts(report(orders)).values()) == [10, 20, 30, 60]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {"error": {"message": "Incorrect API key"}}), "needs a key; set OPENAI_API_KEY"),
        ((404, {"error": {"message": "model 'big' not found"}}), "model 'big' not found"),
        ((400, {"detail": "Server is pinned to 'small'"}), "pinned to 'small'"),
        ((429, {"error": {"message": "No quota"}}, {"retry-after-ms": 1}), "No quota"),
        ((503, {"error": {"message": "Loading model"}}, {"retry-after-ms": 1}), "Loading model"),
        ((200, b"<html>Welcome</html>"), "chat protocol"),
        ((200, {"choices": []}), "chat protocol"),
        ((200, {"choices": [{"message": {"content": [{"text": "{}"}]}}]}), "chat protocol"),
        ((200, {"choices": [{"message": {"content": None, "refusal": "No."}}]}), "too weak"),
        ("As a language model, I love bicycles.", "big is too weak for this job: it placed 0 of 8"),
        (json.dumps({"placed": dict.fromkeys(range(1, 9), 2)}), "placed 2 of 8"),
    ],
)
def test_a_bad_set_up_ends_before_any_review_is_sent(fails, server, answer, message):
    server.instead = lambda _: answer
    assert message in fails()
    assert server.prompts() == server.prompts("trial") and len(server.requests) <= 4


def test_a_dead_server_is_named(fails, server, monkeypatch):
    monkeypatch.setattr(trial, "PATIENCE", Patience(retries=0, seconds=60))
    server.stop()
    assert f"Cannot reach {server.host}" in fails()


def test_a_silent_server_is_given_up(fails, server, monkeypatch):
    monkeypatch.setattr(trial, "PATIENCE", Patience(retries=0, seconds=0.2))
    server.instead = lambda _: server.ended.wait(60) and None
    assert "gave no answer" in fails()


def test_new_reviews_try_the_key_anew(report, fails, orders, server):
    report(orders[1:])
    server.requests.clear()
    server.instead = lambda _: (401, {})
    fails()
    assert server.prompts() == server.prompts("trial")


def test_rate_limits_and_faults_are_waited_out(is_right, server):
    statuses = iter([429] * 8 + [500, 503])
    server.on("placing", lambda _: (status, {}, {"retry-after-ms": 1}) if (status := next(statuses, 0)) else None)
    assert is_right() and len(server.prompts("placing")) == 12


def test_a_request_that_times_out_is_sent_again(is_right, server, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", openai.Timeout(1))
    numbers = itertools.count()
    server.on("placing", lambda _: server.ended.wait(60) and None if next(numbers) == 0 else None)
    assert is_right() and len(server.prompts("placing")) >= 3


def test_requests_go_out_together(is_right, server):
    both = threading.Barrier(2, timeout=30)
    server.on("placing", lambda prompt: [both.wait(), server.model(prompt)][1])
    assert is_right() and not both.broken


def test_a_model_that_takes_no_temperature_is_asked_without(is_right, server):
    refusal = 400, {"error": {"message": "Unsupported value: 'temperature'"}}
    server.instead = lambda _: refusal if "temperature" in server.current.body else None
    assert is_right()
    assert ["temperature" in request["body"] for request in server.requests] == [True] * 2 + [False] * 4


def test_a_server_with_a_short_context_keeps_the_temperature(is_right, server):
    refusal = 400, {"error": {"message": "'max_completion_tokens' is too large"}}
    server.instead = lambda _: refusal if "max_completion_tokens" in server.current.body else None
    assert is_right()
    assert [request["body"]["temperature"] for request in server.requests] == [0] * 5


def test_thoughts_and_fences_around_an_answer_are_passed_over(is_right, server):
    server.instead = lambda prompt: f"<think>Perhaps {{1}}?</think>Here:\n```json\n{server.model(prompt)}\n```"
    assert is_right() and len(server.requests) == 4


@pytest.mark.parametrize(
    "text",
    [
        *("[THINK]DRAFT[/THINK]FINAL", "<thought>DRAFT</thought>FINAL", "Perhaps DRAFT\n</think>\nFINAL"),
        "<|channel|>analysis<|message|>DRAFT<|end|><|channel|>final<|message|>FINAL",
        *("DRAFT\nWait, that is wrong:\n```json\nFINAL\n```", 'In the form {"placed": …}: FINAL'),
        'FINAL\nI was unsure of {1}, and chose {"1": 2}.',
    ],
)
def test_the_final_answer_is_taken(text):
    text = text.replace("DRAFT", '{"placed": {"1": 9}}').replace("FINAL", '{"placed": {"1": 2}}')
    assert json_object(text) == {"placed": {"1": 2}}


@pytest.mark.parametrize("text", ['<think>Perhaps {"placed": {"1": 9}}, but', '{"topics": [{"name": "A"}, {"na', ""])
def test_a_draft_or_a_part_of_a_cut_answer_is_no_answer(text):
    assert json_object(text) == {}


def test_thoughts_in_a_field_of_their_own_and_missing_usage_do_no_harm(is_right, server):
    thoughts = dict.fromkeys(("reasoning", "reasoning_content"), '{"placed": {}}')
    server.instead = lambda prompt: (200, {"choices": [{"message": {"content": server.model(prompt), **thoughts}}]})
    assert is_right() and len(server.requests) == 4


def test_a_limit_on_the_answer_that_is_over_the_quota_is_dropped(is_right, server):
    refusal = 429, {"error": {"message": "Request too large for big on tokens per min (TPM): Limit 10000"}}
    server.instead = lambda _: refusal if "max_completion_tokens" in server.current.body else None
    assert is_right() and len(server.requests) == 5


def test_requests_take_turns_once_they_have_overfilled_a_shared_context(is_right, server):
    both = threading.Barrier(2)

    def answer(_):
        try:
            both.wait(1)
        except threading.BrokenBarrierError:
            return both.reset()
        return 500, {"error": {"message": "Context size has been exceeded."}}

    server.on("placing", answer)
    assert is_right() and len(server.prompts("placing")) == 4


@pytest.mark.parametrize("fault", ["cut", "too long", "half missing"])
def test_a_bad_answer_is_asked_again_in_halves_and_only_once(is_right, server, fault):
    def answer(prompt):
        if len(server.model.statements(prompt)) <= 20:
            return None
        half = json.dumps({"placed": dict.fromkeys(range(1, 11), 1)})
        return {"cut": server.model(prompt)[:-30], "too long": TOO_LONG, "half missing": half}[fault]

    server.on("placing", answer)
    assert is_right()
    server.requests.clear()
    assert is_right() and not server.requests


def test_a_cut_codebook_is_asked_for_with_a_smaller_sample(is_right, server):
    server.on("codebook", lambda prompt: server.model(prompt)[:-9] if "\n100 " in prompt else None)
    assert is_right() and len(server.prompts("codebook")) == 2


def test_one_refused_statement_is_left_to_the_classifier(report, orders, review, server, counts):
    server.on("placing", lambda prompt: "I cannot help with that." if "Damn" in prompt else None)
    made = report([*orders, review("Damn. <NEG The parcel came late>.")])
    assert counts(made)["Parcels come late"] == 61
    assert "read 120 of the 121 statements" in made.counts.placement.note


@pytest.mark.parametrize(("kind", "answer"), [("codebook", '{"topics": []}'), ("placing", "Sure!")])
def test_nonsense_ends_soon_and_a_mended_server_is_asked_again(fails, is_right, server, orders, kind, answer):
    server.on(kind, lambda _: answer)
    assert "too weak" in fails()
    assert len(server.requests) < 50
    server.instead = lambda _: None
    assert is_right()


def test_a_damaged_answer_is_asked_again(is_right, server, tmp_path):
    assert is_right()
    next((tmp_path / "cache").glob("llm-answers-1/*.json")).write_text('{"te')
    assert is_right() and len(server.requests) == 5


def test_a_killed_run_ends_at_once_and_goes_on(cli, arguments, orders, server, tmp_path):
    numbers = itertools.count()
    server.on("placing", lambda _: server.ended.wait(120) and None if next(numbers) == 1 else None)
    command = [sys.executable, "-m", "scd_hf.cli", *map(str, arguments(orders))]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(list(tmp_path.glob("cache/llm-answers-1/*.json"))) < 3 or len(server.requests) < 4:
            assert process.poll() is None
            server.ended.wait(0.1)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    server.requests.clear()
    assert cli(*arguments(orders))[0] == 0
    assert len(server.requests) == 1
