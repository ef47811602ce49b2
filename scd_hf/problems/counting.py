"""Apply a codebook: give each statement its topic, and then a problem within that topic."""

import numpy as np
import pandas as pd

from scd_hf.problems.classifier import Classifier
from scd_hf.problems.codebook import Codebook
from scd_hf.problems.corrections import corrected
from scd_hf.problems.encoder import SentenceEncoder


def apply_codebook(
    codebook: Codebook, statements: pd.DataFrame, encoder: SentenceEncoder, corrections: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The `statements` with a `topic` and a `problem`: a row for each statement and topic, under the statement's index.

    A bare verdict has the problem "", and any other statement that fits none has `(other)`. `similarity` says how
    typical it is. A statement's result does not depend on the others, so a long table may be passed in parts.
    """
    numbered = (
        statements.filter(["review", "text", "label", "sentence", "targets"]).reset_index(drop=True).astype(object)
    )
    if corrections is None or corrections.empty:
        classifier = Classifier(codebook, encoder)
        placed = classifier.place(classifier.mentions(numbered))
    else:
        placed = corrected(codebook, numbered, encoder, corrections)
    is_repeat = placed.reset_index(names="statement").duplicated(["statement", "label", "topic", "problem"])
    placed = placed[~is_repeat.to_numpy()].sort_index(kind="stable")
    rows = statements.iloc[placed.index.to_numpy(np.int64)]
    return rows.assign(**{name: column.array for name, column in placed.items()})
