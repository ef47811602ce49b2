"""With the shipped encoder, on model-labelled clauses of reviews that its adapter never saw."""

import pandas as pd
import pytest

from scd_hf.benchmark.problem_data import labelled_reviews, statement_table
from scd_hf.benchmark.problems import scores, stay
from scd_hf.problems import Category, Codebook, apply_codebook, find_codebook


@pytest.fixture(scope="module")
def lounges(shared_data):
    table = statement_table([review for review in labelled_reviews(shared_data, "lounges") if "drawn" not in review])
    table = table[table["label"] == "NEG"].infer_objects()
    return table.assign(targets=[["lounge"] * ("lounge" in text) for text in table["text"]])


def found(statements, encoder):
    return apply_codebook(find_codebook(statements, encoder), statements.drop(columns="gold"), encoder)


@pytest.mark.parametrize(("level", "placed", "true"), [("topic", 52, 70), ("problem", 22, 90)])
def test_counts_are_true_of_their_groups_and_steady(lounges, encoder, level, placed, true):
    """The mean of five groupings, since one moves by a few points with the processor's rounding."""
    draws = [set(), *(set(lounges["review"].unique()[first::20]) for first in range(4))]
    samples = [lounges[~lounges["review"].isin(gone)] for gone in draws]
    groupings = [found(sample, encoder) for sample in samples]
    measured = pd.DataFrame(
        scores(sample[["review", "start", "end", "gold"]], grouping, level)
        for sample, grouping in zip(samples, groupings, strict=True)
    ).mean()
    assert measured["placed"] >= placed and measured["true"] >= true
    stays = [stay(groupings[0], fewer, gone, level) for fewer, gone in zip(groupings[1:], draws[1:], strict=True)]
    assert sum(stays) / len(stays) >= 7


def test_an_absent_category_gets_under_one_review_in_a_hundred(lounges, encoder):
    names = ["Food", "Drinks", "Staff", "Seating", "Wifi", "Toilets", "Cleanliness", "Crowding", "Parking", "Laundry"]
    placed = apply_codebook(Codebook(tuple(map(Category, names))), lounges, encoder)
    shares = placed.groupby("topic")["review"].nunique().reindex(names, fill_value=0) / lounges["review"].nunique()
    assert shares[["Parking", "Laundry"]].max() < 0.01 and shares["Food"] > 0.45


def test_crowding_is_one_topic_and_no_name_is_a_fragment(lounges, encoder):
    complaints = found(lounges, encoder)
    crowding = complaints["topic"][complaints["text"].str.contains("crowd", case=False)]
    assert crowding.value_counts(normalize=True).iloc[0] > 0.8 and "crowd" in crowding.mode()[0]
    assert not complaints["problem"].str.contains(r"\b(?:and|but|because|as|the)$").any()


def test_talk_of_the_whole_does_not_go_to_the_nearest_part(lounges, encoder):
    placed = apply_codebook(Codebook(tuple(map(Category, ["Food", "Staff", "Seating", "Spa"]))), lounges, encoder)
    on_the_lounge = placed[placed["text"].str.contains("lounge") & placed["gold"].isin(["verdict", "other"])]
    assert on_the_lounge["topic"].isin(["Seating", "Spa"]).mean() < 0.2


def test_a_category_that_few_mention_takes_few(lounges, encoder):
    placed = apply_codebook(Codebook((Category("Cheese"), Category("Staff"))), lounges, encoder)
    mentions = lounges["text"].str.contains("cheese", case=False).sum()
    assert mentions / 3 <= (placed["topic"] == "Cheese").sum() <= 1.5 * mentions
