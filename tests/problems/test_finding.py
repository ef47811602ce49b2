from itertools import product

import pandas as pd
import pytest

from scd_hf.problems import (
    OTHER,
    PRODUCT,
    Category,
    Codebook,
    apply_codebook,
    choose_encoder,
    find_codebook,
    finding,
    topic_finding,
)

SHOWERS = Codebook((Category("Washing", "showers and changing rooms"),))
BREACH = [
    f"{start} {end}"
    for start, end in product(
        ["Hackers stole my [data]", "My personal [data] was stolen", "They leaked my [data]", "My [data] was leaked"],
        ["in the breach", "in a data breach", "to criminals", "online", "last month"],
    )
]


def found(statements, encoder, *given, **options):
    return apply_codebook(find_codebook(statements, encoder, *given, **options), statements, encoder)


def names(statements, encoder, **options):
    return [row.name for row in find_codebook(statements, encoder, **options).categories if row.is_problem]


def test_a_topic_is_a_subject_and_a_problem_one_point_under_it(statements, encoder):
    placed = found(statements, encoder)
    assert placed.index.equals(statements.index)
    assert placed.groupby("point")["topic"].agg(set).to_dict() == {
        "cold showers": {"showers"},
        "dirty showers": {"showers"},
        "rude staff": {"staff"},
        "broken machines": {"machines"},
        "price": {"fee"},
        "kind trainers": {"trainers"},
        "verdict": {PRODUCT},
    }
    assert set(placed["problem"][placed["point"] == "verdict"]) == {""}
    problems = placed[~placed["problem"].isin(["", OTHER])].groupby("problem")
    for name, rows in problems:
        assert rows["point"].nunique() == 1 and name in set(rows["text"])
    large = [rows["point"].iloc[0] for _, rows in problems if len(rows) >= 8]
    assert sorted(large) == sorted(set(placed["point"]) - {"verdict"})


def test_a_problem_counts_only_what_says_the_same(statements, table_of, encoder):
    codebook = find_codebook(statements, encoder)
    placed = apply_codebook(codebook, table_of("There are too few [showers]", "The [showers] are icy cold"), encoder)
    assert placed["topic"].tolist() == ["showers"] * 2
    assert placed["problem"].iloc[0] == OTHER and "cold" in placed["problem"].iloc[1]


def test_the_order_of_the_reviews_changes_nothing(statements, encoder):
    twice = pd.concat([statements.assign(score=0.6), statements.assign(score=0.9, review=statements["review"] + 999)])
    assert find_codebook(twice.sample(frac=1, random_state=0), encoder) == find_codebook(twice, encoder)


def test_max_problems_keeps_the_largest(statements, table_of, encoder):
    more = pd.concat([statements, table_of(*["The [fee] is too high"] * 9, first_review=500)])
    rows = [row for row in find_codebook(more, encoder, max_problems=1).categories if row.is_problem]
    assert [(row.topic, row.label) for row in rows] == [("fee", "NEG"), ("trainers", "POS")]


@pytest.mark.parametrize(
    ("usual", "plain"),
    [
        ("They charge me £45 a month", "They charge too much a month"),
        ("The [receptionist] MaryJo was rude", "The [receptionist] was rude"),
        ("@fitclub never answers my [emails]", "Nobody answers my [emails]"),
        ("I hear nothing back from Octavia about my [emails]", "I hear nothing back about my [emails]"),
        ("The [lockers] at Blue Gym are broken", "The [lockers] are broken"),
        ("The [lockers] are broken and", "The [lockers] are broken"),
    ],
)
def test_no_name_is_an_amount_a_person_a_handle_a_brand_or_a_fragment(table_of, encoder, usual, plain):
    others = [f"The [towels] were wet and {word}" for word in ("cold", "thin", "old", "torn", "grey")] * 6
    table = table_of(*[usual] * 2, plain, *others)
    if not usual.endswith("and"):
        table = table_of(*[usual] * 9, plain, *others)
    chosen = [name for name in names(table, encoder, names=["blue-gym"]) if "towels" not in name]
    assert chosen == [plain.replace("[", "").replace("]", "")]


def test_asking_for_money_back_is_a_problem(table_of, encoder):
    texts = ["I want my money back", "Give us our money back", "I need a refund", "Just refund my money"]
    assert "" not in set(found(table_of(*texts), encoder)["problem"])


def test_the_products_name_neither_joins_nor_parts_statements(table_of, encoder):
    texts = [
        f"{subject} {fault}"
        for subject in ("This [lounge] is", "The [lounge] was", "It was", "Always")
        for fault in ("crowded", "too crowded", "very crowded", "dirty", "filthy", "very dirty", "noisy", "very noisy")
    ]
    placed = found(table_of(*texts * 2, "Worst [lounge] ever"), encoder)
    assert placed["problem"].iloc[-1] == ""
    assert not placed["topic"].str.contains("lounge").any()
    crowding = placed["text"].str.contains("crowded")
    (topic,) = set(placed["topic"][crowding])
    assert "crowded" in topic and topic not in set(placed["topic"][~crowding])


def test_a_list_of_one_row_leaves_the_rest_to_other_and_finds_problems_there(statements, encoder):
    placed = found(statements, encoder, SHOWERS)
    assert placed["topic"].value_counts().to_dict() == {"Washing": 30, OTHER: 75}
    problems = placed[~placed["problem"].isin(["", OTHER])].groupby("topic")["point"].nunique()
    assert problems.to_dict() == {"Washing": 2, OTHER: 4}


