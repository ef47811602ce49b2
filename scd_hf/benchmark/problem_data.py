"""Statements whose problems or categories are known, and the lists that describe those."""

import json
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from scd_hf.benchmark.wild import held_out_extractor
from scd_hf.problems import Category, Codebook, SentenceEncoder, choose_encoder
from scd_hf.problems.encoder import ENGLISH, MULTILINGUAL, plain_encoder
from scd_hf.ready.model_labelled import PUBLIC_DOMAINS, own_sentences, public_reviews

# No adapter learns from these. Settings are chosen on the first two.
DEVELOPMENT_DOMAINS = ("lounges", "apps")
TEST_DOMAINS = ("pet_insurers", "electronics")
# For a domain or corpus, closed lists as a user would write them: "name: description", and the problems or the
# corpus's categories that each row takes in. A language model wrote them.
TOPIC_LISTS: dict[str, dict[str, list[str]]] = json.loads(Path(__file__).with_name("topic_lists.json").read_bytes())


def labelled_reviews(data_dir: Path, domain: str) -> list[dict[str, Any]]:
    if domain in PUBLIC_DOMAINS:
        return public_reviews(data_dir, domain)
    return [record for record in own_sentences() if record["domain"] == domain]


def statement_table(records: list[Any]) -> pd.DataFrame:
    """As `scd_hf.problems` reads statements. `gold` is the problem of a labelled one."""
    rows = [
        (review, *map(one.get, ("start", "end", "text", "label", "score", "problem")), _targets(record, one))
        for review, record in enumerate(records, 1)
        for one in record["statements"]
    ]
    columns = ["review", "start", "end", "text", "label", "score", "gold", "targets"]
    return pd.DataFrame(rows, columns=columns, dtype=object)


def tagged_table(records: list[Any], family: str, language: str, data_dir: Path, output_dir: Path) -> pd.DataFrame:
    extractor = held_out_extractor(family, language, data_dir, output_dir)
    return statement_table(list(extractor.annotate({"text": record["text"]} for record in records)))


@cache
def named_encoder(name: str, language: str) -> SentenceEncoder:
    """`pretrained` is the built-in encoder without its adapter."""
    built_in = ENGLISH if language == "en" else MULTILINGUAL
    return plain_encoder(built_in) if name == "pretrained" else choose_encoder(built_in if name == "auto" else name)


def topic_codebook(name: str) -> Codebook:
    rows = (row.partition(": ") for row in TOPIC_LISTS[name])
    return Codebook(tuple(Category(topic, description) for topic, _, description in rows))


def topic_row(name: str, category: str) -> str:
    """The row of a list that takes in a problem or a corpus's category, or "". The lists hold patterns."""
    category = category.lower().replace("#", " ")
    rows = TOPIC_LISTS[name].items()
    return next((row for row, parts in rows if any(fnmatchcase(category, part.lower()) for part in parts)), "")


def _targets(record: Any, statement: Any) -> list[str]:
    inside = (one for one in record.get("targets") or () if statement["start"] <= one["start"] < statement["end"])
    return list(dict.fromkeys(one["text"] for one in inside))
