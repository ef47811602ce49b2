"""Suggested sentences, for a spreadsheet and for Label Studio."""

import csv
from collections.abc import Iterable
from html import escape
from typing import IO, Any

from scd_hf.corpora import span_rows
from scd_hf.records import Record
from scd_hf.storage.spreadsheet import BYTE_ORDER_MARK


def write_span_table(records: Iterable[Record], file: IO[str]) -> None:
    file.write(BYTE_ORDER_MARK)
    writer = csv.DictWriter(file, ["text", "span", "label", "ordinal"])
    writer.writeheader()
    writer.writerows(row for record in records for row in span_rows(record))


def label_studio_set_up(types: Iterable[str]) -> str:
    labels = "".join(f'<Label value="{escape(name)}"/>' for name in types)
    return f'<View><Labels name="label" toName="text">{labels}</Labels><Text name="text" value="$text"/></View>'


def label_studio_task(record: Record) -> dict[str, Any]:
    results = [
        {
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": span["start"], "end": span["end"], "text": span["text"], "labels": [span["label"]]},
        }
        for span in record["targets"]
    ]
    data = {name: value for name, value in record.items() if name != "targets"}
    return {"data": data, "predictions": [{"model_version": "scd-hf", "result": results}]}
