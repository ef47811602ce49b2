import json
import logging
import random

import pandas as pd
import pytest

from scd_hf import build_report
from scd_hf.errors import InputError
from scd_hf.llm.choices import Place
from scd_hf.llm.cost import estimate_tokens
from scd_hf.llm.excerpts import Excerpt, review_lines
from scd_hf.llm.learning import guess_places
from scd_hf.problems import choose_encoder, read_codebook
from scd_hf.problems.key_points import KEY_POINT_SIMILARITY

COUNTS = {"Parcels come late": 60, "Boxes are crushed": 30, "Cards are charged twice": 20, "Agents are kind": 10}


def places(report, text):
    table = report.tables["statements"]
    return sorted(map(tuple, table.loc[table["text"] == text, ["label", "topic", "problem"]].to_numpy()))


def test_the_command_counts_by_the_models_list_and_says_who_read(cli, arguments, orders, server, tmp_path, caplog):
    said_before = []
    server.on("trial", lambda _: said_before.extend(caplog.messages))
    assert cli(*arguments(orders))[0] == 0
    page = (tmp_path / "r.html").read_text()
    assert "Parcels come late" in page and "The language model big read all 120 statements." in page
    assert any(server.host in line and "about 9,800 tokens" in line for line in said_before)
    assert [len(server.prompts(kind)) for kind in ("trial", "codebook", "placing")] == [1, 1, 2]
    assert "This was order 7. [" in "".join(server.prompts("placing"))


def test_each_kind_of_answer_has_its_place(report, orders, review):
    texts = ["NEG It was late and crushed", "NEG Awful", "NEG It came on Monday", "NEG Too blue", "POS Oh great, late"]
    made = report([*orders, *(review(f"<{text}>.") for text in texts), review("I saw the <NEU parcel>.")])
    late, crushed = ("NEG", "Delivery", "Parcels come late"), ("NEG", "Delivery", "Boxes are crushed")
    assert places(made, "It was late and crushed") == [crushed, late]
    assert places(made, "Awful") == [("NEG", "(product)", "")]
    assert places(made, "It came on Monday") == []
    assert places(made, "Too blue") == [("NEG", "(other)", "(other)")]
    assert places(made, "Oh great, late") == [late]
    assert made.counts.statements.spans.set_index("text").loc["Oh great, late", "label"] == "NEG"
    assert made.tables["topics"]["NEU"].sum() == 1


def test_praise_does_not_count_as_a_problem(report, orders, review):
    made = report([*orders, review("<POS It was not late>.")])
    assert places(made, "It was not late") == [("POS", "Delivery", "(other)")]


def test_only_confirmed_harm_is_reported(report, orders, review, server):
    texts = ["HARM It cut my hand", "HARM The wait is killing me", "LEAVING I quit, it is killing me"]
    made = report([*orders, *(review(f"<{text}>.") for text in texts)])
    assert made.tables["reviews"][["HARM", "LEAVING"]][-3:].to_numpy().tolist() == [[1, 0], [0, 0], [0, 1]]
    assert "checked all 2 sentences on harm and escalation, and rejected 1." in made.counts.placement.note


def test_harm_that_the_model_will_not_read_stays(report, orders, review, server):
    server.on("signals", lambda _: (400, {"error": {"message": "filtered"}}))
    made = report([*orders, review("<HARM It cut my hand>.")])
    assert made.tables["reviews"]["HARM"].sum() == 1 and "checked 0 of the 1" in made.counts.placement.note


def test_a_repeated_run_asks_nothing_in_any_order(report, orders, server, counts):
    assert counts(report(orders)) == COUNTS
    server.requests.clear()
    assert counts(report(orders[::-1])) == COUNTS
    assert not server.requests


def test_the_codebook_serves_next_month_with_or_without_the_model(report, orders, review, counts, tmp_path):
    report(orders).save(tmp_path / "may.html")
    categories = tmp_path / "may.categories.csv"
    late = next(row for row in read_codebook(categories).categories if row.name == "Parcels come late")
    assert (late.topic, late.label, late.found_as) == ("Delivery", "NEG", late.name)
    assert late.examples == ("The parcel came late",) and late.min_similarity == KEY_POINT_SIMILARITY
    assert COUNTS.items() <= counts(build_report(orders, topic_model="none", categories=categories)).items()

    leaks = [review(f"In week {number} <NEG my password leaked>.") for number in range(8)]
    june = report([*orders, *leaks], categories=categories)
    assert counts(june) == COUNTS | {"Passwords were leaked": 8}
    assert june.counts.placement.new_names == {"Privacy", "Passwords were leaked"}
    assert counts(report([*orders, *leaks[:3]], categories=categories)) == COUNTS


def test_own_categories_stay_closed_and_gain_problems(report, orders, review, server, counts, tmp_path):
    (tmp_path / "own.csv").write_text("category,description\nDelivery,parcels\nParking,cars\nOverall,the shop\n")
    server.on("codebook", lambda prompt: json.dumps(server.model.codebook(prompt) | {"overall": "overall"}))
    made = report([*orders, review("<NEG Awful>.")], categories=tmp_path / "own.csv")
    complaints = dict(made.tables["topics"][["topic", "NEG"]].to_numpy())
    assert complaints == {"Delivery": 90, "(other)": 20, "Overall": 1, "Parking": 0}
    assert counts(made) == {"Parcels come late": 60, "Boxes are crushed": 30}


