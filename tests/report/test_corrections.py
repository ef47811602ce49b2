"""Checking only ever helps: seeded properties, on found problems and on a user's categories."""

import copy
import random
from functools import cache

import numpy as np
import pandas as pd
import pytest

from scd_hf import build_report
from scd_hf.benchmark.simulated_checking import ANSWER, Simulation
from scd_hf.benchmark.stand_in import answers_from_labels
from scd_hf.problems import OTHER, PRODUCT, Category, Codebook
from scd_hf.report.checks.corrections_file import COLUMNS, corrections_text

FAULTS = {
    "seats": ["hard", "torn"],
    "wifi": ["slow", "down"],
    "coffee": ["cold", "bitter"],
    "staff": ["rude", "absent"],
}
LISTS = {"found": None, "own": Codebook(tuple(Category(f"The {topic}") for topic in FAULTS))}
POINT = ["label", "topic", "problem"]

both_kinds = pytest.mark.parametrize("kind", LISTS)


@pytest.fixture(scope="module")
def records(said):
    generator = random.Random(0)

    def complaint():
        topic = generator.choice(list(FAULTS))
        return f"The {topic} was {generator.choice(FAULTS[topic])}"

    return [
        said(*(complaint() for _ in range(generator.randint(1, 3))), praise=["The staff were friendly"] * (number % 2))
        for number in range(150)
    ]


@pytest.fixture(scope="module")
def encoder(toy_encoder):
    """It takes no statement for a bare verdict."""
    encoder = copy.copy(toy_encoder)
    encoder.verdict_odds = lambda texts: np.full(len(texts), -1)
    return encoder


@pytest.fixture(scope="module")
def simulation(records, encoder):
    reports = {kind: Simulation(records, encoder, categories) for kind, categories in LISTS.items()}
    assert all(one.counted[["topic", "problem"]].nunique().min() >= 4 for one in reports.values())
    return reports.get


def decisions(placement):
    return placement.rows[["span", *POINT]].astype(object)


def changed_spans(simulation, placement):
    both = pd.concat([decisions(simulation.placement), decisions(placement)])
    return set(both.drop_duplicates(keep=False)["span"])


def containing(simulation, words):
    texts = (simulation.texts[review][start:end] for review, start, end in simulation.counted[ANSWER[:3]].to_numpy())
    return pd.Series([words in text for text in texts], simulation.counted.index)


def answer(simulation, row, **changes):
    truth = simulation.counted.loc[[row]].assign(**changes)
    return simulation.answer(truth, truth["sentence"])


def random_truth(simulation, seed, share=0.5):
    """A share of the points are rejected, turned round, or moved to another name or a new one."""
    generator, truth = random.Random(seed), simulation.counted.copy()
    places = truth[POINT].drop_duplicates().to_numpy().tolist()
    places += [["", "", ""], ["NEG", PRODUCT, ""], ["NEG", "Noise", "Too loud"], ["NEG", "noise", "too LOUD"]]
    for row in truth.index:
        if generator.random() < share:
            truth.loc[row, POINT] = generator.choice(places)
    return truth


@both_kinds
@pytest.mark.parametrize("cards", [20, 50, 150])
def test_answers_that_agree_change_no_decision_and_no_count(cards, kind, simulation):
    report = simulation(kind)
    placement, checks = report.correct(report.draw_cards(report.counted, cards, seed=cards))
    assert decisions(placement).equals(decisions(report.placement)) and placement.codebook == report.placement.codebook
    assert checks.has_estimates == (cards >= 30)
    for (level, label, name), row in checks.table.iterrows():
        counted = report.counted[(report.counted["label"] == label) & (report.counted[level] == name)]
        assert row["estimate"] == counted["review"].nunique() and row["answers"] > 0


@both_kinds
@pytest.mark.parametrize(
    ("words", "changes"),
    [("friendly", {"label": "NEG"}), ("rude", {"label": ""}), ("slow", {"topic": "Noise", "problem": OTHER})],
)
def test_one_answer_that_disagrees_changes_its_own_statement_alone(words, changes, kind, simulation):
    report = simulation(kind)
    row = containing(report, words).idxmax()
    confirmed = report.answer(report.counted, report.counted["sentence"].drop(row).sample(40, random_state=0))
    placement, _ = report.correct(confirmed + answer(report, row, **changes))
    assert changed_spans(report, placement) == {report.placement.rows["span"][row]}


