"""CSV that a spreadsheet opens safely."""

import csv

import pandas as pd

from scd_hf.storage.formulas import as_text

# Without it, Excel reads UTF-8 as the local code page.
BYTE_ORDER_MARK = "\ufeff"


def to_csv(table: pd.DataFrame) -> str:
    cells = table.copy()
    for name, column in table.items():
        if column.dtype == bool:
            cells[name] = column.map({True: "yes", False: ""})
        elif name == "p_corrected":
            cells[name] = column.map(lambda p: float(f"{p:.3g}"))
        elif pd.api.types.is_numeric_dtype(column):
            cells[name] = column.round(6)
        else:
            cells[name] = column.map(as_text)
    header = pd.DataFrame(columns=table.columns.map(as_text)).to_csv(index=False, lineterminator="\r\n")
    rows = cells.to_csv(index=False, header=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
    return BYTE_ORDER_MARK + header + rows
