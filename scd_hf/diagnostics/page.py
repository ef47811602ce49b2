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
    """Under several processes all must call it, since they share the tagging."""
    last = list(run.snapshots)[-1]
    phases = [phase for phase in run.history if phase["stage"] in ("teacher", "student", last)]
    names = [phase["stage"] for phase in phases]
    samples = {name: sample_domains(run, name) for name in names if run.domains.sources}
    of_source = {
        name: {"mmd": mmd(source.states, target.states), "source_f1": source_f1(run, name)}
        for name, (source, target) in samples.items()
    }
    rows = [phase | of_source.get(phase["stage"], {}) for phase in phases]
    examples = side_by_side(run, names, EXAMPLES)
    found = Counter(target["text"].lower() for targets in run.targets(run.domains.unlabelled) for target in targets)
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
        top_targets=found.most_common(TOP_TARGETS),
        words_picture=_data_url(plot_words(samples) if samples else None),
        rounds_picture=_data_url(plot_rounds(run.history)),
        examples=[[list(_segments(text, targets)) for targets in sides] for text, sides in examples],
    )
    with atomic_write(path) as file:
        file.write(with_checksums(page, {}))


def _segments(text: str, targets: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str | None]]:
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
