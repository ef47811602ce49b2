"""The chain from end to end: records → statements → codebook → tables → page."""

import html
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.llm.settings import LlmSettings, llm_settings
from scd_hf.problems import choose_encoder, codebook_text, read_codebook
from scd_hf.problems.finding import MAX_PROBLEMS
from scd_hf.problems.reader import EncoderReader, Reader
from scd_hf.records import Record
from scd_hf.report.checks.correcting import apply_corrections
from scd_hf.report.checks.corrections_file import read_corrections
from scd_hf.report.destination import Destination
from scd_hf.report.evidence import STAMPS, review_rows, statement_rows, with_exact_types
from scd_hf.report.page import render_page
from scd_hf.report.pairs import find_pair
from scd_hf.report.placing import place_statements
from scd_hf.report.ratings import check_one_scale
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import collect_statements
from scd_hf.report.tables import Counts
from scd_hf.report.targets.codebook import codebook_of_targets
from scd_hf.report.targets.topic_file import read_topic_file, topic_file_text
from scd_hf.report.targets.topics import find_topics
from scd_hf.report.view import View
from scd_hf.storage.spreadsheet import to_csv

TITLE = "What customers say"
MAX_PROBLEMS_LIMIT = 200
EVIDENCE = {"statements": statement_rows, "reviews": review_rows}

File = str | os.PathLike[str]


class UserFiles:
    """The user's own topics or categories, and their corrections."""

    def __init__(
        self,
        topics: File | None = None,
        categories: File | None = None,
        corrections: File | None = None,
    ) -> None:
        if topics and categories:
            raise InputError("--topics and --categories both name the topics; give one of them")
        paths = {"topics": topics, "categories": categories, "corrections": corrections}
        self.paths = {flag: Path(path) for flag, path in paths.items() if path}
        self.corrections = read_corrections(corrections) if corrections else []
        self.topic_of = read_topic_file(topics) if topics else {}
        self.categories = read_codebook(categories) if categories else None


class ReportSetup:
    """All that can be checked before the tagging, which takes long."""

    def __init__(
        self,
        reviews: Reviews,
        files: UserFiles,
        topic_model: str = "auto",
        compare: Sequence[object] | None = None,
        max_problems: int = MAX_PROBLEMS,
        llm: LlmSettings | None = None,
    ) -> None:
        if not 1 <= max_problems <= MAX_PROBLEMS_LIMIT:
            raise InputError(f"--max_problems is {max_problems}; give 1 to {MAX_PROBLEMS_LIMIT}")
        if llm and "topics" in files.paths:
            raise InputError(
                "--topics counts by targets, which leaves --llm nothing to read; give --categories instead"
            )
        self.reviews, self.files, self.max_problems, self.llm = reviews, files, max_problems, llm
        self.pair = find_pair(compare, reviews.table) if compare else None
        self.encoder = choose_encoder(topic_model, (record["text"] for record in reviews))
        self.reader: Reader = EncoderReader(self.encoder)
        if llm:
            from scd_hf.llm.reader import LlmReader  # It needs the extra.

            self.reader = reader = LlmReader(llm, self.encoder, reviews.text_of)
            reader.connect(record["text"] for record in reviews)


