"""The labelled English corpora, in families of domain. The ready models learn from them, and `wild` scores on them.

Corpora that share text are in one family. SemEval 2014 and 2015, Hu and Liu's of 2004, Darmstadt's and the rest of
ASTE V2 are left out, since the four benchmark domains hold their sentences.
"""

import re
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from scd_hf.corpora.downloads.public_files import (
    CUT_DOMAINS,
    SPLIT_DOMAINS,
    TRAIN_SHARE,
    WHOLE_DOMAINS,
    public_file,
    read_public,
)
from scd_hf.records import Record, Target
from scd_hf.text.sentences import record_sentences

# The most sentences that a run reads of a corpus: as its source, and to be scored on.
TRAIN_SENTENCES, TEST_SENTENCES = 3000, 600
# Most corpora mark what an opinion is about. One that marks more or less than that teaches with this many sentences.
OTHER_CONVENTION_SENTENCES = 1500
SPLITS = ("train", "test", "dev")


@dataclass(frozen=True)
class WildCorpus:
    name: str
    families: tuple[str, ...]
    train: tuple[str, ...]
    test: tuple[str, ...] = ()  # Without any, it is never scored. The train files themselves are cut in two.
    dev: tuple[str, ...] = ()  # Only the ready models learn from these.
    has_other_convention: bool = False
    is_sentences: bool = False  # though its format does not say so


def _corpus(name: str, family: str, train: str, test: str, /, *dev: str, **traits: bool) -> WildCorpus:
    return WildCorpus(name, (family,), (train,), (test,), dev, **traits)


def _unscored(name: str, families: tuple[str, ...], files: str) -> WildCorpus:
    return WildCorpus(name, families, (files.format("train"),), dev=(files.format("dev"),))


def _benchmark(letter: str, family: str) -> WildCorpus:
    return _corpus(letter, family, *SPLIT_DOMAINS[letter], has_other_convention=letter in "RLD")


def _dmaste(name: str, family: str, splits: Sequence[str] = SPLITS) -> WildCorpus:
    return _corpus(f"DMASTE {name}", family, *(f"dmaste/{name}/{split}.txt" for split in splits))


def _memd(name: str, family: str) -> WildCorpus:
    return _corpus(f"MEMD {name}", family, *(f"memd/{name}/{split.title()}.json" for split in SPLITS))


def _m_absa(name: str, family: str, **traits: bool) -> WildCorpus:
    return _corpus(f"M-ABSA {name}", family, *(f"m_absa/{name}/en/{split}.txt" for split in SPLITS), **traits)


def _flipkart(name: str, family: str) -> WildCorpus:
    files = (f"tv_tshirt/{name}_{split}.xml.seg" for split in ("Train", "Test_Gold"))
    return _corpus(name, family, *files, has_other_convention=True)


_PRODUCTS = (*WHOLE_DOMAINS.values(), *CUT_DOMAINS["Diapers"], *CUT_DOMAINS["Antivirus"])
CORPORA = (
    _benchmark("R", "restaurants"),
    _benchmark("EN", "restaurants"),
    _benchmark("L", "laptops"),
    _m_absa("laptop", "laptops", is_sentences=True),
    _benchmark("D", "electronics"),
    WildCorpus("nine products", ("electronics",), _PRODUCTS, _PRODUCTS, has_other_convention=True),
    _dmaste("electronics", "electronics"),
    _m_absa("phone", "electronics", has_other_convention=True),
    _flipkart("Television", "electronics"),
    _benchmark("S", "services"),  # web services and universities
    _m_absa("sight", "services", has_other_convention=True),  # lectures
    _memd("Books", "books"),
    _dmaste("book", "books", splits=("dev", "test")),
    _memd("Clothing", "clothes"),
    _dmaste("fashion", "clothes"),
    _flipkart("Menstshirt", "clothes"),
    _memd("Hotel", "lodging"),
    _corpus("OpeNER", "lodging", *(f"opener_en/{split}.json" for split in SPLITS)),
    _dmaste("home", "household"),
    _dmaste("beauty", "household"),
    # These hold only sentences with a target, and the authors of the last call it unfit for scoring.
    _unscored("ASTE 14res", ("restaurants",), "aste_v2/14res/{}_triplets.txt"),
    _unscored("ASTE 14lap", ("laptops",), "aste_v2/14lap/{}_triplets.txt"),
    _unscored("TSA-MD", ("restaurants", "laptops", "electronics", "lodging"), "tsa_md/TSA-MD.{}.json"),
)
FAMILIES = tuple(dict.fromkeys(corpus.families[0] for corpus in CORPORA))
# Only the statement head learns from the first, and the second is only scored.
ROAST = WildCorpus("ROAST", ("electronics",), ("roast/en/train.txt",))
ASQP = WildCorpus("asqp_rest16", ("restaurants",), (), ("asqp_rest16/test.txt",), is_sentences=True)
# Reviews without labels, and the families that they speak of.
UNLABELLED = {
    "unlabelled/yelp.txt": {"restaurants", "lodging"},
    "unlabelled/electronics.txt": {"electronics", "laptops"},
}
UNLABELLED_SENTENCES = 4000
MODEL_LABELLED_FAMILIES = ("insurers", "apps", "goods", "lounges", "drugs")
FAMILIES_WITH_OPINIONS = ("electronics", "books", "clothes", "lodging", "household")


