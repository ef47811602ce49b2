from types import SimpleNamespace

import numpy as np
import pytest
import torch

from scd_hf import InputError
from scd_hf.training.second_view import RATING_LEVEL, second_view, with_rating_levels
from scd_hf.training.selection import RECORD_COLUMN

SPELLINGS = {
    "numbers": lambda stars: stars,
    "backwards": lambda stars: 6 - stars,
    "words": lambda stars: ["Awful", "poor ", "FAIR", "good", "great"][stars - 1],
    "of five": lambda stars: f"{stars},0 von 5 Sternen",
}


def sentences(seed, count=2000):
    """Whether each complains, its review's stars, and the log-odds of a teacher that is often wrong."""
    draw = np.random.default_rng(seed)
    stars = draw.integers(1, 6, count)
    complains = draw.random(count) < (5.5 - stars) / 5
    return complains, stars.tolist(), torch.tensor(np.where(complains, 2, -2) + 2 * draw.normal(size=count)).float()


def evidence(log_odds, ratings, reviews=None):
    records = with_rating_levels([{"stars": rating} for rating in ratings], "stars")
    columns = {RATING_LEVEL: [one[RATING_LEVEL] for one in records], RECORD_COLUMN: reviews or range(len(ratings))}
    return second_view(SimpleNamespace(column=lambda name: list(columns[name])), log_odds.sigmoid()[:, None])[:, 0]


def accuracy(log_odds, complains):
    return ((log_odds > 0).numpy() == complains).mean()


@pytest.mark.parametrize("seed", range(3))
def test_stars_correct_the_teacher_however_they_are_written(seed):
    complains, stars, log_odds = sentences(seed)
    found = [evidence(log_odds, list(map(spell, stars))) for spell in SPELLINGS.values()]
    assert all(torch.allclose(one, found[0], atol=0.02) for one in found)
    assert accuracy(log_odds + 2 * found[0], complains) > accuracy(log_odds, complains) + 0.02

    fine = [f"{20 * rating - number % 20},5" for number, rating in enumerate(stars)]
    assert accuracy(log_odds + 2 * evidence(log_odds, fine), complains) > accuracy(log_odds, complains) + 0.02


@pytest.mark.parametrize("seed", range(3))
def test_stars_that_are_noise_or_missing_say_next_to_nothing(seed):
    _, stars, log_odds = sentences(seed)
    assert evidence(log_odds, stars[::-1]).abs().max() < 0.2
    assert evidence(log_odds, [stars[0], *[None, ""] * 999, None]).abs().max() < 0.2


def test_a_review_speaks_for_its_sentences_only_as_far_as_they_agree():
    complains, _, log_odds = sentences(0)
    assert evidence(log_odds, [1] * 2000, [number // 5 for number in range(2000)]).abs().max() < 0.2
    alike = (np.argsort(np.argsort(complains, kind="stable")) // 5).tolist()
    assert accuracy(log_odds + 2 * evidence(log_odds, [1] * 2000, alike), complains) > 0.93


def test_a_column_of_text_is_refused():
    with pytest.raises(InputError, match="holds texts such as 'title a'"):
        with_rating_levels([{"stars": f"Title {letter}"} for letter in "abcdefghijklmnop"], "stars")
