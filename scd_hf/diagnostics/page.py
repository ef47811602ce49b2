"""One self-contained page by which a user can judge a run on their own text, without labels."""

import base64
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from scd_hf.diagnostics.measures import mmd, sample_domains, side_by_side, source_f1
from scd_hf.diagnostics.plots import plot_rounds, plot_words
from scd_hf.report.page import render_page
from scd_hf.storage.files import atomic_write
from scd_hf.storage.own_files import with_checksums
from scd_hf.training.run import Run

EXAMPLES = 25
TOP_TARGETS = 30


def write_diagnostics(run: Run, path: Path) -> None:
    """Write a page that compares the teacher, the first student and the last phase of the run.

    In a distributed run every process must call this, because they share the tagging. Only the first one writes.
    """
    last_phase = list(run.snapshots)[-1]
    phases = [phase for phase in run.history if phase["stage"] in ("teacher", "student", last_phase)]
    phase_names = [phase["stage"] for phase in phases]
    samples = {name: sample_domains(run, name) for name in phase_names} if run.domains.sources else {}
    source_metrics = {
        name: {"mmd": mmd(source_words.states, target_words.states), "source_f1": source_f1(run, name)}
        for name, (source_words, target_words) in samples.items()
    }
    rows = [phase | source_metrics.get(phase["stage"], {}) for phase in phases]
    examples = side_by_side(run, phase_names, EXAMPLES)
    targets_by_sentence = run.targets(run.domains.unlabelled)
    target_counts = Counter(target["text"].lower() for targets in targets_by_sentence for target in targets)
    if run.args.process_index:
        return
    page = render_page(
        "diagnostics/page.html.jinja",
        title="How the adaptation went",
        provenance=run.model.config.provenance,
        sentence_count=len(run.domains.unlabelled),
        phases=rows,
        has_source_dev=bool(run.source_dev),
        has_eval=bool(run.eval_text),
        top_targets=target_counts.most_common(TOP_TARGETS),
        words_picture=_data_url(plot_words(samples) if samples else None),
        rounds_picture=_data_url(plot_rounds(run.history)),
        examples=[[list(_segments(text, targets)) for targets in by_phase] for text, by_phase in examples],
    )
    with atomic_write(path) as file:
        # The checksum lets a later run see that nobody has edited the page, so that it may be replaced.
        file.write(with_checksums(page, of_tables={}))


def _segments(text: str, targets: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str | None]]:
    """Cut the text into pieces for highlighting. A target comes with its label, and the text between with None."""
    done = 0
    for target in targets:
        yield from ((text[done : target["start"]], None), (target["text"], target["label"]))
        done = target["end"]
    yield text[done:], None


def _data_url(figure: Figure | None) -> str | None:
    if figure is None:
        return None
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