@both_kinds
def test_polarity_never_spreads(kind, simulation):
    report = simulation(kind)
    truth = report.counted.copy()
    truth.loc[containing(report, "friendly"), "label"] = "NEG"
    truth.loc[containing(report, "cold"), "label"] = ""
    rows = report.draw_cards(truth, 200, seed=0)
    changed = report.statements.spans.loc[list(changed_spans(report, report.correct(rows)[0]))]
    answered = {(int(row["review"]), int(row["start"])) for row in rows}
    assert len(changed) > 20 and set(zip(changed["review"], changed["start"], strict=True)) <= answered


@both_kinds
@pytest.mark.parametrize("seed", range(3))
def test_no_problem_exceeds_its_topic_and_the_order_of_the_answers_does_not_matter(seed, kind, simulation):
    report = simulation(kind)
    rows = report.draw_cards(random_truth(report, seed), [35, 60, 150][seed], seed)
    rows += report.draw_cards(random_truth(report, seed + 10), 10, seed)  # These contradict some of the others.
    placement, checks = report.correct(rows)
    other_placement, other_checks = report.correct(random.Random(seed).sample(rows, len(rows)))
    assert decisions(placement).equals(decisions(other_placement)) and checks.table.equals(other_checks.table)
    assert placement.codebook == other_placement.codebook and checks.has_estimates

    def shown(level, label, name):
        own = placement.rows[(placement.rows["label"] == label) & (placement.rows[level] == name)]
        return (checks.estimate(level, label, name) or {"estimate": own["review"].nunique()})["estimate"]

    problems = placement.rows[~placement.rows["problem"].isin(["", OTHER])][POINT].drop_duplicates()
    assert problems["problem"].is_unique
    for label, topic, problem in problems.to_numpy():
        assert shown("problem", label, problem) <= shown("topic", label, topic)


@both_kinds
def test_corrections_that_follow_no_pattern_move_nothing_else(kind, simulation):
    report = simulation(kind)
    assert report.correct(report.draw_cards(random_truth(report, 0, share=0.3), 150, seed=0))[1].moved == 0


@pytest.fixture(scope="module")
def misplaced(said, encoder):
    """A list has no word for the router, whose complaints are in truth about the wifi."""

    def make(month):
        things = ["seats", "wifi", "router", "coffee"]
        records = [said(f"The {things[number % 4]} failed {month}{number}") for number in range(120)]
        report = Simulation(records, encoder, LISTS["own"])
        truth = report.counted.assign(problem="")
        truth.loc[containing(report, "router"), "topic"] = "The wifi"
        return report, truth

    return cache(make)


def wrong_topics(truth, placement):
    return (placement.rows["topic"].astype(object) != truth["topic"]).sum()


@pytest.mark.parametrize("month", [1, 2])
def test_corrections_carry_over_where_held_out_answers_show_that_it_helps(month, misplaced):
    checked, truth = misplaced(1)
    rows = checked.answer(truth, truth["sentence"][:40])
    report, truth = misplaced(month)
    assert wrong_topics(truth, report.placement) == 30 and wrong_topics(truth, report.correct(rows)[0]) == 0


def test_to_confirm_what_was_learnt_teaches_nothing_more(misplaced):
    report, truth = misplaced(1)
    rows = report.answer(truth, truth["sentence"][:40])
    placement, checks = report.correct([row | {"confirmed_topic": row["topic"]} for row in rows])
    assert checks.moved == 0 and wrong_topics(truth, placement) == 20


def test_without_confirmations_nothing_could_show_harm_and_nothing_carries_over(misplaced):
    report, truth = misplaced(1)
    placement, checks = report.correct(report.answer(truth, truth["sentence"][containing(report, "router")][:10]))
    assert checks.moved == 0 and wrong_topics(truth, placement) == 20


def test_learning_takes_no_statement_from_a_found_problem(simulation):
    report = simulation("found")
    truth = report.counted.copy()
    problem = truth["problem"][containing(report, "bitter")].iloc[0]
    is_moved = truth["problem"] == problem
    truth.loc[is_moved, ["topic", "problem"]] = "Drinks", OTHER
    rows = report.draw_cards(truth, 150, seed=0)
    placement, checks = report.correct(rows)
    assert checks.moved == 0 and len(changed_spans(report, placement)) == sum(row["topic"] == "Drinks" for row in rows)
    assert checks.estimate("problem", "NEG", problem)["estimate"] < truth["review"][is_moved].nunique() / 3


