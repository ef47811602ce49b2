"""The model card. It is made from the configuration alone, so it can hold none of the user's text."""

from collections.abc import Iterable

from huggingface_hub import ModelCard, ModelCardData

from .configuration_scd import ScdConfig

UNKNOWN_LICENSE = "unknown"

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


def model_card(config: ScdConfig) -> ModelCard:
    encoder = getattr(config.encoder_config, "name_or_path", "")
    metadata = ModelCardData(
        base_model=encoder if "/" in encoder else None,  # Of a local folder, only the name is kept.
        license=UNKNOWN_LICENSE,
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["scd-hf", "opinion-target-extraction", "domain-adaptation"],
    )
    types = ", ".join(f"`{name}`" for name in config.span_types)
    settings = dict(config.provenance or {})
    scores, corpora = settings.pop("scores", {}), settings.pop("corpora", {})
    tables = {
        "settings": _rows(settings.items()),
        "scores": _SCORES.format(_rows(scores.items())) if scores else "",
        "corpora": _CORPORA.format(_rows((name, *row.values()) for name, row in corpora.items())) if corpora else "",
    }
    return ModelCard(_CARD.format(metadata=metadata.to_yaml(), types=types, **tables))


def _rows(rows: Iterable[Iterable[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in rows)
