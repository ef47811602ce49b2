"""Reviews whose problems or categories are known, and the lists that describe those."""

import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd

from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.inference import ready
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.problems import Category, Codebook
from scd_hf.ready.model_labelled import PUBLIC_DOMAINS, own_sentences, public_reviews
from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint

# No adapter of the sentence encoder learns from any of these. Settings are chosen on the first four.
DEVELOPMENT_SETS = ("lounges", "apps", "garmin_connect", "huawei_health")
TEST_SETS = ("pet_insurers", "electronics", "samsung_health", "patients")
PATIENTS_ANSWERS = 600
# The themes of patients' answers that name no problem, and what the model-labelled sets call those.
VAGUE_THEMES = {
    "Negative experience & dissatisfaction": "verdict",
    "Positive experience & gratitude": "verdict",
    "Not assigned": "other",
    "Labelling not possible": "other",
}
# For a domain or corpus, closed lists as a user would write them: "name: description", and the problems or the
# corpus's categories that each row takes in. A language model wrote them.
TOPIC_LISTS: dict[str, dict[str, list[str]]] = json.loads(Path(__file__).with_name("topic_lists.json").read_bytes())


def is_model_labelled(name: str) -> bool:
    return name in PUBLIC_DOMAINS


def labelled_complaints(data_dir: Path, name: str) -> tuple[list[str], pd.DataFrame]:
    """A set's texts, and a row for each labelled complaint: `review` (from 1), `start`, `end` and `gold`.

    A model labelled clauses, and people labelled whole texts.
    """
    if is_model_labelled(name):
        reviews = [review for review in labelled_reviews(data_dir, name) if "drawn" not in review]
        table = statement_table(reviews)
        complaints = table.loc[table["label"] == "NEG", ["review", "start", "end", "gold"]]
        return [review["text"] for review in reviews], complaints.infer_objects()
    labelled = _patients(data_dir) if name == "patients" else _problem_reports(data_dir, name)
    rows = [(review, 0, len(text), gold) for review, (text, labels) in enumerate(labelled, 1) for gold in labels]
    return [text for text, _ in labelled], pd.DataFrame(rows, columns=["review", "start", "end", "gold"])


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


def tagged(texts: list[str], output_dir: Path) -> list[dict[str, Any]]:
    """What the default model finds in the texts. It is kept for as long as the ready models stay the same."""
    heads = [path.read_bytes() for path in sorted(ready.FOLDER.glob("ready*"))]
    path = output_dir / "tagged" / f"{fingerprint(texts, heads)}.json"
    if not path.exists():
        records = list(TargetExtractor().annotate(texts))
        with atomic_write(path) as file:
            json.dump(records, file)
    return json.loads(path.read_bytes())


def topic_codebook(name: str) -> Codebook:
    rows = (row.partition(": ") for row in TOPIC_LISTS[name])
    return Codebook(tuple(Category(topic, description) for topic, _, description in rows))


def topic_row(name: str, category: str) -> str:
    """The row of a list that takes in a problem or a corpus's category, or "". The lists hold patterns."""
    category = category.lower().replace("#", " ")
    rows = TOPIC_LISTS[name].items()
    return next((row for row, parts in rows if any(fnmatchcase(category, part.lower()) for part in parts)), "")


def _problem_reports(data_dir: Path, app: str) -> list[tuple[str, list[str]]]:
    rows: Any = read_records(public_file(data_dir, f"mini_bar/{app}.csv"), text_column="data")
    return [(row["text"], [str(row["ground_truth"])]) for row in rows]


def _patients(data_dir: Path) -> list[tuple[str, list[str]]]:
    """A sample of the negative answers, each with its themes."""
    table = pd.read_csv(public_file(data_dir, "patients/v6framework_230831.csv"), dtype=str)
    table = table[table["Comment sentiment"].isin(["4", "5"])].sample(PATIENTS_ANSWERS, random_state=0)
    has_theme = table.loc[:, "Not assigned":] == "1"
    themes = ([VAGUE_THEMES.get(theme, theme) for theme in has_theme.columns[row]] for row in has_theme.to_numpy())
    return list(zip(table["FFT answer"], themes, strict=True))


def _targets(record: Any, statement: Any) -> list[str]:
    inside = (one for one in record.get("targets") or () if statement["start"] <= one["start"] < statement["end"])
    return list(dict.fromkeys(one["text"] for one in inside))
