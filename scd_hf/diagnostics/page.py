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
from scd_hf.training.adapter import Adapter

EXAMPLES = 25
TOP_TARGETS = 30


def write_diagnostics(trainer: Adapter, path: Path) -> None:
    """Under several processes all must call it, since they share the tagging."""
    stages = [stage for stage in trainer.history if stage["stage"] in ("teacher", "student")]
    stages += [stage for stage in trainer.history[-1:] if stage not in stages]
    names = [stage["stage"] for stage in stages]
    samples = {name: sample_domains(trainer, name) for name in names}
    rows = [
        stage | {"mmd": mmd(source.states, target.states), "source_f1": source_f1(trainer, stage["stage"])}
        for stage, (source, target) in zip(stages, samples.values(), strict=True)
    ]
    examples = side_by_side(trainer, names, EXAMPLES)
    found = Counter(target["text"].lower() for targets in trainer.targets(trainer.domains.target) for target in targets)
    if not trainer.is_world_process_zero():
        return
    page = render_page(
        "diagnostics/page.html.jinja",
        title="How the adaptation went",
        provenance=trainer.model.config.provenance,
        pool_size=len(trainer.domains.target),
        stages=rows,
        has_source_dev=trainer.source_dev is not None,
        has_eval=trainer.eval_corpus is not None,
        top_targets=found.most_common(TOP_TARGETS),
        words_picture=_data_url(plot_words(samples)),
        rounds_picture=_data_url(plot_rounds(trainer.history)),
        examples=[[list(_pieces(text, targets)) for targets in sides] for text, sides in examples],
    )
    with atomic_write(path) as file:
        file.write(page)


def _pieces(text: str, targets: Sequence[dict[str, Any]]) -> Iterator[tuple[str, str | None]]:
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
