"""Where and since when the leading praise stands out. It is a part of its own, and takes no power from complaints."""

import numpy as np
import pandas as pd

from scd_hf.report.changes import changes
from scd_hf.report.comparisons import group_tests, strata_of
from scd_hf.report.statistics import FALSE_ALARM_RATE, share_interval

MAX_PRAISE_TESTED = 10  # on each level


def praise_tables(flags: pd.DataFrame, reviews: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`praise_groups` and `praise_changes`, with what stands out. `flags` says which reviews praise each thing."""
    tests = {}
    if "group" in reviews:
        tests["praise_groups"] = _with_shares(group_tests(flags, reviews), flags, reviews)
    if "period" in reviews:
        tests["praise_changes"] = changes(flags, reviews)
    # Groups and periods have half of the false alarms each.
    tests = {name: table.assign(p_corrected=len(tests) * table["p_corrected"]) for name, table in tests.items()}
    return {
        name: table[table["p_corrected"] < FALSE_ALARM_RATE].reset_index(drop=True) for name, table in tests.items()
    }


def _with_shares(tests: pd.DataFrame, flags: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    groups, codes = reviews["group"].cat.categories, strata_of(reviews)
    rows = groups.get_indexer(tests["group"])
    columns = flags.columns.get_indexer(pd.MultiIndex.from_frame(tests[["topic", "problem"]]))
    all_hits = flags.groupby(codes).sum().reindex(range(len(groups)), fill_value=0).to_numpy(int)
    hits, sizes = all_hits[rows, columns], np.bincount(codes, minlength=len(groups))[rows]
    table = tests.drop(columns="p_corrected").assign(reviews=hits, reviews_in_group=sizes, share=hits / sizes)
    table["low"], table["high"] = share_interval(hits, sizes)
    table["share_elsewhere"] = (all_hits.sum(0)[columns] - hits) / (len(reviews) - sizes)
    return table.assign(p_corrected=tests["p_corrected"])
