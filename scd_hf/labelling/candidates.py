"""The sentences that may be offered for labelling."""

import logging
import random
from collections.abc import Iterable

from scd_hf.errors import InputError
from scd_hf.records import Record
from scd_hf.training.selection import Place, sampled_places

logger = logging.getLogger(__name__)

SAMPLE = 3000
MAX_CHARACTERS = 2000


def candidates(name: str, records: Iterable[Record], size: int = SAMPLE, seed: int = 42) -> list[Place]:
    """A sample without repeats, shuffled, so that its start stands for the whole."""
    distinct = {place.sentence.lower(): place for place in sampled_places({name: records}, size, seed)}
    places = [place for place in distinct.values() if len(place.sentence) <= MAX_CHARACTERS]
    if not places:
        raise InputError(
            f"{name}: has no sentence of at most {MAX_CHARACTERS} characters; give reviews with full stops"
        )
    if len(places) < len(distinct):
        logger.warning(
            "%s: %d sentences of over %d characters are not offered", name, len(distinct) - len(places), MAX_CHARACTERS
        )
    return random.Random(seed).sample(places, len(places))
