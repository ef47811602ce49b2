"""Whether checking brings the leading counts nearer to the truth, with labels standing in for the analyst."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from scd_hf.benchmark.checked_corpora import corpora
from scd_hf.benchmark.problem_data import labelled_reviews, statement_table, tagged
from scd_hf.benchmark.problems import markdown
from scd_hf.benchmark.simulated_checking import ANSWER, Simulation
from scd_hf.benchmark.stand_in import answers_from_labels
from scd_hf.problems import choose_encoder
from scd_hf.report.checks.estimator import LEADING
from scd_hf.report.checks.names import UNNAMED

# No adapter of the sentence encoder learnt from these. docs/research/checking.md says which chose the settings.
MODEL_LABELLED = ("lounges", "apps", "pet_insurers", "electronics")
CARDS = (20, 30, 60, 150)
DRAWS = 10


def study(data_dir: Path, output_dir: Path) -> str:
    """Three tables: the error of the leading counts, their intervals, and the placing of the unanswered reviews."""
    logging.getLogger("scd_hf.report.checks").setLevel(logging.ERROR)  # Each draw would report itself.
    errors, intervals, placings = [], [], []
    for name, simulation, truth in _reports(data_dir, output_dir):
        counts, gains = _check_repeatedly(simulation, truth)
        reviews = {"reviews": f"{name} ({len(simulation.reviews)})"}
        for level, own in counts.groupby("level", sort=False):
            errors.append(reviews | {"counts of": f"{level}s"} | _errors(own))
            intervals.append(reviews | {"counts of": f"{level}s"} | _intervals(own))
        for level, own in gains.groupby("level", sort=False):
            placings.append(reviews | {"placing in": f"{level}s"} | _gains(own))
    return "\n\n".join(markdown(pd.DataFrame(rows)) for rows in (errors, intervals, placings))


def _check_repeatedly(simulation: Simulation, truth: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each number of `cards` and each `seed`, two kinds of row.

    The first has the `true`, `unchecked` and `shown` count of a name that leads the unchecked report, and its estimate.
    The second has a level's `unchecked` and `checked` F1 of the complaints, in the reviews without a card.
    """
    true, unchecked = _complaints(truth), _complaints(simulation.counted)
    unchecked = unchecked[unchecked["level"].isin(true["level"])]
    leading = _reviews(unchecked).sort_values(ascending=False, kind="stable").groupby("level").head(LEADING)
    true_counts, counts, gains = _reviews(true), [], []
    for cards in CARDS:
        for seed in range(DRAWS):
            answers = simulation.draw_cards(truth, cards, seed)
            placement, checks = simulation.correct(answers)
            checked, draw = _complaints(placement.rows), {"cards": cards, "seed": seed}
            checked_counts = _reviews(checked)
            for (level, name), count in leading.items():
                estimate = checks.estimate(level, "NEG", name) or {}
                shown = estimate.get("estimate", checked_counts.get((level, name), 0))
                row = {"level": level, "true": true_counts.get((level, name), 0), "unchecked": count, "shown": shown}
                counts.append(draw | row | estimate)
            asked = {int(answer["review"]) for answer in answers}
            for level in true["level"].unique():
                scores = {"unchecked": _f1(true, unchecked, level, asked), "checked": _f1(true, checked, level, asked)}
                gains.append(draw | {"level": level} | scores)
    return pd.DataFrame(counts), pd.DataFrame(gains)


def _model_labelled_report(data_dir: Path, output_dir: Path, name: str) -> tuple[Simulation, pd.DataFrame]:
    reviews = [review for review in labelled_reviews(data_dir, name) if "drawn" not in review]
    texts = [review["text"] for review in reviews]
    simulation = Simulation(tagged(texts, output_dir), choose_encoder("auto", texts))
    labelled = statement_table(reviews)[["review", "start", "end", "label", "gold"]].infer_objects()
    return simulation, answers_from_labels(simulation.counted[ANSWER], labelled)


def _reports(data_dir: Path, output_dir: Path) -> Iterator[tuple[str, Simulation, pd.DataFrame]]:
    """Found topics and problems against a model's labels, and then a user's categories against people's."""
    for name in MODEL_LABELLED:
        yield name, *_model_labelled_report(data_dir, output_dir, name)
    for name, corpus in corpora(data_dir).items():
        encoder = choose_encoder("auto", corpus.texts)
        simulation = Simulation(tagged(corpus.texts, output_dir), encoder, corpus.categories)
        answers = []
        for review in simulation.texts:
            for offset, label, topic in corpus.opinions[review - 1]:
                sentence = int(simulation.sentences.at(review, offset))
                answers.append((*simulation.sentences.place(sentence), label, topic, ""))
        yield name, simulation, pd.DataFrame(answers, columns=ANSWER).drop_duplicates()


def _complaints(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each `level`, `name` and `review` that complains under it."""
    rows = rows[rows["label"] == "NEG"].astype({"topic": object, "problem": object})
    named = rows.melt("review", ["topic", "problem"], var_name="level", value_name="name")
    return named[~named["name"].isin(UNNAMED)].drop_duplicates(ignore_index=True)


def _reviews(complaints: pd.DataFrame) -> pd.Series:
    return complaints.groupby(["level", "name"]).size()


def _f1(true: pd.DataFrame, counted: pd.DataFrame, level: str, left_out: set[int]) -> float:
    true, counted = (rows[(rows["level"] == level) & ~rows["review"].isin(left_out)] for rows in (true, counted))
    return 200 * len(true.merge(counted)) / (len(true) + len(counted))


def _errors(counts: pd.DataFrame) -> dict[str, Any]:
    """In reviews, with the standard error over the draws."""
    errors = (counts["shown"] - counts["true"]).abs().groupby([counts["cards"], counts["seed"]]).mean()
    unchecked = (counts["unchecked"] - counts["true"]).abs().mean()
    row = {"true count": f"{counts['true'].mean():.0f}", "0 cards": f"{unchecked:.1f}"}
    return row | {str(cards): f"{errors[cards].mean():.1f} ± {errors[cards].sem():.1f}" for cards in CARDS}


def _intervals(counts: pd.DataFrame) -> dict[str, Any]:
    """How often they hold the true count. All else is after the most cards."""
    estimated = counts.dropna()
    covers = estimated["true"].between(estimated["estimate_low"], estimated["estimate_high"])
    row = {
        f"cover, {cards} cards": f"{share:.0%}" for cards, share in covers.groupby(estimated["cards"]).mean().items()
    }
    last = estimated[estimated["cards"] == CARDS[-1]]
    return row | {
        "width": f"{(last['estimate_high'] - last['estimate_low']).mean():.0f}",
        "bias": f"{(last['shown'] - last['true']).mean():+.1f}",
        "answers": f"{last['answers'].mean():.0f}",
        "likely places": f"{(last['worst_rank'] - last['best_rank'] + 1).median():.0f}",
    }


def _gains(scores: pd.DataFrame) -> dict[str, Any]:
    gains = (scores["checked"] - scores["unchecked"]).groupby(scores["cards"])
    row = {"F1": f"{scores['unchecked'].mean():.1f}"}
    row |= {f"{cards} cards": f"{gain:+.1f}" for cards, gain in gains.mean().items()}
    return row | {"worst draw": f"{gains.min().min():+.1f}"}