@pytest.mark.parametrize("given", [None, SHOWERS])
def test_a_codebook_that_is_passed_back_gains_nothing(statements, encoder, given):
    codebook = find_codebook(statements, encoder, given, max_problems=3)
    assert find_codebook(statements, encoder, codebook, max_problems=3) == codebook
    assert find_codebook(statements.iloc[1:], encoder, codebook, max_problems=3).topics == codebook.topics


def test_next_months_new_problem_is_found_and_the_old_counts_stay(statements, table_of, encoder):
    locked_out = ["I cannot log in to my [account]", "My [account] was locked", "They closed my [account]"] * 5
    earlier = pd.concat([statements, table_of(*locked_out, first_review=300)])
    later = pd.concat([earlier, table_of(*BREACH, first_review=500)])
    codebook = find_codebook(earlier, encoder)
    before, after = apply_codebook(codebook, earlier, encoder), found(later, encoder, codebook)
    pd.testing.assert_frame_equal(after.loc[earlier.index, ["topic", "problem"]], before[["topic", "problem"]])
    new = after.iloc[len(earlier) :]
    assert set(new["topic"]).isdisjoint(before["topic"]) and "data" in new["topic"].iloc[0]
    assert new["problem"].value_counts().drop(OTHER, errors="ignore").max() >= 16


def test_clustering_reads_a_sample_and_counting_reads_all(statements, encoder, monkeypatch):
    sizes, cluster = [], topic_finding.consensus_clusters
    monkeypatch.setattr(finding, "MAX_CLUSTERED", 80)
    monkeypatch.setattr(
        topic_finding, "consensus_clusters", lambda rows, k: sizes.append(len(rows)) or cluster(rows, k)
    )
    many = pd.concat([statements] * 5, ignore_index=True).assign(review=range(5 * len(statements)))
    assert (found(many, encoder)["topic"] == "staff").sum() == 75
    assert max(sizes) == 80


@pytest.mark.parametrize("texts", [[], ["The queue was long"], ["👎", "...", "|"], ["The zip broke"] * 40])
def test_few_or_odd_statements(table_of, texts):
    placed = found(table_of(*texts), choose_encoder("none"))
    assert placed["text"].tolist() == texts
    assert all(problem == text for problem, text in zip(placed["problem"], texts, strict=True) if " " in text)


def test_a_name_says_no_more_than_the_others_do(table_of, encoder):
    own = ["even when contested", "after a fortnight", "by some clerk", "over the phone", "for my spaniel"]
    table = table_of(*[f"My [claim] was denied {detail}" for detail in own], "My [claim] was denied")
    assert names(table.assign(score=[0.99] * 5 + [0.9]), encoder) == ["My claim was denied"]


def test_a_statement_that_the_tagger_doubts_must_lie_nearer_to_a_problem(statements, table_of, encoder):
    codebook, table = find_codebook(statements, encoder), table_of(*["The [showers] never get warm"] * 2)
    problems = apply_codebook(codebook, table.assign(score=[1, 0.3]), encoder)["problem"].tolist()
    assert problems[0] != OTHER == problems[1]


def test_a_person_who_begins_the_statements_names_nothing(table_of, encoder):
    texts = [f"[{name}] was {word}" for name in ("Katie", "Janelle") for word in ("rude", "very rude", "unhelpful")]
    placed = found(table_of(*texts * 3), encoder)
    assert not (placed["topic"] + placed["problem"]).str.contains("Katie|Janelle", case=False).any()


def test_many_wordings_of_one_point_have_a_topic_even_without_a_target(table_of, encoder):
    placed = found(table_of(*[f"My parcel arrived {days} days late" for days in range(2, 82)]), encoder)
    (topic,) = set(placed["topic"])
    assert topic != OTHER and placed["problem"].mode()[0] == "My parcel arrived … days late"


def test_one_customers_amount_is_in_no_name_even_with_its_unit_attached(table_of, encoder):
    placed = found(table_of(*[f"The [bag] was {grams}g short" for grams in range(20, 100)]), encoder)
    assert placed["problem"].mode()[0] == "The bag was …g short"


def test_statements_that_the_tagger_doubts_make_no_problem(statements, encoder):
    def problems_of_machines(score):
        scores = statements["point"].eq("broken machines").map({True: score, False: 0.98})
        placed = found(statements.assign(score=scores), encoder)
        return set(placed.loc[placed["point"] == "broken machines", "problem"]) - {OTHER}

    assert problems_of_machines(0.9) and not problems_of_machines(0.75)


def test_a_statement_counts_for_the_topic_that_its_target_names(statements, table_of, encoder):
    table = table_of("The [staff] let the showers run cold")
    assert apply_codebook(find_codebook(statements, encoder), table, encoder)["topic"].tolist() == ["staff"]


def test_a_point_that_names_nothing_to_fix_is_no_problem(statements, table_of, encoder):
    texts = ["It does not work", "Does not work", "It did not work", "It is not working", "Doesn't work"]
    more = pd.concat([statements, table_of(*texts * 8, first_review=500)])
    codebook = Codebook((*find_codebook(statements, encoder).categories, Category(OTHER, examples=tuple(texts))))
    assert set(found(more, encoder, codebook)["problem"].iloc[len(statements) :]) == {OTHER}
