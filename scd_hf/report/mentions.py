"""Tagged records as two tables of numbers: their mentions, and the opinion words of each."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.errors import InputError
from scd_hf.records import DEFAULT_LABEL, POLARITIES, Record
from scd_hf.report.forms import opinion_wordings, target_wordings
from scd_hf.report.product import follows_this
from scd_hf.text.markup import MARKUP, shown_text

# Longer ones are a model's slips, and would swell every table.
LONGEST_SPELLING = 100


@dataclass
class Mentions:
    """A *spelling* is a span's own text, and a *wording* stands for the spellings that say the same."""

    # One row a target or implicit opinion: review, start, end, spelling, wording, label, score, is_target, after_this.
    table: pd.DataFrame
    # One row an opinion, the implicit ones too: mention (a row of `table`), start, end, spelling, wording, label.
    opinions: pd.DataFrame

    @property
    def has_polarity(self) -> bool:
        return bool(self.table["label"].isin(POLARITIES).mean() > 0.5)

    def with_opinions_of(self, chosen: pd.Series) -> "Mentions":
        """Adds the opinions on the `chosen` targets as if they named no target."""
        opinions = self.opinions[chosen.to_numpy()[self.opinions["mention"]]]
        added = opinions.drop(columns="mention").assign(is_target=False, after_this=False)
        for column in ("review", "score"):
            added[column] = self.table[column].to_numpy()[opinions["mention"]]
        renumbered = opinions.assign(mention=len(self.table) + np.arange(len(opinions)))
        return Mentions(
            *(pd.concat(parts, ignore_index=True) for parts in [(self.table, added), (self.opinions, renumbered)])
        )


def collect_mentions(records: Iterable[Record]) -> Mentions:
    spellings: dict[str, int] = {}
    labels: dict[str, int] = {}
    mentions, opinions, scores = array("i"), array("i"), array("f")

    def numbers(span: Any, spelling: str, label: str) -> tuple[int, int, int, int]:
        codes = spellings.setdefault(spelling, len(spellings)), labels.setdefault(label, len(labels))
        return span["start"], span["end"], *codes

    for review, record in enumerate(records):
        text = record["text"]
        if record.get("targets") is None and text.strip():
            raise InputError(f"Review {review + 1} has not been tagged; give the output of predict, or drop --tagged")
        spans: list[Any] = [*(targets := record.get("targets") or []), *(record.get("implicit") or [])]
        for index, span in enumerate(spans):
            if not (spelling := _spelling(span, text)):
                continue
            is_target, label = index < len(targets), span.get("label") or DEFAULT_LABEL
            for opinion in (span.get("opinions") or []) if is_target else [span]:
                if words := _spelling(opinion, text):
                    opinions.extend((len(scores), *numbers(opinion, words, opinion.get("label") or label)))
            mentions.extend((review, *numbers(span, spelling, label), is_target, follows_this(text, span["start"])))
            scores.append(span.get("score") or 0)

    def frame(values: "array[int]", *names: str) -> pd.DataFrame:
        table = pd.DataFrame(np.frombuffer(values, np.int32).reshape(-1, len(names)), columns=names)
        for name, known in (("spelling", spellings), ("label", labels)):
            table[name] = pd.Categorical.from_codes(table[name], pd.Index(list(known), dtype=object))
        return table

    span_columns = ("start", "end", "spelling", "label")
    table = frame(mentions, "review", *span_columns, "is_target", "after_this")
    table = table.astype({"is_target": bool, "after_this": bool}).assign(score=np.frombuffer(scores, np.float32))
    return _with_wordings(table, frame(opinions, "mention", *span_columns))


def counts_of(column: pd.Series) -> dict[str, int]:
    """The values that occur, commonest first."""
    return {value: count for value, count in column.value_counts().items() if count}


def _spelling(span: Any, text: str) -> str:
    words = text[span["start"] : span["end"]]
    words = " ".join((shown_text(words)[0] if MARKUP.search(words) else words).split())
    return words if len(words) <= LONGEST_SPELLING else words[:LONGEST_SPELLING] + "…"


def _with_wordings(table: pd.DataFrame, opinions: pd.DataFrame) -> Mentions:
    targets = counts_of(table["spelling"][table["is_target"]])
    as_target, as_opinion = target_wordings(targets), opinion_wordings(counts_of(opinions["spelling"]), targets)
    wordings = pd.Index(sorted({*as_target.values(), *as_opinion.values()}), dtype=object)

    def codes(spellings: pd.Series, wording_of: dict[str, str]) -> np.ndarray:
        known = [wording_of.get(spelling) for spelling in spellings.cat.categories]
        return wordings.get_indexer(known)[spellings.cat.codes]

    chosen = np.where(table["is_target"], codes(table["spelling"], as_target), codes(table["spelling"], as_opinion))
    table["wording"] = pd.Categorical.from_codes(chosen, wordings)
    opinions["wording"] = pd.Categorical.from_codes(codes(opinions["spelling"], as_opinion), wordings)
    return Mentions(table, opinions)