def scored_in(family: str) -> list[WildCorpus]:
    if family == ASQP.name:
        return [ASQP]
    return [corpus for corpus in CORPORA if corpus.test and family in corpus.families]


def check_files(data_dir: Path) -> None:
    """Refuse a missing file before any run starts."""
    for file in (
        *(file for corpus in (*CORPORA, ROAST, ASQP) for file in corpus.train + corpus.test + corpus.dev),
        *UNLABELLED,
    ):
        public_file(data_dir, file)


def teaching(data_dir: Path, corpus: WildCorpus) -> list[Record]:
    if corpus.has_other_convention:
        return read(data_dir, corpus, "train", OTHER_CONVENTION_SENTENCES)
    return read(data_dir, replace(corpus, train=corpus.train + corpus.dev), "train", sys.maxsize)


def unlabelled(data_dir: Path, held_out: Collection[str]) -> list[Record]:
    """Sentences of those files that speak of no held-out family."""
    return [
        {"text": record["text"][start:end], "is_sentence": True}
        for file, own in UNLABELLED.items()
        if own.isdisjoint(held_out)
        for record in first_records(read_public(data_dir, file), UNLABELLED_SENTENCES)
        for start, end in record_sentences(record)
    ]


@cache
def read(data_dir: Path, corpus: WildCorpus, split: str, sentences: int) -> list[Record]:
    """The first records, unfiltered, that hold this many sentences."""
    files = corpus.train if split == "train" else corpus.test
    records: list[Record] = []
    for file in files:
        whole = read_labelled(data_dir, file)
        if corpus.train == corpus.test:
            cut = int(TRAIN_SHARE * len(whole))
            whole = whole[:cut] if split == "train" else whole[cut:]
        if corpus.is_sentences:
            whole = [{**record, "is_sentence": True} for record in whole]
        records += first_records(whole, sentences // len(files))
    return list(map(tidied, records))


def read_labelled(data_dir: Path, file: str) -> list[Record]:
    records = read_public(data_dir, file, polarity=True)
    return list(map(_without_blanks, records)) if file.startswith("chinese_4/") else records


def tidied(record: Record) -> Record:
    """Without leading articles, and without pronouns as targets. An opinion on a pronoun names no target."""
    from scd_hf.modeling.tidy import FUNCTION_WORDS  # It needs torch, and `--help` needs the families.

    openers = re.compile(rf"(?:(?:{'|'.join(FUNCTION_WORDS)})(?:\s+|$))+", re.IGNORECASE)
    tidy: dict[tuple[int, int], Target] = {}
    implicit = list(record.get("implicit", ()))
    for target in record["targets"]:
        cut = opener.end() if (opener := openers.match(target["text"])) else 0
        if text := target["text"][cut:]:
            tidy.setdefault(
                (target["start"] + cut, target["end"]), {**target, "start": target["start"] + cut, "text": text}
            )
        else:
            implicit += target.get("opinions", ())
    result: Record = {**record, "targets": list(tidy.values())}
    return {**result, "implicit": implicit} if implicit else result


def first_records(records: Sequence[Record], sentences: int) -> Sequence[Record]:
    for count, record in enumerate(records):
        sentences -= len(record_sentences(record))
        if sentences < 0:
            return records[:count]
    return records


def _without_blanks(record: Any) -> Record:
    """This corpus has a blank after each character, as no review has."""
    text = record["text"]

    def moved(span: dict[str, Any]) -> dict[str, Any]:
        start, end = (len(text[: span[edge]].replace(" ", "")) for edge in ("start", "end"))
        return span | {"start": start, "end": end, "text": span["text"].replace(" ", "")}

    return record | {"text": text.replace(" ", ""), "targets": list(map(moved, record["targets"]))}
