"""In your browser, check a report's counts, or correct the targets of a model that learns from your answers."""

import argparse
import logging
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scd_hf.cli.inputs import add_input, check_output, keep_private, open_records
from scd_hf.cli.options import add_model
from scd_hf.cli.tagging import load_extractor
from scd_hf.errors import InputError, require_extra

if TYPE_CHECKING:
    from scd_hf.labelling.job import Job

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="PAGE.html", help="check this report, in place of labelling --input")
    add_model(parser)
    add_input(parser, required=False)
    parser.add_argument(
        "--labels", required=True, metavar="FILE", help="for your answers: .csv with --report, else .jsonl"
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 [any free one]")


def run(options: argparse.Namespace) -> None:
    require_extra("label", "flask", "waitress")
    if bool(options.report) == bool(options.input):
        raise InputError("Give either --report, to check its counts, or --input, to label targets")
    with _listening(options.port) as listener:
        labels = Path(options.labels)
        job = _check_job(options, labels) if options.report else _target_job(options, labels)
        try:
            with suppress(KeyboardInterrupt):
                _serve(job, listener)
        finally:
            _close(job)


def _check_job(options: argparse.Namespace, labels: Path) -> "Job":
    if labels.suffix.lower() != ".csv":
        raise InputError(f"{labels}: the checks of a report are a table; give --labels a name that ends in .csv")

    from scd_hf.labelling.check_job import CheckJob
    from scd_hf.labelling.report_tables import ReportTables
    from scd_hf.report.destination import Destination

    page = Path(options.report)
    report = ReportTables(page)
    if labels.resolve() in (path.resolve() for path in Destination(page, (), {}).files.values()):
        raise InputError(f"{labels}: is a file of the report itself; give --labels another name, such as checks.csv")
    tables = list(map(str, report.files(page)))
    check_output(labels, tables)
    keep_private(tables)
    return CheckJob(report, labels)


def _target_job(options: argparse.Namespace, labels: Path) -> "Job":
    if labels.suffix.lower() != ".jsonl":
        raise InputError(f"{labels}: the answers are JSON Lines; give --labels a name that ends in .jsonl")
    records = open_records(options.input, options)
    check_output(labels, options.input)

    from scd_hf.labelling.label_file import LabelFile

    LabelFile(labels).read()  # A faulty file is refused before the model is loaded.

    import torch

    from scd_hf.labelling.candidates import candidates
    from scd_hf.labelling.target_job import TargetJob

    places = candidates(", ".join(options.input), records)
    extractor = load_extractor(options, [place.sentence for place in places])
    torch.set_num_threads(max(torch.get_num_threads() - 1, 1))  # One core is the page's.
    for name in ("scd_hf.training", "scd_hf.trainer", "scd_hf.methods"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return TargetJob(extractor, places, labels)


def _serve(job: "Job", listener: socket.socket) -> None:
    from waitress import create_server

    from scd_hf.labelling.server import create_app

    logging.getLogger("waitress").setLevel(logging.ERROR)  # It warns whenever a request waits for another.
    token = secrets.token_urlsafe(16)
    server = create_server(create_app(job, token), sockets=[listener])
    print("http://{}:{}/{}/".format(*listener.getsockname(), token), flush=True)
    logger.info("Open that address. Each answer is saved at once in %s; Ctrl-C stops.", job.labels.path)
    server.run()


def _close(job: "Job") -> None:
    """To end inside PyTorch would abort Python, so a second Ctrl-C waits as well."""
    while True:
        try:
            return job.close()
        except KeyboardInterrupt:
            logger.info("Your answers are saved. Stopping as soon as the model's training is over.")


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(f"Port {port} cannot be used ({reason}); choose another --port, or leave it out") from None