def test_targets_and_ignored_rows_of_a_codebook_hold(report, orders, review, tmp_path):
    rows = ["category,description,targets,found_as", "Delivery,parcels,,", "Vans,,van,", "(ignore),money,,Billing"]
    (tmp_path / "own.csv").write_text("\n".join(rows))
    van = review("<NEG The van was late>.", targets=[{"start": 4, "end": 7, "text": "van", "label": "NEG"}])
    made = report([*orders, van], categories=tmp_path / "own.csv")
    assert places(made, "The van was late") == [("NEG", "Vans", "(other)")]
    assert places(made, "My card was charged twice") == []


def test_a_persons_corrections_win_and_leave_the_rest_as_the_model_read_it(report, orders, review, counts, tmp_path):
    rows = [
        "text,label,problem",
        "It was late and wet,NEG,Boxes are crushed",
        "It came on Monday,NEG,Parcels come late",
    ]
    (tmp_path / "checks.csv").write_text("\n".join(rows))
    records = [*orders, review("<NEG It was late and wet>."), review("<NEG It came on Monday>.")]
    made = report(records, corrections=tmp_path / "checks.csv")
    assert places(made, "It was late and wet") == [("NEG", "Delivery", "Boxes are crushed")]
    assert places(made, "It came on Monday") == [("NEG", "Delivery", "Parcels come late")]
    assert counts(made) == COUNTS | {"Parcels come late": 61, "Boxes are crushed": 31}
    assert "big read all 122" in made.counts.placement.note


def test_max_problems_bounds_the_list(report, orders, counts):
    assert counts(report(orders, max_problems=1)) == {"Parcels come late": 60, "Agents are kind": 10}


def test_past_the_limit_a_classifier_places_the_rest_and_the_model_reads_the_doubtful(report, review, server, counts):
    draw = random.Random(0)
    odd = ["".join(draw.choices("qxzjvwy", k=12)) for _ in range(20)]
    texts = ["The parcel came late"] * 300 + ["The box was crushed"] * 200 + odd
    records = [review(f"This was order {number}. <NEG {text}>.") for number, text in enumerate(texts)]
    made = report(records, llm_limit=120)
    read = [text for prompt in server.prompts("placing") for text in server.model.statements(prompt).values()]
    assert len(read) == 120 and set(odd) <= set(read)
    assert counts(made) == {"Parcels come late": 300, "Boxes are crushed": 200}
    assert "read 120 of the 520 statements. A classifier" in made.counts.placement.note
    server.requests.clear()
    report(records, llm_limit=120)
    assert not server.requests


def test_the_classifier_gives_a_problem_only_where_that_is_likelier_than_not():
    texts = ["The parcel came late"] * 31 + ["It was bad"] * 31
    statements = pd.DataFrame({"review": range(62), "text": texts, "label": "NEG"})
    answers = {row: [Place("NEG", "Delivery", "Late")] for row in range(30)}
    answers |= {row: [Place("NEG", "Delivery", ["Late", "Wet", "Lost"][row % 3])] for row in range(31, 61)}
    guesses = guess_places(statements, answers, choose_encoder("none"))
    assert guesses[["topic", "problem"]].to_numpy().tolist() == [["Delivery", "Late"], ["Delivery", "(other)"]]


def test_long_statements_go_whole_in_smaller_batches(report, orders, review, server, counts):
    made = report(orders + [review(f"<NEG Parcel {number} came {'very ' * 200}late>.") for number in range(60)])
    assert counts(made) == COUNTS | {"Parcels come late": 120}
    assert max(map(len, server.prompts("placing"))) < 14_000


def test_the_estimate_grows_with_the_text_up_to_the_limit():
    small, large, huge, larger = (estimate_tokens([300] * reviews, 20_000) for reviews in (100, 1000, 10_000, 100_000))
    assert small < large < huge == larger


@pytest.mark.parametrize("marked", ["Nothing to say.", "<NEG Awful>.", "<POS The agent was kind>."])
def test_a_file_with_next_to_nothing_gives_a_page(report, review, marked, tmp_path):
    report([review(marked)]).save(tmp_path / "r.html")
    assert "The language model big read" in (tmp_path / "r.html").read_text()


def test_tags_without_polarity_are_refused(report):
    with pytest.raises(InputError, match="--llm is for complaints and praise"):
        report([{"text": "The soup", "targets": [{"start": 4, "end": 8, "text": "soup", "label": "ASP"}]}])


def test_python_users_are_told_where_the_text_goes(report, orders, server, caplog):
    with caplog.at_level(logging.WARNING):
        report(orders)
    assert server.host in caplog.text


def test_lines_hold_every_statement_whole_and_little_else():
    draw = random.Random(0)
    for _ in range(200):
        text = "".join(draw.choices("abc  \n", k=draw.randrange(20, 3000)))
        cuts = sorted(draw.sample(range(len(text)), 2 * draw.randrange(1, 5)))
        excerpts = [Excerpt(0, 1, "NEG", *span, text) for span in zip(cuts[::2], cuts[1::2], strict=True)]
        line = review_lines(excerpts)
        assert "\n" not in line
        assert all(f"[{number} NEG: {one.text}]" in line for number, one in enumerate(excerpts, 1))
        assert len(line) <= sum(len(one.text) + 220 for one in excerpts)