def test_a_problem_whose_cards_all_go_to_new_names_shrinks(simulation):
    report = simulation("found")
    truth = report.counted.copy()
    problem = truth["problem"][containing(report, "bitter")].iloc[0]
    count = truth["review"][truth["problem"] == problem].nunique()
    truth["problem"] = truth["problem"].mask(truth["problem"] == problem, "Burnt " + (truth["review"] % 2).astype(str))
    placement, checks = report.correct(report.draw_cards(truth, 60, seed=0))
    assert checks.estimate("problem", "NEG", problem)["estimate"] < 0.7 * count
    assert {"Burnt 0", "Burnt 1"} & {row.name for row in placement.codebook.categories}


def test_a_name_that_an_earlier_report_listed_is_no_new_row(simulation):
    report = simulation("found")
    [row] = answer(report, 0, topic="old topic", problem="Old problem")
    placement, _ = report.correct([row | {"listed_topic": "old topic", "listed_problem": "Old problem"}])
    assert not changed_spans(report, placement) and placement.codebook == report.placement.codebook
    assert "old topic" in report.correct([row])[0].codebook.topics


def test_a_row_whose_topic_or_label_was_retyped_leaves_its_problem(simulation):
    report = simulation("found")
    row = containing(report, "bitter").idxmax()
    topic, other = report.counted["topic"][row], report.counted["topic"][containing(report, "torn").idxmax()]
    for changes, expected in (({"topic": other}, ["NEG", other, OTHER]), ({"label": "POS"}, ["POS", topic, OTHER])):
        assert report.correct(answer(report, row, **changes))[0].rows.loc[row, POINT].tolist() == expected


def test_an_answer_without_a_review_holds_wherever_no_other_does(said, tmp_path):
    def labels(*rows):
        (tmp_path / "checks.csv").write_text(corrections_text(dict.fromkeys(COLUMNS, "") | row for row in rows))
        return build_report(records, corrections=tmp_path / "checks.csv").tables["statements"]["label"].tolist()

    records = [said("The wifi is not free", praise=["The wifi is free"]) for _ in range(2)]
    everywhere = {"text": "the wifi is  free.", "label": "NEG"}
    assert labels({"text": "The wifi is not free", "label": "NEG"}) == ["NEG", "POS"] * 2
    assert labels(everywhere) == ["NEG"] * 4
    assert labels(everywhere, everywhere | {"review": "2", "label": "POS"}) == ["NEG", "NEG", "NEG", "POS"]


def test_cards_on_a_list_that_is_gone_keep_their_problems_under_todays_topics(simulation):
    report = simulation("found")
    truth = report.counted.assign(topic="old " + report.counted["topic"], problem="Old " + report.counted["problem"])
    placement, checks = report.correct(report.draw_cards(truth, 100, seed=0))
    assert "another list" in checks.fault and not checks.has_estimates
    assert placement.rows["topic"].tolist() == report.counted["topic"].tolist()
    assert sum(row.name.startswith("Old The") for row in placement.codebook.categories) >= 4


def test_the_stand_in_confirms_what_is_right_and_mends_the_rest():
    counted = pd.DataFrame(
        [(review, 0, 9, "NEG", *names) for review, names in enumerate([("food", "Cold")] * 3 + [("seats", OTHER)] * 3)],
        columns=ANSWER,
    )
    golds = {0: "cold", 1: "cold", 2: "hard", 3: "hard", 4: "hard", 6: "cold"}
    labelled = pd.DataFrame({"review": list(golds), "start": 2, "end": 5, "label": "NEG", "gold": golds.values()})
    answers = answers_from_labels(counted, labelled).sort_values("review")
    cold, seats, nothing = ["NEG", "food", "Cold"], ["NEG", "seats", OTHER], ["", "", ""]
    assert answers[POINT].to_numpy().tolist() == [cold, cold, seats, seats, seats, nothing, cold]


@pytest.mark.parametrize("has_statements", [True, False])
@pytest.mark.parametrize(
    ("row", "counted"),
    [
        ({"text": "The wifi was slow", "label": ""}, []),
        ({"text": "The wifi was slow", "label": "NEG"}, ["NEG"]),
        ({"text": "It stands in no review", "label": "", "review": "9"}, None),
        ({"text": "It stands in no review", "label": "POS", "topic": "Views", "probability": "0.1"}, None),
    ],
)
def test_a_single_answer_on_a_single_review(row, counted, has_statements, said, tmp_path):
    record = said("The wifi was slow") | ({} if has_statements else {"statements": [], "targets": []})
    (tmp_path / "checks.csv").write_text(corrections_text([row]))
    report = build_report([record], corrections=tmp_path / "checks.csv")
    report.save(tmp_path / "r.html")
    assert report.tables["statements"]["label"].tolist() == (["NEG"] * has_statements if counted is None else counted)
