"""How often the report's intervals cover the true counts, with a corpus's labels standing in for the analyst.

python -m scd_hf.benchmark.checked_counts --data_dir DIR --output_dir DIR [--answers 150] [--draws 200]
    [--learning_draws 50] [--corpora N...]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from scd_hf.benchmark.checked_corpora import ENGLISH, FRENCH, ROAST, Corpus, corpora
from scd_hf.problems import SentenceEncoder, choose_encoder
from scd_hf.records import Record
from scd_hf.report.checks.answers import Answers
from scd_hf.report.checks.checked_counts import CheckedCounts
from scd_hf.report.checks.corrections_file import Row
from scd_hf.report.checks.estimator import Checked, draw_counts, estimate_table, strata_of
from scd_hf.report.checks.sampling import card_order
from scd_hf.report.checks.sentences import Sentences, input_id
from scd_hf.report.checks.summary import LEADING
from scd_hf.report.placing import Placer
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import collect_statements
from scd_hf.report.statistics import share_interval
from scd_hf.report.targets.topics import find_topics


class Simulation:
    """The report on a corpus under its own categories, from `tagged`, which has a record for each of its texts."""

    def __init__(self, corpus: Corpus, tagged: Iterable[Record], encoder: SentenceEncoder) -> None:
        self.reviews = Reviews(tagged)
        self.texts = dict(self.reviews.texts())
        self.sentences, self.input_id = Sentences(self.texts.items()), input_id(self.texts.items())
        self.statements = collect_statements(self.reviews, self.reviews.table.index)
        targets = find_topics(self.statements.targets, encoder, {})[0]
        self.placer = Placer(self.statements, targets, encoder, categories=corpus.categories)
        rows = self.placer.place().rows
        starts = self.statements.spans["start"].to_numpy()[rows["span"]]
        self.counted = rows.assign(sentence=self.sentences.at(rows["review"].to_numpy(), starts))
        opinions = [(review, *one) for review in self.texts for one in corpus.opinions[review - 1]]
        truth = pd.DataFrame(opinions, columns=["review", "offset", "label", "topic"])
        truth["sentence"] = self.sentences.at(truth["review"].to_numpy(), truth["offset"].to_numpy())
        self.truth = truth.drop(columns="offset").drop_duplicates()
        self.complaints = self.truth[self.truth["label"] == "NEG"]
        self.true_counts = self.complaints.groupby("topic")["review"].nunique()
        self._points = list(self.counted[["sentence", "label", "topic"]].assign(problem="").itertuples(index=False))
        self._said = defaultdict(list)
        for sentence, label, topic in self.truth[["sentence", "label", "topic"]].itertuples(index=False):
            self._said[sentence].append((label, topic))

    def unchecked(self) -> dict[str, float]:
        """The interval that takes the model's count as true, and so allows only for which reviews were written."""
        counts = self.counted[self.counted["label"] == "NEG"].groupby("topic", observed=True)["review"].nunique()
        counts = counts[counts.index.isin(self.placer.codebook.described_topics)].nlargest(LEADING)
        true, total = self.true_counts.reindex(counts.index, fill_value=0).to_numpy(), len(self.reviews)
        low, high = np.array(share_interval(counts.to_numpy(), np.array(total))) * total
        covered = (low <= true) & (true <= high)
        return {"unchecked covers": covered.mean(), "unchecked error": abs(counts.to_numpy() - true).mean() / total}

    def draw(self, seed: int, answers: int, learns: bool) -> pd.DataFrame:
        """A row for each leading category of complaints. All numbers are shares of the reviews."""
        order, chances = card_order(len(self.sentences), self._points, seed)
        table = (self._with_learning if learns else self._without_learning)(order[:answers], chances)
        true, total = self.true_counts.reindex(table.index, fill_value=0), len(self.reviews)
        first, last = (true.rank(method=method, ascending=False) for method in ("min", "max"))
        columns = {
            "covers": true.between(table["estimate_low"], table["estimate_high"]),
            "width": (table["estimate_high"] - table["estimate_low"]) / total,
            "width without the model": self._width_without_model(seed, answers, table.index),
            "error": abs(table["estimate"] - true) / total,
            "place covered": (table["best_rank"] <= last) & (first <= table["worst_rank"]),
        }
        return pd.DataFrame(columns).head(LEADING)

    def _with_learning(self, answered: np.ndarray, chances: np.ndarray) -> pd.DataFrame:
        """As `report --corrections` does it, with its six fits."""
        rows = [row for sentence in answered for row in self._answer(sentence, chances[sentence])]
        given = Answers(rows, self.reviews, self.sentences, self.statements)
        return CheckedCounts(given, self.placer, self.placer.place(given)).estimates("topic", "NEG")

    def _without_learning(self, answered: np.ndarray, chances: np.ndarray) -> pd.DataFrame:
        """The same estimator around the model as it is, which takes a small part of the time."""
        weights = np.divide(1, chances[answered], np.zeros(len(answered)), where=chances[answered] > 0)
        names, truth, strata = self._arrays
        checked = Checked(answered, weights, truth[:, answered], strata[:, answered])
        return estimate_table(draw_counts(self.sentences.review, strata, checked), names)

    @cached_property
    def _arrays(self) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        names, every = pd.Index(sorted(self.placer.codebook.described_topics)), np.arange(len(self.sentences))
        counted = self.counted[self.counted["label"] == "NEG"]
        truth, placed = (
            np.array([np.isin(every, rows["sentence"][rows["topic"] == name]) for name in names])
            for rows in (self.complaints, counted)
        )
        return names, truth, strata_of(self.sentences.review, placed, np.isin(every, counted["sentence"]))

    def _answer(self, sentence: int, chance: float) -> Iterator[Row]:
        review, start, end = (int(getattr(self.sentences, name)[sentence]) for name in ("review", "start", "end"))
        place = {"text": self.texts[review][start:end], "review": str(review), "start": str(start), "end": str(end)}
        for label, topic in self._said.get(sentence) or [("", "")]:
            drawn = {"probability": str(chance or ""), "input": self.input_id}
            yield place | drawn | {"label": label, "topic": topic, "problem": ""}

    def _width_without_model(self, seed: int, answers: int, topics: pd.Index) -> np.ndarray:
        """Of Wilson's interval on as many sentences drawn evenly. It is told how many sentences make a review."""
        size = len(self.sentences)
        drawn = np.random.default_rng(seed).permutation(size)[:answers]
        everywhere, hits = (
            rows["topic"].value_counts().reindex(topics, fill_value=0).to_numpy()
            for rows in (self.complaints, self.complaints[self.complaints["sentence"].isin(drawn)])
        )
        low, high = share_interval(hits, np.array(answers))
        reviews_a_sentence = self.true_counts.reindex(topics, fill_value=1).to_numpy() / everywhere.clip(1)
        return (high - low) * np.sqrt(1 - answers / size) * size * reviews_a_sentence / len(self.reviews)

    def scores(self, draws: int, answers: int, learns: bool) -> dict[str, float]:
        rows = pd.concat([self.draw(seed, answers, learns) for seed in range(draws)], keys=range(draws))
        spread = rows["covers"].groupby(level=0).mean().sem()
        worst = rows["covers"].groupby(level=1).mean().min()
        return {**rows.mean(), "covers ±": spread, "worst category": worst, **self.unchecked()}


