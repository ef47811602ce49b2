"""Mark what each review praises and complains about, and write the records as JSON Lines, CSV or Parquet."""

import argparse
import sys
from pathlib import Path

from scd_hf.cli.inputs import add_input, check_output
from scd_hf.cli.options import add_model, add_output
from scd_hf.cli.outputs import check_suffix, guarded_output, write_records
from scd_hf.cli.progress import with_progress
from scd_hf.cli.streams import is_distributed
from scd_hf.cli.tagging import InputSummary, load_extractor, open_reviews, read_through, tag, with_warnings
from scd_hf.corpora.writers import TABLE_WRITERS, json_line
from scd_hf.storage.files import is_stream


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    check_output(options.output, options.input)
    check_suffix(options.output)
    with guarded_output(options.output):
        _predict(options)


def _predict(options: argparse.Namespace) -> None:
    to_file = options.output not in (None, "-") and not is_stream(Path(options.output))
    # The reader of a pipe, such as `head`, should not have to wait until the input is read through.
    summary = read_through(options) if to_file or sys.stdout.seekable() else None
    if summary and to_file and not is_distributed():
        _write_resumably(options, summary)
    else:
        records = open_reviews(options)
        write_records(tag(load_extractor(options), records, summary.records if summary else None), options.output)


def _write_resumably(options: argparse.Namespace, summary: InputSummary) -> None:
    from scd_hf.storage.partial_output import partial_output

    path = Path(options.output)
    with partial_output(path, TABLE_WRITERS.get(path.suffix.lower())) as output:
        extractor = load_extractor(options)

        def first_lines() -> list[str]:
            first_chunk = next(extractor.annotate_chunks(open_reviews(options)))
            return list(map(json_line, first_chunk))

        memo = output.resume({"input": summary.digest, "model": extractor.fingerprint()}, first_lines)
        chunks = extractor.annotate_chunks(open_reviews(options), memo=memo, skip=output.records)
        for chunk in with_progress(with_warnings(chunks, extractor), summary.records, output.records):
            output.append(list(map(json_line, chunk)), memo)
