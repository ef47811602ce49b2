"""The published figures hold only for as long as the stored answers fit the product's prompts."""

import json

import pytest

from scd_hf.benchmark import categories
from scd_hf.benchmark.llm import OWN_LIST_SET, STORED, Reading


@pytest.fixture
def stored():
    return json.loads(STORED.read_bytes())


def test_the_stored_answers_replay_the_published_f1(stored, shared_data, tmp_path):
    reading = Reading(OWN_LIST_SET, stored, shared_data, tmp_path)
    assert not reading.replay.missing, "a prompt has changed, so docs/research/llm.md must be measured again"
    assert categories.f1(reading.gold, reading.placed) == pytest.approx(84.0, abs=0.05)


def test_open_prompts_are_written_and_their_answers_taken_up(stored, shared_data, tmp_path):
    rounds = []
    while missing := Reading(OWN_LIST_SET, stored | {"answers": {}}, shared_data, tmp_path).replay.missing:
        rounds.append(len(missing))
        for key in missing:
            assert "Answer with compact JSON" in (tmp_path / "llm-prompts" / f"{key}.txt").read_text("utf-8")
            (tmp_path / "llm-prompts" / f"{key}.answer").write_text(stored["answers"][key], "utf-8")
    assert rounds == [2, 8]
