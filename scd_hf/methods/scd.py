"""Self-training through classifier disagreement (Sun, Zhang, Mensah, Aletras, Mao and Liu, WWW 2023).

A teacher knows only the source, and a student is also pushed to ignore the domain. Where they tag a pool sentence
differently, the student's tags hold what adapting has taught it, so these sentences get a term of their own:

    loss = mean over the source + mean over D_d (they disagree) + η · mean over D_a (they agree)
"""

from collections.abc import Callable
from dataclasses import replace

from scd_hf.methods.adversarial import train_student
from scd_hf.methods.source_only import train_teacher
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import SentenceSet

NEEDS_SOURCE = False
# From the pool under the student's tags, its two parts and η, to the sets that a round learns from.
PoolTerms = Callable[[SentenceSet, SentenceSet, SentenceSet, float], list[SentenceSet]]


def train(run: Run) -> None:
    train_teacher(run)
    train_student(run)
    train_rounds(run)


def disagreement_terms(pool: SentenceSet, disagreed: SentenceSet, agreed: SentenceSet, eta: float) -> list[SentenceSet]:
    """An empty set adds nothing. The others fill half of each batch, so the source is resampled to their size."""
    terms = [term for term in (disagreed, replace(agreed, weight=eta)) if len(term.sentences) and term.weight]
    return [replace(term, batch_share=1 / len(terms)) for term in terms]


def train_rounds(run: Run, pool_terms: PoolTerms = disagreement_terms) -> None:
    args = run.args
    teacher_tags = run.pseudo_labels("teacher")
    for number in range(1, args.rounds + 1):
        # Both sets carry the student's tags.
        student_tags = run.pseudo_labels("student")
        pool = run.domains.pool_set(run.pseudo_labels("student", args.abstain))
        differs = pool.text.sentences_with(teacher_tags != student_tags)
        disagreed = replace(pool, sentences=pool.sentences[differs])
        agreed = replace(pool, sentences=pool.sentences[~differs])

        # For `auto`: the paper finds a small η best for distant domains, and those have much disagreement.
        eta = args.eta if isinstance(args.eta, int | float) else float(1 - differs.mean())
        sets = [*run.domains.labelled_sets(), *pool_terms(pool, disagreed, agreed, eta)]
        phase = Phase(f"round {number}", sets, args.round_steps, args.round_learning_rate)
        sizes = {"disagreed": len(disagreed.sentences), "agreed": len(agreed.sentences)}
        if run.fit(phase, compare_with=student_tags, **sizes, eta=eta)["changed"] < args.min_change:
            break
    run.average()
