"""Without a source, nothing holds the student to the task. These checks need no labels, and keep the teacher."""

import logging

from scd_hf.inference.metrics import overlap
from scd_hf.text.suitability import why_unsuited
from scd_hf.training.run import Run

logger = logging.getLogger(__name__)

# Different sentences. On fewer, the student only learns the teacher's tags by heart.
LEAST_SENTENCES = 200
# Below this F1 between the two taggers' spans on the pool, the student has drifted. Sound runs have over 0.8.
LEAST_AGREEMENT = 0.7


def pool_fault(run: Run) -> str | None:
    texts = [record["text"] for record in run.domains.require_pool().records]
    different = len({text.lower() for text in texts})
    if reason := why_unsuited(texts, getattr(run.model.config.encoder_config, "name_or_path", "")):
        return reason
    if different < LEAST_SENTENCES <= len(texts):
        return f"it is mostly repeats, with only {different} different sentences of {len(texts)}; give more reviews"
    if different < LEAST_SENTENCES:
        return f"it has only {different} different sentences; adapting works best with a thousand or more"
    return None


def admit_pool(run: Run) -> bool:
    """Warn of what is wrong with the pool, and say whether to adapt to it. Labels make any pool worth a try."""
    fault, is_held = pool_fault(run), bool(run.domains.sources or run.domains.own_labels)
    texts = [record["text"].lower() for record in run.domains.require_pool().records]
    if fault and not is_held:
        run.adopt_teacher()
        keep_teacher(run, f"The text is unfit to adapt to: {fault}")
    elif fault:
        logger.warning("The text may be unfit to adapt to: %s", fault)
    elif 2 * len(set(texts)) < len(texts):
        logger.warning("The text is mostly repeats: %d of its %d sentences differ", len(set(texts)), len(texts))
    return is_held or not fault


def undo_drift(run: Run) -> None:
    if run.domains.sources or run.domains.own_labels:
        return
    pool = run.domains.require_pool()
    agreement = overlap(run.targets(pool, "teacher"), run.targets(pool, "student"))
    run.history[-1]["agreement"] = agreement
    if agreement < LEAST_AGREEMENT:
        keep_teacher(run, f"The student drifted: its targets agree with the teacher's at an F1 of only {agreement:.2f}")


def keep_teacher(run: Run, reason: str) -> None:
    run.copy("teacher", "student")
    run.model.config.provenance = {**(run.model.config.provenance or {}), "kept the teacher": reason}
    logger.warning("%s. The model stays as it was.", reason)
