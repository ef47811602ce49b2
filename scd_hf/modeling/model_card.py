"""The model card. It is made from the configuration alone, so it can hold none of the user's text."""

from huggingface_hub import ModelCard, ModelCardData

from .configuration_scd import ScdConfig

UNKNOWN_LICENSE = "unknown"

_CARD = """---
{metadata}
---

# Opinion target extraction

This model marks what a review talks about, as in "the **battery life** is great". It was made with scd-hf from
labelled text of other domains and unlabelled text of the domain that it serves. Its span types are {types}.

```python
from transformers import pipeline

tag = pipeline("token-classification", model=MODEL, aggregation_strategy="simple", trust_remote_code=True)
tag("The battery life is great.")
```

`MODEL` is this folder or repository. After `import scd_hf`, `trust_remote_code` is not needed. The model expects one
sentence at a time; `scd_hf.TargetExtractor` takes whole reviews of any length.

## Training

| setting | value |
| --- | --- |
{settings}

## Limits

What counts as a target follows the labelled source, and the threshold is fitted to the unlabelled text.
Expect more errors on text of another kind.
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
    settings = "\n".join(f"| {name} | {value} |" for name, value in (config.provenance or {}).items())
    return ModelCard(_CARD.format(metadata=metadata.to_yaml(), types=types, settings=settings))
