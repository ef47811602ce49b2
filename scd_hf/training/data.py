"""From the datasets that a trainer is given to the checked sentences of a run, and on to their features."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from scd_hf.modeling import ScdConfig
from scd_hf.records import Record
from scd_hf.text.spans import OUTSIDE
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.domains import Domains
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.second_view import with_rating_levels
from scd_hf.training.selection import (
    Rows,
    by_name,
    labelled_records,
    labelled_sentences,
    source_sentences,
    split_sources,
    unlabelled_sentences,
)

Datasets = Rows | Mapping[str, Rows]


@dataclass
class TrainingData:
    """Each list is empty if its dataset was not given."""

    sources: list[list[Record]]  # the sentences of each
    statements: list[Record]  # the sources' records that label statements
    unlabelled: list[Record]  # sentences of the target domain
    target_labelled: list[Record]
    source_dev: list[Record]

    @classmethod
    def read(
        cls,
        args: ScdTrainingArguments,
        source: Datasets | None,
        target: Datasets | None,
        target_labelled: Rows | None,
        source_dev: Rows | None,
    ) -> Self:
        records_of_source, statements = split_sources({} if source is None else by_name("source", source))
        sources = [
            source_sentences(name, records, args.filter_source, args.polarity_head)
            for name, records in records_of_source.items()
        ]
        unlabelled = []
        if target is not None:
            unlabelled = unlabelled_sentences(by_name("target", target), args.max_pool_sentences, args.seed)
            if args.rating_column:
                unlabelled = with_rating_levels(unlabelled, args.rating_column)
        return cls(
            sources,
            statements,
            unlabelled,
            [] if target_labelled is None else labelled_records("labelled target", target_labelled),
            [] if source_dev is None else labelled_records("source dev", source_dev),
        )

    @property
    def source_records(self) -> list[Record]:
        return [record for source in self.sources for record in source]

    def domains(self, encode: Callable[[str, Sequence[Record]], EncodedText], config: ScdConfig) -> Domains:
        """`encode` takes a name for the progress bar, and records."""
        # Beside a polarity head, the tagger only says where the targets are.
        label2id = {OUTSIDE: 0} if config.polarity_head else config.label2id
        return Domains.of(
            [encode("source", records) for records in self.sources],
            encode("unlabelled text", self.unlabelled),
            encode("labelled sentences", labelled_sentences(self.target_labelled)),
            encode("statements", self.statements if config.statement_head else []),
            label2id,
        )


def eval_records(dataset: Datasets) -> list[Record] | dict[str, list[Record]]:
    if isinstance(dataset, Mapping):
        return {name: labelled_records(name, rows) for name, rows in dataset.items()}
    return labelled_records("eval", dataset)
