"""Run pairs × methods × seeds, or a published study, and write JSON and Markdown tables. It resumes by itself."""

import argparse
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scd_hf.benchmark.pairs import TEN_PAIRS, Data, parse_pair
from scd_hf.benchmark.registry import MEASUREMENTS, load_study
from scd_hf.benchmark.runs import WILD_PROTOCOLS, Results, RunSpec, System
from scd_hf.benchmark.studies import STUDIES
from scd_hf.benchmark.tables import Row, Table
from scd_hf.cli.options import positive
from scd_hf.cli.settings import add_settings, given_settings
from scd_hf.errors import InputError, require_extra
from scd_hf.ready.corpora import check_files
from scd_hf.storage.files import atomic_write
from scd_hf.training.settings import METHODS

# The name of the table that the options describe, if they name no study.
OWN_STUDY = "results"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    studies = [*STUDIES, *MEASUREMENTS]
    parser.add_argument("--data_dir", required=True, metavar="DIR", help="as scd-hf download fills it")
    parser.add_argument("--output_dir", required=True, metavar="DIR", help="finished runs in it are not repeated")
    parser.add_argument("--protocol", choices=("paper", "full"), help="paper keeps only sentences with a target [full]")
    parser.add_argument("--pairs", **several, metavar="PAIR", help="such as L-R or L+D+S-R [the ten published]")
    parser.add_argument("--methods", **several, choices=METHODS, help="[scd]")
    parser.add_argument("--seeds", **several, type=int, metavar="N", help="[1 2 3]")
    parser.add_argument("--split", choices=("train", "test"), help="score on train while you tune [test]")
    parser.add_argument("--studies", **several, choices=studies, metavar="NAME", help=", ".join(studies))
    parser.add_argument("--workers", type=positive, metavar="N", help="processes [one a core]")
    add_settings(parser, without=("method",))


def run(options: argparse.Namespace) -> None:
    data_dir, output_dir = Path(options.data_dir), Path(options.output_dir)
    names = list(dict.fromkeys(options.studies or [OWN_STUDY]))
    _check_options(options)
    tables_by_study = {name: _tables(name, options) for name in names if name not in MEASUREMENTS}
    _check_inputs([table for tables in tables_by_study.values() for table in tables], data_dir)

    if tables_by_study:
        from scd_hf.benchmark.workers import Workers

        results = Results(output_dir)
        with Workers(data_dir, results, options.workers or os.cpu_count() or 1) as workers:
            for name, tables in tables_by_study.items():
                workers.complete(name, _runs(tables))
                _write_tables(name, tables, results)
    for name in names:
        if name in MEASUREMENTS:
            output_dir.mkdir(parents=True, exist_ok=True)
            _write_markdown(output_dir / f"{name}.md", load_study(name)(data_dir, output_dir))


def _check_options(options: argparse.Namespace) -> None:
    if options.studies and (given_settings(options) or options.protocol or options.pairs or options.methods):
        raise InputError("A study has its own protocol, pairs, methods and settings; drop them, or drop --studies")
    for name in options.studies or ():
        if name in MEASUREMENTS and (options.seeds or options.split):
            raise InputError(f"The study {name} has its own seeds and files; drop --seeds and --split")


def _tables(name: str, options: argparse.Namespace) -> list[Table]:
    tables = [_own_table(options)] if name == OWN_STUDY else STUDIES[name]()
    return [replace(table, seeds=options.seeds or table.seeds, split=options.split or table.split) for table in tables]


def _own_table(options: argparse.Namespace) -> Table:
    settings = given_settings(options)
    methods = dict.fromkeys(options.methods or ["scd"])
    rows = [Row(f"`{name}`", [System({"method": name, **settings})]) for name in methods]
    title = ", ".join(f"{name} {value}" for name, value in {"preset": "default", **settings}.items())
    pairs = list(dict.fromkeys(options.pairs or TEN_PAIRS))
    return Table(title.capitalize(), options.protocol or "full", pairs, rows, shows_seconds=True)


def _runs(tables: Sequence[Table]) -> list[RunSpec]:
    return [run for table in tables for run in table.runs()]


def _check_inputs(tables: Sequence[Table], data_dir: Path) -> None:
    """Refuse a missing file or package before any run starts."""
    if any(table.x_label for table in tables):
        require_extra("plot", "matplotlib", "sklearn")
    runs = _runs(tables)
    if any(run.protocol in WILD_PROTOCOLS for run in runs):
        check_files(data_dir)
    for pair in {run.pair for run in runs if run.protocol not in WILD_PROTOCOLS}:
        sources, target = parse_pair(pair)
        for domain in (*sources, target):
            Data(data_dir, "full").check(domain)


def _write_tables(name: str, tables: Sequence[Table], results: Results) -> None:
    _write_markdown(results.folder / f"{name}.md", "\n\n".join(table.markdown(results) for table in tables))
    with atomic_write(results.folder / f"{name}.json") as file:
        json.dump([table.values(results) for table in tables], file, ensure_ascii=False)
    for table in tables:
        if table.x_label:
            from scd_hf.diagnostics.plots import plot_f1_curves

            with atomic_write(results.folder / f"{name}.png", "wb") as file:
                plot_f1_curves(table.curves(results), table.x_label).savefig(file, format="png", dpi=90)


def _write_markdown(path: Path, markdown: str) -> None:
    with atomic_write(path) as file:
        print(markdown, file=file)
    print(markdown, end="\n\n", flush=True)
