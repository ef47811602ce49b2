"""How likely each language is, by py3langid's naive Bayes model of byte sequences."""

from functools import cache, lru_cache
from importlib.metadata import version

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from scd_hf.storage.cache import load_arrays, save_arrays
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.language_names import LANGUAGE_NAMES

# A chunk's texts are asked about twice: to choose their model, and to split them.
REMEMBERED_TEXTS = 4096


@lru_cache(REMEMBERED_TEXTS)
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
