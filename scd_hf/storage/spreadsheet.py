"""CSV that a spreadsheet opens safely."""

import csv
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.storage.formulas import as_text

# Without it, Excel reads UTF-8 as the local code page.
BYTE_ORDER_MARK = "\ufeff"


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Without `header`, further rows for a file that has begun."""
    cells = pd.DataFrame({place: _cells(column) for place, (_, column) in enumerate(table.items())})
    rows = cells.to_csv(index=False, header=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
    if not header:
        return rows
    return (
        BYTE_ORDER_MARK
        + pd.DataFrame(columns=table.columns.map(as_text)).to_csv(index=False, lineterminator="\r\n")
        + rows
    )


def _cells(column: pd.Series) -> Any:
    if column.dtype == bool:
        return np.where(column, "yes", "").astype(object)
    if column.name == "p_corrected" and column.dtype == float:
        return [float(f"{p:.3g}") for p in column]
    if pd.api.types.is_numeric_dtype(column):
        return column.round(6).array
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.array([*_cells(pd.Series(column.cat.categories)), None], object)[column.cat.codes]
    return pd.Series([as_text(cell) if isinstance(cell, str) else cell for cell in column.tolist()], dtype=object)
