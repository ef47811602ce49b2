"""Correct the model's targets in your browser, while it learns from your answers."""

import argparse
import logging
import secrets
import socket
from contextlib import closing, suppress
from pathlib import Path

from scd_hf.cli.inputs import add_input, check_output, open_records
from scd_hf.cli.options import add_model
from scd_hf.cli.tagging import load_extractor
from scd_hf.errors import InputError, require_extra

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    parser.add_argument("--labels", required=True, metavar="FILE", help="JSON Lines for your answers; it may hold some")
    parser.add_argument("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 [any free one]")


def run(options: argparse.Namespace) -> None:
    require_extra("label", "flask", "waitress")
    from scd_hf.labelling.answer_file import AnswerFile
    from scd_hf.labelling.candidates import candidates

    labels = Path(options.labels)
    if labels.suffix.lower() != ".jsonl":
        raise InputError(f"{labels}: the answers are JSON Lines; give --labels a name that ends in .jsonl")
    check_output(labels, options.input)
    AnswerFile(labels).read()  # A faulty file is refused before the model is loaded.
    with _listening(options.port) as listener:
        places = candidates(", ".join(options.input), open_records(options.input, options))
        extractor = load_extractor(options, [place.sentence for place in places])

        import torch
        from waitress import create_server

        from scd_hf.labelling.job import Job
        from scd_hf.labelling.server import create_app

        torch.set_num_threads(max(torch.get_num_threads() - 1, 1))  # One core is the page's.
        logging.getLogger("scd_hf.training").setLevel(logging.WARNING)
        logging.getLogger("scd_hf.trainer").setLevel(logging.WARNING)
        token = secrets.token_urlsafe(16)
        with closing(Job(extractor, places, labels)) as job, suppress(KeyboardInterrupt):
            server = create_server(create_app(job, token), sockets=[listener])
            print("http://{}:{}/{}/".format(*listener.getsockname(), token), flush=True)
            logger.info("Open that address. Each answer is saved at once in %s; Ctrl-C stops.", labels)
            server.run()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(f"Port {port} cannot be used ({reason}); choose another --port, or leave it out") from None
