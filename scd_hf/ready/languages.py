"""The labelled corpora in other languages than English, for `ready-multilingual`."""

import random
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS
from scd_hf.ready.corpora import WildCorpus, first_records, read_labelled
from scd_hf.records import Record, Target


@dataclass(frozen=True)
class ForeignCorpus:
    """A translated corpus has the family of its original, so a text and its translations are held out together."""

    name: str
    family: str
    files: tuple[tuple[str, str], ...]  # each with its language
    sentences: int  # drawn from each file
    has_other_convention: bool = False
    is_sentences: bool = False  # though its format does not say so
    is_translated: bool = False


def _translated(domain: str, languages: str) -> tuple[tuple[str, str], ...]:
    return tuple((code, f"m_absa_train/{domain}/{code}/train.txt") for code in languages.split())


_SPACED = "ar da de es fr hi hr id ko nl pt ru sk sv sw tr vi"
# English teaches least about scripts without spaces.
_UNSPACED = "ja th zh"
_CHINESE = tuple(("zh", f"chinese_4/{name}.train.txt") for name in ("camera", "car", "notebook", "phone"))
FRENCH_FILES = tuple(f"semeval2016_fr/ABSA16FR_Restaurants_{split}-withcontent.xml" for split in ("Train", "Gold"))
FOREIGN_CORPORA = (
    *(
        ForeignCorpus(
            f"M-ABSA {domain}, translated",
            f"{domain}s",
            _translated(domain, codes),
            count,
            is_sentences=True,
            is_translated=True,
        )
        for domain in ("laptop", "restaurant")
        for codes, count in ((_SPACED, 250), (_UNSPACED, 900))
    ),
    ForeignCorpus("M-ABSA phone, translated", "electronics", _translated("phone", "de es fr ja zh"), 300, True),
    ForeignCorpus("Chinese products", "electronics", _CHINESE, 500),
    ForeignCorpus("GERestaurant", "restaurants", (("de", "gerestaurant/train.txt"),), 1200, is_sentences=True),
    ForeignCorpus("SemEval Spanish", "restaurants", (("es", SPLIT_DOMAINS["ES"][0]),), 1200),
    ForeignCorpus("SemEval French", "restaurants", (("fr", FRENCH_FILES[0]),), 1200),
    ForeignCorpus("OpeNER Spanish", "lodging", (("es", "opener_es/train.json"),), 800),
    ForeignCorpus("Airy", "lodging", (("id", "airy_id/train.txt"),), 800),
    ForeignCorpus("ROAST Hindi", "electronics", (("hi", "roast/hi/dev.txt"),), 500, True),
)
# Some corpora count the article as part of a target. As in English, we do not.
LEADING_ARTICLE = re.compile(
    r"(?:(?:el|la|los|las|un|una|le|les|une|der|die|das|ein|eine|het|een|os|uma)\s+|l['’]\s*)(?=\S)", re.IGNORECASE
)
LANGUAGES = tuple(sorted({language for corpus in FOREIGN_CORPORA for language, _ in corpus.files}))


def _scored(name: str, language: str, train: str, test: str, is_sentences: bool = True) -> WildCorpus:
    return WildCorpus(name, (language,), (train,), (test,), is_sentences=is_sentences)


_ARABIC = "semeval2016_ar/hotels_test_arabic.xml.dat"
# People wrote and labelled these in their own language, which stands for the family.
NATIVE = (
    _scored("Spanish restaurants", "es", *SPLIT_DOMAINS["ES"]),
    _scored("French restaurants", "fr", FRENCH_FILES[0], FRENCH_FILES[1]),
    _scored("German restaurants", "de", "gerestaurant/train.txt", "gerestaurant/test.txt"),
    _scored("Indonesian hotels", "id", "airy_id/train.txt", "airy_id/test.txt"),
    _scored("Arabic hotels", "ar", _ARABIC, _ARABIC),
    _scored("Hindi phones", "hi", "roast/hi/dev.txt", "roast/hi/test.txt", is_sentences=False),
    WildCorpus(
        "Chinese products",
        ("zh",),
        tuple(file for _, file in _CHINESE),
        tuple(file.replace("train", "test") for _, file in _CHINESE),
        is_sentences=True,
    ),
)
TRANSLATED = tuple(
    WildCorpus(f"{language} laptops", (code,), (), (f"m_absa/laptop/{code}/test.txt",), is_sentences=True)
    for language, code in (("German", "de"), ("French", "fr"), ("Japanese", "ja"), ("Chinese", "zh"))
)


def foreign_records(data_dir: Path, corpus: ForeignCorpus, held_out: Collection[str]) -> Iterator[Record]:
    """Each file gives a sample of its own, so that the languages of a translated corpus say different things."""
    for language, file in corpus.files:
        if corpus.family in held_out or language in held_out:
            continue
        records = random.Random(file).sample(whole := read_labelled(data_dir, file), len(whole))
        records = [record | {"is_sentence": True} if corpus.is_sentences else record for record in records]
        yield from first_records(records, corpus.sentences)


def teaching_targets(data_dir: Path, corpus: ForeignCorpus, held_out: Collection[str]) -> Iterator[Record]:
    """Without the translations of sentences that judge but name no target.

    Many do name one in translation: "it is fast" becomes "the speed is high". They would teach that it is no target.
    """
    for record in foreign_records(data_dir, corpus, held_out):
        if not (corpus.is_translated and record.get("polarities") and not record["targets"]):
            yield {**record, "targets": list(map(_without_article, record["targets"]))}


def _without_article(target: Target) -> Target:
    cut = article.end() if (article := LEADING_ARTICLE.match(target["text"])) else 0
    return {**target, "start": target["start"] + cut, "text": target["text"][cut:]}
