"""How likely each language is, by py3langid's naive Bayes model of byte sequences."""

from functools import cache
from importlib.metadata import version
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from xxhash import xxh3_64_intdigest

from scd_hf.storage.cache import load_arrays, save_arrays
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.language_names import LANGUAGE_NAMES

# A report asks about each review several times: to choose its model, to split it, and to name the page's languages.
REMEMBERED_TEXTS = 32_768


@cached(LRUCache(REMEMBERED_TEXTS), key=lambda text: xxh3_64_intdigest(text.encode()), lock=Lock())
def likeliest_language(text: str) -> tuple[str, float]:
    """Its code and its probability."""
    return _identifier().classify(text)


def probability_of(language: str, text: str) -> float:
    return dict(_identifier().rank(text))[language]


@cache
def _identifier() -> LanguageIdentifier:
    """Unpacking the library's model takes ten times as long as reading it from the cache."""
    name = f"languages/{fingerprint(version('py3langid'), *LANGUAGE_NAMES)}"
    if not (model := load_arrays(name)):
        model = _unpacked_model()
        save_arrays(name, model)
    return LanguageIdentifier(
        nb_ptc=model["weights"],
        nb_pc=model["priors"],
        nb_classes=model["languages"].tobytes().decode().split(),
        tk_nextmove=model["transitions"].data,
        tk_output=model["features"].data,
        tk_row=model["rows"].data,
        norm_probs=True,
    )


def _unpacked_model() -> dict[str, np.ndarray]:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(list(LANGUAGE_NAMES))
    return {
        "weights": np.ascontiguousarray(identifier.nb_ptc),
        "priors": identifier.nb_pc,
        "languages": np.frombuffer(" ".join(identifier.nb_classes).encode(), dtype=np.uint8),
        "transitions": np.asarray(identifier.tk_nextmove),
        "features": np.array(identifier.tk_output, dtype=np.int32),
        "rows": np.asarray(identifier.tk_row),
    }
