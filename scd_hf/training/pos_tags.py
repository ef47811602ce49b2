"""Parts of speech from spaCy, for the words as the model splits them."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import torch

from scd_hf.errors import InputError, require_extra
from scd_hf.modeling.soft_prompts import POS_TAGS

SPACY_MODEL = "en_core_web_sm"


@cache
def load_pos_tagger() -> Any:
    require_extra("pos", "spacy")
    import spacy

    try:
        return spacy.load(SPACY_MODEL, exclude=["parser", "senter", "ner", "lemmatizer"])
    except OSError:
        raise InputError(f"spaCy's {SPACY_MODEL} is missing; run python -m spacy download {SPACY_MODEL}") from None


def tag_parts_of_speech(sentences: Iterable[list[str]]) -> torch.Tensor:
    tagger = load_pos_tagger()
    from spacy.tokens import Doc

    documents = tagger.pipe(Doc(tagger.vocab, words=words) for words in sentences)
    ids = {tag: index for index, tag in enumerate(POS_TAGS)}
    return torch.tensor([ids.get(token.pos_, ids["X"]) for document in documents for token in document])