def tagged(name: str, corpus: Corpus, data_dir: Path, folder: Path) -> Iterator[Record]:
    from scd_hf.benchmark.wild import held_out_extractor

    domains = {ENGLISH: ("restaurants", "en"), FRENCH: ("restaurants", "fr"), ROAST: ("electronics", "en")}
    return held_out_extractor(*domains[name], data_dir, folder).annotate(corpus.texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--output_dir", required=True, type=Path, help="of scd-hf benchmark, for its held-out models")
    parser.add_argument("--answers", type=int, default=150)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--learning_draws", type=int, default=50, help="draws that also learn from their answers")
    parser.add_argument("--corpora", type=int, nargs="+", default=[1, 2, 3], help="by their place in the table")
    options = parser.parse_args()

    every = list(corpora(options.data_dir).items())
    for name, corpus in (every[number - 1] for number in options.corpora):
        simulation = Simulation(
            corpus, tagged(name, corpus, options.data_dir, options.output_dir), choose_encoder("auto", corpus.texts)
        )
        print(f"{name}: {len(simulation.reviews)} reviews, {len(simulation.sentences)} sentences; in percent")
        for learns, draws in ((False, options.draws), (True, options.learning_draws)):
            scores = 100 * pd.Series(simulation.scores(draws, options.answers, learns))
            print(
                f"{draws} draws {'with' if learns else 'without'} learning\n{scores.round(1).to_string()}", flush=True
            )


if __name__ == "__main__":
    main()
