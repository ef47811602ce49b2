"""Token tags in the BIO, IOB1, BIOES and BILOU schemes."""

import re
from collections.abc import Iterable

from scd_hf.corpora.rows.marks import Mark
from scd_hf.records import DEFAULT_LABEL

TAG = re.compile(r"O|[BIESLU](?:-\S.*)?")
TAG_HINT = "write tags as O, B-TYPE and I-TYPE"


def token_spans(tags: Iterable[str]) -> list[Mark]:
    """One rule serves all the schemes: a tag that cannot continue the span before it starts a new one."""
    spans: list[Mark] = []
    open_label = None
    for position, tag in enumerate(tags):
        prefix, label = tag[0], tag[2:] or DEFAULT_LABEL
        if prefix in "IEL" and label == open_label:
            spans[-1] = spans[-1]._replace(end=position + 1)
        elif prefix != "O":
            spans.append(Mark(position, position + 1, label))
        open_label = label if prefix in "BI" else None
    return spans
