"""Whether checking brings the leading counts nearer to the truth, with labels standing in for the analyst."""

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

# No adapter of the sentence encoder learnt from these. The settings were chosen on the first two.
MODEL_LABELLED = ("lounges", "apps", "pet_insurers", "electronics")
CARDS = (0, 20, 30, 60, 150)
DRAWS = 10


def study(data_dir: Path, output_dir: Path) -> str:
    """The mean error of the ten leading counts, in reviews, and how often the intervals hold the true count."""
    errors, intervals = [], []
    for name, simulation, truth in _reports(data_dir, output_dir):
        draws = pd.concat(
            simulation.leading_counts(truth, cards, seed).assign(cards=cards, seed=seed)
            for cards in CARDS
            for seed in range(DRAWS if cards else 1)
        )
        for level, counts in draws.groupby("level", sort=False):
            row = {"reviews": f"{name} ({len(simulation.reviews)})", "of": f"{level}s"}
            errors.append(row | _errors(counts))
            intervals.append(row | _intervals(counts))
    return "\n\n".join(markdown(pd.DataFrame(rows)) for rows in (errors, intervals))


def _reports(data_dir: Path, output_dir: Path) -> Iterator[tuple[str, Simulation, pd.DataFrame]]:
    """Found topics and problems against a model's labels, and then a user's categories against people's."""
    for name in MODEL_LABELLED:
        reviews = [review for review in labelled_reviews(data_dir, name) if "drawn" not in review]
        texts = [review["text"] for review in reviews]
        simulation = Simulation(tagged(texts, output_dir), choose_encoder("auto", texts))
        labelled = statement_table(reviews)[["review", "start", "end", "label", "gold"]].infer_objects()
        yield name, simulation, answers_from_labels(simulation.counted[ANSWER], labelled)
    for name, corpus in corpora(data_dir).items():
        encoder = choose_encoder("auto", corpus.texts)
        simulation = Simulation(tagged(corpus.texts, output_dir), encoder, corpus.categories)
        answers = []
        for review in simulation.texts:
            for offset, label, topic in corpus.opinions[review - 1]:
                sentence = int(simulation.sentences.at(review, offset))
                answers.append((*simulation.sentences.place(sentence), label, topic, ""))
        yield name, simulation, pd.DataFrame(answers, columns=ANSWER).drop_duplicates()


def _errors(counts: pd.DataFrame) -> dict[str, Any]:
    errors = (counts["shown"] - counts["true"]).abs().groupby([counts["cards"], counts["seed"]]).mean()
    row = {"true count": f"{counts['true'].mean():.0f}", "0 cards": f"{errors[0].mean():.1f}"}
    return row | {str(cards): f"{errors[cards].mean():.1f} ± {errors[cards].sem():.1f}" for cards in CARDS[1:]}


def _intervals(counts: pd.DataFrame) -> dict[str, Any]:
    estimated = counts.dropna()
    covers = estimated["true"].between(estimated["low"], estimated["high"]).groupby(estimated["cards"]).mean()
    last = estimated[estimated["cards"] == CARDS[-1]]
    return {f"cover, {cards} cards": f"{share:.0%}" for cards, share in covers.items()} | {
        "width": f"{(last['high'] - last['low']).mean():.0f}",
        "bias": f"{(last['shown'] - last['true']).mean():+.1f}",
    }
