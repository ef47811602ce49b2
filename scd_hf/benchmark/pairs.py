"""The benchmark's domains, its pairs and its two protocols."""

from dataclasses import dataclass
from pathlib import Path

from scd_hf.corpora.downloads.public_files import (
    CUT_DOMAINS,
    SPLIT_DOMAINS,
    TRAIN_SHARE,
    WHOLE_DOMAINS,
    read_public,
)
from scd_hf.errors import InputError
from scd_hf.records import Record

TEN_PAIRS = ("S-R", "L-R", "D-R", "R-S", "L-S", "D-S", "R-L", "S-L", "R-D", "S-D")
DOMAINS = (*SPLIT_DOMAINS, *CUT_DOMAINS, *WHOLE_DOMAINS)


def parse_pair(pair: str) -> tuple[list[str], str]:
    """`L+D-R` has the sources L and D, and the target R."""
    sources, _, target = pair.partition("-")
    if not {*sources.split("+"), target} <= set(DOMAINS):
        raise InputError(f"Unknown pair {pair!r}; write it as L-R or L+D-R, with the domains {', '.join(DOMAINS)}")
    return sources.split("+"), target


@dataclass(frozen=True)
class Data:
    """The corpora under one protocol. `paper` keeps only the sentences with a target, and `full` keeps all."""

    folder: Path
    protocol: str
    polarity: bool = False

    def sentences(self, domain: str, split: str) -> list[Record]:
        if domain in SPLIT_DOMAINS:
            records = self._read(SPLIT_DOMAINS[domain][split == "test"])
        elif domain in WHOLE_DOMAINS:
            records = self._read(WHOLE_DOMAINS[domain])
        else:
            records = []
            for whole in map(self._read, CUT_DOMAINS[domain]):
                cut = int(TRAIN_SHARE * len(whole))
                records += whole[cut:] if split == "test" else whole[:cut]
        return [record for record in records if record["targets"] or self.protocol == "full"]

    def apart(self, domain: str, split: str) -> list[Record]:
        """Without the sentences that also stand in the other split, as a third of the restaurants' test file does."""
        other = {record["text"].lower() for record in self.sentences(domain, "test" if split == "train" else "train")}
        return [record for record in self.sentences(domain, split) if record["text"].lower() not in other]

    def scored(self, pair: str, split: str) -> list[Record]:
        sources, target = parse_pair(pair)
        return self.apart(target, split) if target in sources else self.sentences(target, split)

    def check(self, domain: str) -> None:
        """Refuse a missing or broken file before any run starts."""
        for split in ("train", "test"):
            self.sentences(domain, split)

    def _read(self, name: str) -> list[Record]:
        return read_public(self.folder, name, self.polarity)
