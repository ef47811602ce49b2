"""Public text on harm: reports of unsafe toys to the US CPSC, and PsyTAR's reviews of antidepressants."""

import random
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import openpyxl

from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.errors import InputError
from scd_hf.ready.model_labelled import stored_labels, text_hash, with_spans

CPSC_FILES = tuple(f"cpsc/Toysandchildren_{kind}.csv" for kind in ("ArtsandCrafts", "Riding_Toys", "Toys"))
PSYTAR_FILE = "psytar/PsyTAR_dataset.xlsx"
# A mild side effect is a complaint, but no harm. These are among the names that PsyTAR's authors gave to the others.
SERIOUS_EFFECT = re.compile(
    r"suicid|homicid|self.?(?:harm|injur|mutilat)|seizure|convuls|syncope|faint|unconscious|blackout|hallucinat|psychos"
    r"|serotonin syndrome|bleed|ha?emorrhag|allerg|anaphyla|chest pain|arrhythm|dyspnea|breath|paralys|hospital",
    re.IGNORECASE,
)
OTHER_PSYTAR_SENTENCES = 700


def harm_records(data_dir: Path, held_out: Collection[str]) -> list[dict[str, Any]]:
    """The toys are of the family `goods`, and the antidepressants of `drugs`."""
    toys = [] if "goods" in held_out else labelled_toy_reports(data_dir)
    return toys + ([] if "drugs" in held_out else drug_sentences(data_dir))


@cache
def toy_reports(data_dir: Path) -> dict[str, dict[str, Any]]:
    """Each report by the hash of its text, with whether its sender said that someone `is_injured`."""
    rows: list[Any] = [
        row
        for file in CPSC_FILES
        for row in read_records(public_file(data_dir, file), text_column="Incident Description")
    ]
    return {
        text_hash(row["text"]): {
            "text": row["text"],
            "is_injured": str(row["(Primary) Victim Severity"]).startswith(("Injury", "Death")),
        }
        for row in rows
    }


def labelled_toy_reports(data_dir: Path) -> list[dict[str, Any]]:
    """The CPSC labels whole reports. In these, the sentences that speak of harm are model-labelled."""
    reports, records = toy_reports(data_dir), []
    for row in stored_labels("unsafe_toys"):
        if not (report := reports.get(row["sha256"])):
            raise InputError(f"{data_dir / 'cpsc'}: lacks a report that was labelled; run scd-hf download again")
        records.append({"text": report["text"], "signals": with_spans(report | row)["signals"]})
    return records


@cache
def drug_sentences(data_dir: Path) -> list[dict[str, Any]]:
    """All those with a serious effect, and a sample of the others, among them those on the illness itself."""
    book = openpyxl.load_workbook(public_file(data_dir, PSYTAR_FILE), read_only=True)
    serious = {
        (row["drug_id"], row.get("sentence_index", row.get("sentence_id")))
        for sheet in ("ADR_Mapped", "WD-Mapped ")
        for row in _rows(book[sheet])
        if SERIOUS_EFFECT.search(str(row["UMLS1"]))
    }
    harmful, others = [], []
    for row in _rows(book["Sentence_Labeling"]):
        is_marked = {name: row[name] == 1 for name in ("ADR", "WD", "INF", "EF", "SSI", "DI")}
        if not (isinstance(text := row["sentences"], str) and any(is_marked.values())):
            continue
        # An adverse reaction, a withdrawal symptom or a lack of effect is a complaint, and an effect is praise.
        polarities = ["NEG"] * (is_marked["ADR"] or is_marked["WD"] or is_marked["INF"]) + ["POS"] * is_marked["EF"]
        record = {"text": text, "is_sentence": True, "polarities": polarities}
        if (row["drug_id"], row["sentence_index"]) in serious:
            harmful.append(record | {"signals": [{"start": 0, "end": len(text), "text": text, "label": "HARM"}]})
        else:
            others.append(record)
    book.close()
    return harmful + random.Random(0).sample(others, OTHER_PSYTAR_SENTENCES)


def _rows(sheet: Any) -> Iterator[dict[str, Any]]:
    rows = sheet.iter_rows(values_only=True)
    names = next(rows)
    return (dict(zip(names, row, strict=False)) for row in rows if any(row))
