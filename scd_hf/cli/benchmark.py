"""Run pairs × methods × seeds, or a published study, and write JSON and Markdown tables. It resumes by itself."""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from scd_hf.benchmark.pairs import TEN_PAIRS, Data, parse_pair
from scd_hf.benchmark.runs import WILD_PROTOCOLS, Results, System
from scd_hf.benchmark.studies import STUDIES
from scd_hf.benchmark.tables import Row, Table
from scd_hf.cli.options import positive
from scd_hf.cli.settings import add_settings, given_settings
from scd_hf.errors import InputError, require_extra
from scd_hf.ready.corpora import check_files
from scd_hf.storage.files import atomic_write
from scd_hf.training.settings import METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument("--data_dir", required=True, metavar="DIR", help="as scd-hf download fills it")
    parser.add_argument("--output_dir", required=True, metavar="DIR", help="finished runs in it are not repeated")
    parser.add_argument("--protocol", choices=("paper", "full"), help="paper keeps only sentences with a target [full]")
    parser.add_argument("--pairs", **several, metavar="PAIR", help="such as L-R or L+D+S-R [the ten published]")
    parser.add_argument("--methods", **several, choices=METHODS, help="[scd]")
    parser.add_argument("--seeds", **several, type=int, metavar="N", help="[1 2 3]")
    parser.add_argument("--split", choices=("train", "test"), help="score on train while you tune [test]")
    parser.add_argument("--studies", **several, choices=STUDIES, help="the tables of the manual")
    parser.add_argument("--workers", type=positive, metavar="N", help="processes [one a core]")
    add_settings(parser, without=("method",))


def run(options: argparse.Namespace) -> None:
    from scd_hf.benchmark.workers import Workers

    data_dir, results = Path(options.data_dir), Results(Path(options.output_dir))
    studies = _studies(options)
    if any(table.x_label for tables in studies.values() for table in tables):
        require_extra("plot", "matplotlib", "sklearn")
    runs = [run for tables in studies.values() for table in tables for run in table.runs()]
    if any(run.protocol in WILD_PROTOCOLS for run in runs):
        check_files(data_dir)
    for pair in {run.pair for run in runs if run.protocol not in WILD_PROTOCOLS}:
        sources, target = parse_pair(pair)
        for domain in (*sources, target):
            Data(data_dir, "full").check(domain)

    with Workers(data_dir, results, options.workers or os.cpu_count() or 1) as workers:
        for name, tables in studies.items():
            workers.complete(name, (run for table in tables for run in table.runs()))
            markdown = "\n\n".join(table.markdown(results) for table in tables)
            with atomic_write(results.folder / f"{name}.md") as file:
                print(markdown, file=file)
            with atomic_write(results.folder / f"{name}.json") as file:
                json.dump([table.values(results) for table in tables], file, ensure_ascii=False)
            print(markdown, end="\n\n", flush=True)
            for table in tables:
                if table.x_label:
                    _draw(table, results, results.folder / f"{name}.png")


def _draw(table: Table, results: Results, path: Path) -> None:
    from scd_hf.diagnostics.plots import plot_f1_curves

    with atomic_write(path, "wb") as file:
        plot_f1_curves(table.curves(results), table.x_label).savefig(file, format="png", dpi=90)


def _studies(options: argparse.Namespace) -> dict[str, list[Table]]:
    settings = given_settings(options)
    if not options.studies:
        methods = dict.fromkeys(options.methods or ["scd"])
        rows = [Row(f"`{name}`", [System({"method": name, **settings})]) for name in methods]
        title = ", ".join(f"{name} {value}" for name, value in {"preset": "default", **settings}.items())
        pairs = list(dict.fromkeys(options.pairs or TEN_PAIRS))
        studies = {"results": [Table(title.capitalize(), options.protocol or "full", pairs, rows, shows_seconds=True)]}
    elif settings or options.protocol or options.pairs or options.methods:
        raise InputError("A study has its own protocol, pairs, methods and settings; drop them, or drop --studies")
    else:
        studies = {name: STUDIES[name]() for name in options.studies}
    given = {name: value for name in ("seeds", "split") if (value := getattr(options, name))}
    return {name: [replace(table, **given) for table in tables] for name, tables in studies.items()}
