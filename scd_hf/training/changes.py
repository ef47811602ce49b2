"""What adapting changed, in a few lines for a person."""

from collections import Counter
from collections.abc import Iterator

from scd_hf.modeling import Role
from scd_hf.training.run import Run

TERMS = 8
LONGEST_TERM = 40


def describe_changes(run: Run) -> Iterator[str]:
    if "teacher" not in run.snapshots or list(run.snapshots)[-1] == "teacher":
        return
    if run.domains.unlabelled:
        before, after = _terms(run.after("teacher"), "student"), _terms(run, run.latest)  # The teacher may have moved.
        yield f"Targets in the text: {before.total():,} before adapting, {after.total():,} after"
        for name, terms in (("Gained", after - before), ("Lost", before - after)):
            listed = (f"{term} ({before[term]} to {after[term]})" for term, _ in terms.most_common(TERMS))
            yield f"{name}: {', '.join(listed) or 'nothing'}"
    if run.eval_text:
        first = next(phase["eval_f1"] for phase in run.history if phase["stage"] == "teacher")
        yield f"F1 on the labelled text: {100 * first:.1f} before, {100 * run.score(run.eval_text)['f1']:.1f} after"


def _terms(run: Run, role: Role) -> Counter[str]:
    found = run.targets(run.domains.unlabelled, role)
    texts = (" ".join(target["text"].lower().split()) for targets in found for target in targets)
    return Counter("".join(filter(str.isprintable, text))[:LONGEST_TERM] for text in texts)
