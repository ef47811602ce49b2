"""Write the page and its tables."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scd_hf.errors import InputError
from scd_hf.report.page import render_page
from scd_hf.report.ranking import POLARITY_NAMES, label_split, rank_targets
from scd_hf.report.tables import check_replaceable, group_rows, target_rows, to_csv
from scd_hf.report.tally import Tally
from scd_hf.storage.files import atomic_write, is_stream

TARGETS_LISTED = 500
GROUPS_LISTED = 500


def write_report(
    records: Iterable[dict[str, Any]],
    output: Path,
    *,
    group_by: str | None = None,
    title: str = "What customers talk about",
) -> None:
    """Write the page to `output` and, beside it, STEM.csv and (with `group_by`) STEM.groups.csv."""
    output = Path(output)
    if is_stream(output) or output.suffix.lower() == ".csv":
        raise InputError(f"Cannot write the page to {output} with its CSV beside it. Name a file such as report.html.")
    table_path, groups_path = output.with_suffix(".csv"), output.with_suffix(".groups.csv")
    tables = {table_path: target_rows} if group_by is None else {table_path: target_rows, groups_path: group_rows}
    for path in tables:
        check_replaceable(path)

    with ExitStack() as stack:
        # Opened first, so that a bad path fails before the predictions are made and not after.
        files = {path: stack.enter_context(atomic_write(path, "wb")) for path in (output, *tables)}
        tally = Tally(group_by)
        for record in records:
            tally.add(record)
        targets = rank_targets(tally)

        split = label_split(tally)
        page = render_page(
            "report/report.html.jinja",
            title=title,
            tally=tally,
            targets=targets[:TARGETS_LISTED],
            target_count=len(targets),
            split=split,
            has_polarity=split == POLARITY_NAMES,
            groups=_listed_groups(tally),
            table_name=table_path.name,
            groups_table_name=groups_path.name,
        )
        files[output].write(page.encode())
        for path, rows in tables.items():
            files[path].write(to_csv(rows(targets, tally)).encode())


def _listed_groups(tally: Tally) -> list[str]:
    """The largest groups first, but numbers such as ratings in their own order; the missing value comes last."""
    largest = [name for name, _ in tally.group_sizes.most_common(GROUPS_LISTED)]
    named = [name for name in largest if name]
    if all(name.replace(".", "", 1).isdecimal() for name in named):
        named.sort(key=float)
    return [*named, ""] if "" in largest else named