class Report:
    """`tables` holds a DataFrame for each CSV file, and `save` writes those with the page."""

    def __init__(self, setup: ReportSetup, tagged: Iterable[Record], title: str | None = None) -> None:
        """`tagged` are the setup's reviews, in order."""
        self._setup, self.title = setup, title or TITLE
        reviews, files = setup.reviews, setup.files
        statements = collect_statements(tagged, reviews.table.index)
        if "rating" in reviews.table:
            check_one_scale(reviews.table, reviews.scale, statements.spans)
        flags = files.paths.keys() - {"topics"} | ({"llm"} if setup.llm else set())
        if not statements.has_polarity and flags:
            raise InputError(
                f"--{min(flags)} is for complaints and praise, and these tags have no polarity; use a ready model"
            )
        targets, self.topics = find_topics(statements.targets, setup.encoder, files.topic_of)
        given = files.categories
        if files.topic_of or not statements.has_polarity:
            given = codebook_of_targets(targets, self.topics)
        groups = reviews.table["group"].cat.categories if "group" in reviews.table else ()
        statements, placement = place_statements(statements, targets, setup.reader, given, groups, setup.max_problems)
        placement.new_names |= self.topics.new_topics
        self.checks = None
        if files.corrections:
            statements, placement, self.checks = apply_corrections(
                files.corrections, reviews, statements, targets, placement, setup.encoder
            )
        self.counts = Counts(reviews, statements, targets, self.topics, placement, setup.pair)
        if self.checks:
            self.checks.add_to(self.counts.tables)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        evidence = {name: pd.concat(rows(self.counts), ignore_index=True) for name, rows in EVIDENCE.items()}
        return self.counts.tables | {name: with_exact_types(table) for name, table in evidence.items()}

    def save(self, page: File, title: str | None = None) -> None:
        """Write the page and, beside it, the tables and the files to edit."""
        counts, files = self.counts, self._setup.files
        flags = [*counts.reviews.columns, *(["compare"] if counts.pair else []), *files.paths]
        destination = Destination(page, flags, files.paths)
        contents: dict[str, Iterable[str]] = {name: [to_csv(table)] for name, table in counts.tables.items()}
        contents |= {name: _stamped_csv(rows(counts), STAMPS[name]) for name, rows in EVIDENCE.items()}
        contents["grouping"] = [topic_file_text(counts.targets, self.topics, is_reused=bool(files.topic_of))]
        contents["categories"] = [codebook_text(counts.placement.codebook, files.categories is not None)]
        destination.write(self._page(title or self.title, destination.page.stem), contents)

    def _repr_html_(self) -> str:
        """In a notebook. The frame keeps the page's styles and scripts apart from the notebook's."""
        page = html.escape(self._page(self.title, "PAGE"))
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 800px; border: 0" srcdoc="{page}"></iframe>'
        )

    def _page(self, title: str, stem: str) -> str:
        view = View(self.counts, self._setup.encoder, self.checks)
        return render_page("report/templates/report.html.jinja", title=title, view=view, stem=stem)


def build_report(
    records: Iterable[Any],
    *,
    title: str | None = None,
    topics: File | None = None,
    categories: File | None = None,
    corrections: File | None = None,
    topic_model: str = "auto",
    compare: Sequence[object] | None = None,
    max_problems: int = MAX_PROBLEMS,
    llm: str | None = None,
    llm_url: str | None = None,
    llm_limit: int | None = None,
    **columns: Any,
) -> Report:
    """The report on tagged records, such as those of `TargetExtractor.annotate`.

        report = build_report(extractor.annotate(rows), group_by="shop")
        report.tables["problems"]  # a pandas DataFrame
        report.save("report.html")

    Each keyword is the flag of the same name in `scd-hf report`.

    Args:
        records: Dicts or a `Dataset`, each with `text` and with `statements` or `targets`.
        title: The subject, for the page's heading.
        topics: A file that gives each target its topic.
        categories: A list of your own, or an earlier report's `PAGE.categories.csv`.
        corrections: The answers that `scd-hf label --report` saved.
        topic_model: The sentence encoder: `auto`, a model's folder or name, or `none` to compare spellings.
        compare: Two groups to set side by side.
        max_problems: How many problems to find in all.
        llm: A language model to read the statements. It gets their text.
        llm_url: Its server.
        llm_limit: How many statements it reads at most.
        **columns: `group_by`, `date_column`, `date_format`, `period`, `exported_on`, `rating_column`, `rating_scale`,
            `where`, `since`, `until` and `drop_repeats`.

    Returns:
        The report, with its `tables`, and `save` to write the page.

    Raises:
        InputError: If a record, a file or a keyword cannot be used. The message names the place and the fix.
    """
    files = UserFiles(topics, categories, corrections)
    settings = llm_settings(llm, llm_url, llm_limit)
    setup = ReportSetup(Reviews(as_records(records), **columns), files, topic_model, compare, max_problems, settings)
    return Report(setup, setup.reviews, title)


def _stamped_csv(chunks: Iterable[pd.DataFrame], stamp: str) -> Iterator[str]:
    return (to_csv(chunk.assign(**{stamp: ""}), header=not at) for at, chunk in enumerate(chunks))
