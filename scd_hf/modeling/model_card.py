"""The model card. It is made from the configuration and the details that are passed, so it holds no text of a run."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, cast

from huggingface_hub import ModelCard, ModelCardData

from .configuration_scd import ScdConfig

CARD_NAME = "README.md"
UNKNOWN_LICENSE = "unknown"
_TAGS = ("scd-hf", "opinion-target-extraction", "domain-adaptation")
_SETTINGS_TABLE = re.compile(r"^\| setting \| value \|\n(?:\|.*\n)*", re.MULTILINE)
_TYPES_LINE = "Its span types are "

_CARD = """---
{metadata}
---

# Opinion target extraction

This model marks what a review talks about, as in "the **battery life** is great". It was made with scd-hf.
Its span types are {types}.

```python
from transformers import pipeline

tag = pipeline("token-classification", model=MODEL, aggregation_strategy="simple", trust_remote_code=True)
tag("The battery life is great.")
```

`MODEL` is this folder or repository. After `import scd_hf`, `trust_remote_code` is not needed. The text may have any
length. `scd_hf.TargetExtractor` also gives opinion words, statements and signals, if the model has heads for them.

## Training

| setting | value |
| --- | --- |
{settings}
{scores}{corpora}
## Limits

What counts as a target follows the labelled text that the model learnt from. Expect more errors on text of another
kind than that, or than the text that it was adapted to.
"""
_SCORES = """
## Scores

F1 in percent, on test files and with one seed; spans must match exactly. For unseen domains, the same recipe was
trained without each third of the families of domain in turn, and scored on their unfiltered text.

| of | score |
| --- | --: |
{}
"""
_CORPORA = """
## Labelled corpora

The labels are the work of the people named here, but for those of `rated`, `exports` and `service_exports`, which are
model-labelled. Where no terms are stated, that is not a permission.

| corpus | credit | terms |
| --- | --- | --- |
{}
"""


Names = str | Sequence[str] | None


class CardDetails(TypedDict, total=False):
    """The arguments of `Trainer.create_model_card`."""

    language: Names
    license: str | None
    tags: Names
    model_name: str | None
    finetuned_from: str | None
    tasks: Names
    dataset_tags: Names
    dataset: Names
    dataset_args: Names


def checked_details(details: Mapping[str, Any]) -> CardDetails:
    """Those that have a value."""
    if unknown := details.keys() - CardDetails.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return cast(CardDetails, {name: value for name, value in details.items() if value})


def model_card(config: ScdConfig, details: CardDetails | None = None) -> ModelCard:
    details = details or {}
    settings = dict(config.provenance or {})
    scores, corpora = settings.pop("scores", {}), settings.pop("corpora", {})
    for name in ("dataset", "dataset_args"):
        if values := _listed(details.get(name)):
            settings[name] = ", ".join(values)
    tables = {
        "settings": _rows(settings.items()),
        "scores": _SCORES.format(_rows(scores.items())) if scores else "",
        "corpora": _CORPORA.format(_rows((name, *row.values()) for name, row in corpora.items())) if corpora else "",
    }
    types = ", ".join(f"`{name}`" for name in config.span_types)
    return ModelCard(_CARD.format(metadata=_metadata(config, details).to_yaml(), types=types, **tables))


def updated_text(old_text: str, new_text: str) -> str:
    """A card that nobody edited is replaced. One that was edited keeps its words, and gets the new settings."""
    ours = set((_CARD + _SCORES + _CORPORA).splitlines())
    if all(line in ours or line.startswith(("|", _TYPES_LINE)) for line in old_text.splitlines()):
        return new_text
    new_table = _SETTINGS_TABLE.findall(new_text)[0]
    return _SETTINGS_TABLE.sub(lambda _: new_table, old_text, count=1)


def _metadata(config: ScdConfig, details: CardDetails) -> ModelCardData:
    base_model = details.get("finetuned_from")
    if not base_model or os.path.exists(base_model):  # The Hub knows no local folder.
        encoder = getattr(config.encoder_config, "name_or_path", "")
        base_model = encoder if "/" in encoder else None  # Of a local folder, only the name is kept.
    return ModelCardData(
        base_model=base_model,
        datasets=_listed(details.get("dataset_tags")) or None,
        language=_listed(details.get("language")) or None,
        license=details.get("license") or UNKNOWN_LICENSE,
        model_name=details.get("model_name"),
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=list(dict.fromkeys([*_TAGS, *_listed(details.get("tasks")), *_listed(details.get("tags"))])),
    )


def _listed(names: Any) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _rows(rows: Iterable[Iterable[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in rows)
