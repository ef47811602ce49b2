"""Correct the model's targets in your browser, while it learns from your answers."""

import argparse
import logging
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scd_hf.cli.inputs import add_input, check_output, open_records
from scd_hf.cli.options import add_model
from scd_hf.cli.tagging import load_extractor
from scd_hf.errors import InputError, require_extra

if TYPE_CHECKING:
    from scd_hf.labelling.job import Job

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    parser.add_argument("--labels", required=True, metavar="FILE", help="JSON Lines for your answers; it may hold some")
    parser.add_argument("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 [any free one]")


def run(options: argparse.Namespace) -> None:
    require_extra("label", "flask", "waitress")
    with _listening(options.port) as listener:
        job = _target_job(options, Path(options.labels))
        try:
            with suppress(KeyboardInterrupt):
                _serve(job, listener)
        finally:
            _close(job)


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
