import pandas as pd

from scd_hf.problems import OTHER, Category, Codebook, apply_codebook


def topics(rows, statements, encoder):
    return apply_codebook(Codebook(tuple(rows)), statements, encoder).groupby("point")["topic"].agg(set).to_dict()


def test_a_row_that_nobody_mentions_stays_empty(statements, encoder):
    rows = [Category(name) for name in ("Showers", "Swimming pool", "Parking", "Classes", "Lockers", "Cafe", "Music")]
    placed = apply_codebook(Codebook(tuple(rows)), statements, encoder)
    assert placed["topic"].value_counts().to_dict() == {"Showers": 30, OTHER: 75}


def test_bare_verdicts_fall_only_in_a_row_for_the_whole(statements, encoder):
    rows = [Category("Reviews unfair"), Category("Trust", "honesty and fairness"), Category("Staff")]
    assert topics(rows, statements, encoder)["verdict"] == {OTHER}
    overall = Category("Overall", "the gym as a whole, general satisfaction and recommendation")
    assert topics([*rows, overall], statements, encoder)["verdict"] == {"Overall"}
    with_parts = Category("Overall", "the gym as a whole, its price, machines and showers")
    assert topics([*rows, with_parts], statements, encoder)["verdict"] == {"Overall"}


def test_no_praise_stands_under_a_row_that_names_a_fault(table_of, encoder):
    praise = table_of(*["The [host] responded at once"] * 5, label="POS").assign(point="praise")
    complaints = table_of(*["The [host] never responded"] * 5, first_review=9).assign(point="complaint")
    both = pd.concat([praise, complaints])
    fault = "Host does not respond"
    assert topics([Category(fault)], both, encoder) == {"complaint": {fault}, "praise": {OTHER}}
    assert topics([Category("Host")], both, encoder) == {"complaint": {"Host"}, "praise": {"Host"}}


def test_a_label_limits_a_category_and_targets_part_a_statement(table_of, encoder):
    codebook = Codebook((Category("Seats", label="NEG"), Category("Wifi")))
    table = pd.concat([table_of("Poor [seats] and [wifi]"), table_of("Lovely [seats]", label="POS", first_review=2)])
    placed = apply_codebook(codebook, table, encoder)
    assert list(placed["topic"].items()) == [(101, "Seats"), (101, "Wifi"), (102, OTHER)]


def test_a_named_target_decides_whatever_the_statement_says(table_of, encoder):
    codebook = Codebook((Category("Kitchen", targets=("WiFi",)), Category("(ignore)", targets=("br",))))
    placed = apply_codebook(codebook, table_of("The [wifi] is slow", "A bad [br]", "The [lift] broke"), encoder)
    assert list(placed["topic"].items()) == [(101, "Kitchen"), (103, OTHER)]
