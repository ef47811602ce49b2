import pandas as pd
import pytest

from scd_hf.problems import (
    OTHER,
    PRODUCT,
    Category,
    Codebook,
    apply_codebook,
    choose_encoder,
    clustering,
    find_codebook,
    finding,
    grouping,
)
from scd_hf.problems.naming import Namer

REFUNDS = Codebook((Category("Refunds", "refund, late money"),))


def counts(codebook, statements, encoder, by="topic"):
    return apply_codebook(codebook, statements, encoder)[by].value_counts().to_dict()


def test_each_point_is_one_problem_in_a_customers_words_under_its_target(statements, encoder):
    placed = apply_codebook(find_codebook(statements, encoder), statements, encoder)
    assert placed.index.equals(statements.index)
    assert placed["topic"].value_counts().to_dict() == {"seats": 30, "wifi": 30, "refund": 30, "staff": 30, PRODUCT: 20}
    for topic, rows in placed.groupby("topic"):
        (problem,) = {*rows["problem"]}
        assert problem == "" if topic == PRODUCT else problem.lower() in {*rows["text"]}


def test_the_order_of_the_reviews_changes_nothing(statements, encoder):
    assert find_codebook(statements.sample(frac=1, random_state=0), encoder) == find_codebook(statements, encoder)


def test_a_verdict_with_the_products_name_is_no_problem(table_of, encoder):
    points = ["awful", *(f"fault{letter}" for letter in "abcdefghijklmnopqrs")]
    texts = [f"lounge {point} {number}" for point in points for number in range(6)]
    table = table_of(*texts)
    assert (encoder.verdict_odds(texts) < 0).all()
    placed = apply_codebook(find_codebook(table, encoder), table, encoder)
    assert ((placed["problem"] == "") == placed["text"].str.contains("awful")).all()


def test_what_the_tagger_doubts_is_no_problem_and_swells_none(statements, table_of, encoder):
    background = table_of(*(f"dog ill late {number}" for number in range(30)))
    for score, is_listed in ((1, True), (0.6, False)):
        table = pd.concat([statements.assign(score=1), background.assign(score=score)], ignore_index=True)
        placed = apply_codebook(find_codebook(table, encoder), table, encoder)
        assert {*(placed["problem"][-30:] != OTHER)} == {is_listed}
        assert (placed["topic"] == "refund").sum() == 30


def test_a_name_is_the_usual_way_to_say_it_and_whole(table_of, encoder):
    texts = ["my claim was denied"] * 4 + ["no my claim was denied", "my claim was denied and"] + ["and slow wifi"] * 20
    names = {one.name for one in find_codebook(table_of(*texts), encoder).categories}
    assert "My claim was denied" in names


def test_groups_whose_names_say_the_same_are_one(statements, encoder):
    namer = Namer(encoder, REFUNDS, (), statements)
    names = ["Narrow seats", "Slow wifi", "The chairs were narrow"]
    assert sorted(namer.alike(names)) == [["Narrow seats", "The chairs were narrow"], ["Slow wifi"]]


def test_a_groups_own_name_names_nothing(table_of, encoder):
    table = table_of(*[("slow wifi at Blue Air", "NEG", ["Blue Air"])] * 9, ("slow wifi", "NEG", ["wifi"]))
    toy = type(encoder)(
        "toy", lambda texts: encoder(text.replace("at blue air", "") for text in texts), encoder.verdict
    )
    assert "Blue Air" in find_codebook(table, toy).categories[0].name
    problem = find_codebook(table, toy, names=["blue-air"]).categories[0]
    assert (problem.name, problem.topic) == ("Slow wifi", "wifi")


def test_a_list_of_one_row_leaves_the_rest_to_other_and_finds_problems_there(statements, encoder):
    codebook = find_codebook(statements, encoder, REFUNDS)
    assert codebook.categories[0] == REFUNDS.categories[0]
    placed = apply_codebook(codebook, statements, encoder)
    assert placed["topic"].value_counts().to_dict() == {"Refunds": 30, OTHER: 110}
    assert sorted(placed["problem"][placed["topic"] == OTHER].value_counts()) == [20, 30, 30, 30]


@pytest.mark.parametrize("given", [None, REFUNDS])
def test_a_codebook_that_is_passed_back_gains_nothing(statements, encoder, given):
    codebook = find_codebook(statements, encoder, given)
    assert find_codebook(statements, encoder, codebook) == codebook


def test_next_months_new_problem_is_found_in_other_and_the_old_counts_stay(statements, table_of, encoder):
    codebook = find_codebook(statements, encoder)
    later = pd.concat([statements, table_of(*(f"dirty toilets {n}" for n in range(12)))], ignore_index=True)
    before, after = (
        counts(one, later, encoder, "problem") for one in (codebook, find_codebook(later, encoder, codebook))
    )
    assert before.pop(OTHER) == 12
    (new,) = after.keys() - before.keys()
    assert new.startswith("Dirty toilets") and after == before | {new: 12}


def test_clustering_reads_a_sample_and_counting_reads_all(statements, encoder, monkeypatch):
    sizes = []
    monkeypatch.setattr(finding, "MAX_CLUSTERED", 50)
    monkeypatch.setattr(
        grouping, "cluster", lambda rows, most: sizes.append(len(rows)) or clustering.cluster(rows, most)
    )
    many = pd.concat([statements] * 5, ignore_index=True)
    assert counts(find_codebook(many, encoder), many, encoder)["wifi"] == 150
    assert max(sizes) == 50


@pytest.mark.parametrize("texts", [[], ["The queue was long"], ["👎", "...", "|"], ["The zip broke"] * 40])
def test_few_or_odd_statements(table_of, texts):
    table, encoder = table_of(*texts), choose_encoder("none")
    placed = apply_codebook(find_codebook(table, encoder), table, encoder)
    assert placed["text"].tolist() == texts
    assert all(problem == text for problem, text in zip(placed["problem"], texts, strict=True) if " " in text)


def test_a_label_limits_a_category_and_targets_part_a_statement(table_of, encoder):
    codebook = Codebook((Category("Seats", label="NEG"), Category("Wifi")))
    table = table_of(("seats and wifi", "NEG", ["seats", "wifi"]), ("seats", "POS", ["seats"]))
    placed = apply_codebook(codebook, table, encoder)
    assert list(placed["topic"].items()) == [(100, "Seats"), (100, "Wifi"), (101, OTHER)]
