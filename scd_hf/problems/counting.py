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

    A bare verdict has the problem "", and any other statement that fits none has `(other)`.
    """
    numbered = statements.reset_index(drop=True)
    numbered = numbered.assign(label=numbered["label"].astype(object))
    if corrections is None or corrections.empty:
        placed = Classifier(codebook, encoder).place(numbered)
    else:
        placed = corrected(codebook, numbered, encoder, corrections)
    placed = placed.sort_index(kind="stable")
    rows = statements.iloc[placed.index.to_numpy(np.int64)]
    return rows.assign(**{column: placed[column].to_numpy(object) for column in ("label", "topic", "problem")})
