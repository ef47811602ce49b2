"""Adapt a ready model, or a new one of labelled sources, to your raw text, and save it as a checkpoint."""

import argparse
import logging
from pathlib import Path
from typing import Any

from scd_hf.cli.inputs import add_input_options, check_output, open_records
from scd_hf.cli.options import MODEL_HELP
from scd_hf.cli.settings import add_settings, given_settings
from scd_hf.cli.streams import write_json
from scd_hf.errors import InputError, require_extra
from scd_hf.inference import is_ready_model
from scd_hf.records import POLARITIES, Record
from scd_hf.storage import migrations
from scd_hf.storage.files import can_be_folder
from scd_hf.storage.own_files import check_page
from scd_hf.storage.run_folder import check_output_dir, is_unfinished, progress_format, resume_folder
from scd_hf.training.label_sheets import finished
from scd_hf.training.selection import labelled_records
from scd_hf.training.settings import resolve

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"metavar": "FILE", "nargs": "+", "action": "extend"}
    parser.add_argument("--target", default=[], **files, help="text of the new domain; its labels are never used")
    parser.add_argument("--output_dir", required=True, metavar="DIR", help="becomes the checkpoint")
    parser.add_argument("--model", metavar="M", help=f"the model to adapt: {MODEL_HELP} [auto]")
    parser.add_argument("--source", default=[], **files, help="labelled text to train a new model on; a file a domain")
    parser.add_argument("--eval", metavar="FILE", help="labelled target text to report scores on; it never selects")
    parser.add_argument("--target_labelled", default=[], **files, help="a few labelled target sentences to learn from")
    dev = parser.add_argument("--source_dev", metavar="FILE", help="held-out source text; for early stopping")
    add_input_options(parser)
    parser.add_argument("--rating_column", metavar="COLUMN", help="the target's stars, which help to find complaints")
    polarity: dict[str, Any] = {"dest": "polarity", "default": None}
    parser.add_argument("--polarity", action="store_true", **polarity, help="learn POS, NEG and NEU [by the preset]")
    parser.add_argument("--no_polarity", action="store_false", **polarity, help="learn the corpora's targets alone")
    parser.add_argument("--device", help="such as cpu, cuda:1 or mps [a CUDA GPU if there is one]")
    parser.add_argument("--seed", type=int, default=42, metavar="N")
    parser.add_argument("--diagnostics", metavar="PAGE.html", help="write a page to judge the run by, without labels")
    parser.add_argument("--overwrite_output_dir", action="store_true", help="train even if it is not empty")
    parser.add_argument(
        "--resume_from_checkpoint",
        nargs="?",
        const=True,
        metavar="DIR",
        help="go on with a broken run, by default the one in --output_dir",
    )
    add_settings(parser, research=[dev])


def run(options: argparse.Namespace) -> None:
    folder, resume = Path(options.output_dir), options.resume_from_checkpoint
    has_finished = (folder / "training_log.json").exists() and not is_unfinished(folder)
    if resume is True and has_finished and not options.overwrite_output_dir:
        logger.warning("%s: its run has finished, so there is nothing to resume", folder)
        return
    if isinstance(resume, str) and not Path(resume).is_dir():
        raise InputError(f"{resume}: is not a folder; name a broken run's --output_dir, or nothing")
    check_output_dir(folder, overwrite=options.overwrite_output_dir, resume=bool(resume))
    settings = given_settings(options)
    if options.model and options.source:
        raise InputError("--model adapts a trained model and --source trains a new one; give one of the two")
    if settings.get("method") == "source-only" and not (options.source or options.target_labelled):
        raise InputError("The method source-only learns from labels alone; give a --source or --target_labelled")
    if options.diagnostics:
        _check_diagnostics(options)

    model = None
    if options.model and not is_ready_model(options.model):  # Its labels say how to read the files.
        from scd_hf.inference.loading import load_checkpoint

        model = load_checkpoint(options.model)

    def labelled(path: str, polarity: bool) -> list[Record]:
        return labelled_records(path, open_records(path, options, polarity))

    polarity = bool(options.source) and _reads_polarity(options)
    sources = {path: list(open_records(path, options, polarity)) for path in options.source}
    types = {one["label"] for records in sources.values() for record in records for one in record.get("targets", ())}
    polarity = not (types or set(model.config.span_types if model else POLARITIES)).isdisjoint(POLARITIES)
    held_out, dev = (labelled(path, polarity) if path else None for path in (options.eval, options.source_dev))
    own = [record for path in options.target_labelled for record in finished(path, labelled(path, polarity))]
    targets = {path: open_records(path, options) for path in options.target}

    from scd_hf.trainer import ScdTrainer
    from scd_hf.training.arguments import ScdTrainingArguments

    args = ScdTrainingArguments(
        output_dir=str(folder),
        resume_from_checkpoint=resume,
        overwrite_output_dir=options.overwrite_output_dir,
        seed=options.seed,
        rating_column=options.rating_column,
        use_device=options.device,
        **settings,
    )
    trainer = ScdTrainer(
        model or options.model,
        args,
        source_dataset=sources or None,
        target_dataset=targets or None,
        eval_dataset=held_out,
        target_labelled_dataset=own or None,
        source_dev_dataset=dev,
    )
    trainer.train()
    trainer.save_model()
    logger.info("Saved the model in %s", folder)
    if held_out:
        write_json([{name.removeprefix("eval_"): value for name, value in trainer.evaluate().items()}])
    if options.diagnostics and trainer.run.domains.unlabelled:
        from scd_hf.diagnostics.page import write_diagnostics

        write_diagnostics(trainer.run, Path(options.diagnostics))
    elif options.diagnostics:
        logger.warning("%s: not written, since %s does not read the target's text", options.diagnostics, args.method)


def _reads_polarity(options: argparse.Namespace) -> bool:
    if options.polarity is not None:
        return options.polarity
    if resume := options.resume_from_checkpoint:
        progress = resume_folder(options.output_dir if resume is True else resume)
        if not migrations.run_read_polarity(progress_format(progress)):
            return False
    if not (has_head := resolve(given_settings(options))["polarity_head"]):
        logger.warning("Without a polarity head, the corpora's polarity is left out; add --polarity to keep it")
    return has_head


def _check_diagnostics(options: argparse.Namespace) -> None:
    require_extra("plot", "matplotlib", "sklearn")
    page = Path(options.diagnostics)
    if page.is_dir() or not can_be_folder(page.parent):
        raise InputError(f"{page}: cannot be written; give --diagnostics a file in a writable folder")
    for path in filter(
        None, (*options.source, *options.target, *options.target_labelled, options.eval, options.source_dev)
    ):
        check_output(options.diagnostics, path)
    check_page(page)
