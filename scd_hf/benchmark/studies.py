"""The studies behind docs/research/tables.md and docs/research/reproduction.md. Each is a list of tables.

Unless a row names another, its preset is `benchmark`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scd_hf.benchmark import published, wild_studies
from scd_hf.benchmark.pairs import TEN_PAIRS, parse_pair
from scd_hf.benchmark.runs import System
from scd_hf.benchmark.tables import Row, Table
from scd_hf.corpora.downloads.public_files import CUT_DOMAINS, WHOLE_DOMAINS
from scd_hf.training.presets import PRESETS

FIVE_PAIRS = ("L-R", "D-R", "R-S", "R-L", "S-D")
ETAS = (0.0, 0.1, 0.3, 1.0)
PAPER_ETAS = (0.0, 0.01, 0.1, 0.3, 0.6, 1.0)
ALL_SOURCES = "R+L+D+S"

BENCHMARK = {"preset": "benchmark"}
SOURCE_ONLY = {"method": "source-only"}
T5 = {"encoder": "google-t5/t5-small"}
SOFT_PROMPT = {"method": "soft-prompt"}
NO_ADDITIONS = {"standardise": False, "filter_source": False, "threshold": False, "word_dropout": 0.0}


def row(label: str, metric: str = "f1", /, **settings: Any) -> Row:
    return Row(label, [System(BENCHMARK | settings)], metric)


def on_targets_own(original: Row) -> Row:
    return replace(original, pairs_of=lambda pair: ["-".join([parse_pair(pair)[1]] * 2)])


def presets() -> list[Table]:
    both = [
        row("`benchmark`: source only", **SOURCE_ONLY),
        row("`benchmark`: teacher", "teacher.eval_f1"),
        row("`benchmark`: student", "student.eval_f1"),
        row("**`benchmark`**"),
        on_targets_own(row("`benchmark`: in-domain", filter_source=False, teacher_steps=600, **SOURCE_ONLY)),
        row("`benchmark-fast`: source only", preset="benchmark-fast", **SOURCE_ONLY),
        row("**`benchmark-fast`**", preset="benchmark-fast"),
    ]
    return [
        Table("Presets on unfiltered text", "full", TEN_PAIRS, both, published.FULL),
        Table("Presets on sentences with a target", "paper", TEN_PAIRS, both, published.PAPER_BERT),
    ]


def ten_pairs() -> list[Table]:
    return [Table("The default", "full", TEN_PAIRS, wild_studies.against_source_only("default"))]


def fast() -> list[Table]:
    return [Table("The preset `fast`", "full", FIVE_PAIRS, wild_studies.against_source_only("fast"), seeds=[1])]


def multilingual() -> list[Table]:
    rows = wild_studies.against_source_only("multilingual")
    return [Table("The preset `multilingual`", "full", ["EN-ES"], rows, seeds=[1])]


def stock() -> list[Table]:
    rows = [Row("all-MiniLM-L6-v2", [System({"preset": "benchmark-fast"}, stock=True)])]
    title = "Stock fine-tuning on the source"
    return [Table(title, protocol, TEN_PAIRS, rows, seeds=[1], shows_seconds=True) for protocol in ("full", "paper")]


def literal() -> list[Table]:
    def of(preset: str, label: str, metric: str = "f1", **settings: Any) -> Row:
        return Row(label, [System({"preset": preset, **settings}, literal=True)], metric)

    tables, sweep, analyses = [], [], []
    for preset, scores in (("paper-bilstm", published.PAPER_WORD2VEC), ("paper-bert", published.PAPER_BERT)):
        rows = [
            of(preset, "teacher", "teacher.eval_f1"),
            of(preset, "student", "student.eval_f1"),
            of(preset, "η = 0", eta=0.0),
            of(preset, "η = 1", eta=1.0),
            of(preset, "SCD (η = 0.1)"),
        ]
        best = Row("best η of the three for each pair", [one.systems[0] for one in rows[2:]], takes_best=True)
        with_threshold = of(
            preset,
            "SCD with our threshold and usual rate",
            threshold=True,
            usual_share=PRESETS["benchmark"]["usual_share"],
        )
        tables.append(Table(f"`{preset}`", "paper", TEN_PAIRS, [*rows, best, with_threshold], scores))
        sweep += [replace(of(preset, f"`{preset}`: η = {x:g}", eta=x), points=[(preset, x)]) for x in PAPER_ETAS]
        for metric, name in (("mmd", "MMD"), ("source_f1", "source F1"), ("target_rate", "target rate")):
            phases = ("teacher", "student", "final")
            analyses += [of(preset, f"`{preset}`: {phase}'s {name}", f"{phase}.{metric}") for phase in phases]
    students = [
        of("paper-bilstm", "teacher", "teacher.eval_f1"),
        of("paper-bilstm", "student, λ = 1", "student.eval_f1"),
        of("paper-bilstm", "student, λ = 0.03", reversal=0.03, method="adversarial"),
        of("paper-bilstm", "student, λ = 1, selective adversary", adversary="selective", method="adversarial"),
    ]
    tables.append(Table("Other students for `paper-bilstm`", "paper", ["D-R", "S-D"], students))
    tables.append(Table("F1 against η", "paper", ["D-R", "S-D"], sweep, x_label="η"))
    return [*tables, Table("What each phase changes", "paper", TEN_PAIRS, analyses, published.PAPER_MMD)]


def ladder() -> list[Table]:
    """The literal method with one change at a time, on one frozen encoder."""

    def rows(systems: dict[str, dict[str, Any]]) -> list[Row]:
        metrics = {"teacher": "teacher.eval_f1", "student": "student.eval_f1", "SCD": "f1"}
        return [
            row(f"{name}: {phase}", metric, **settings)
            for name, settings in systems.items()
            for phase, metric in metrics.items()
        ]

    # Half of a student's batch is source, so in twice the steps it sees as many source sentences as the teacher.
    short = {"preset": "paper-bert", "teacher_steps": 300, "student_steps": 600}
    selective, threshold = {"adversary": "selective"}, {"threshold": True}
    candidates = {
        "literal": short,
        "selective": short | selective,
        "threshold": short | threshold,
        "both": short | selective | threshold,
    }
    pairs = ["D-R", "R-S", "R-L"]
    return [
        Table("Choosing one change", "paper", pairs, rows(candidates), seeds=[1], split="train"),
        Table("The ladder", "paper", pairs, rows(candidates), seeds=[1]),
    ]


def ablations() -> list[Table]:
    whole = row("**`benchmark`**")
    doubtful = [
        row("no word dropout", word_dropout=0.0),
        row("constant learning rate", lr_scheduler_type="constant"),
        row("no adversary (λ = 0)", reversal=0.0),
        row("adversary on each word", adversary="word"),
        row("adversary on each sentence", adversary="sentence"),
    ]
    rows = [
        whole,
        row("no standardising", standardise=False),
        row("unfiltered source", filter_source=False),
        row("no threshold, and so no target rate or priors on words", threshold=False),
        row("no usual rate", usual_share=0.0),
        row("no pooling of mentions", pool_mentions=False),
        row("no product penalty", product_penalty=0.0),
        row("no warm start", warm_start=False, student_steps=320),
        *doubtful,
        row("`pseudo-label`: no split by disagreement", method="pseudo-label"),
    ]
    bare = [
        row("teacher", "teacher.eval_f1", **NO_ADDITIONS),
        row("student", "student.eval_f1", **NO_ADDITIONS),
        row("`pseudo-label`", method="pseudo-label", **NO_ADDITIONS),
        row("SCD, η = 1", eta=1.0, **NO_ADDITIONS),
        row("SCD, η = 0.1", eta=0.1, **NO_ADDITIONS),
    ]
    return [
        Table("Each addition off in turn", "full", FIVE_PAIRS, rows, split="train"),
        Table("The doubtful ones on all ten pairs", "full", TEN_PAIRS, [whole, *doubtful], split="train"),
        Table("Without standardising, filter, threshold and word dropout", "full", FIVE_PAIRS, bare, split="train"),
    ]


def eta() -> list[Table]:
    fixed = [row(f"η = {value:g}", eta=value) for value in ETAS]
    best = Row("best for each pair, by its labels", [one.systems[0] for one in fixed], takes_best=True)
    return [Table("Choosing η", "full", FIVE_PAIRS, [*fixed, row("`auto`", eta="auto"), best], split="train")]


def methods() -> list[Table]:
    names = ("source-only", "adversarial", "fmim", "mean-teacher", "pseudo-label", "scd")
    on_t5 = [
        row("`source-only`, T5", **SOURCE_ONLY, **T5),
        row("`soft-prompt`, T5", **SOFT_PROMPT),
        row("`scd`, T5", **T5),
        row("`scd` on the soft-prompt network, T5", prompts=4, pos_size=16, **T5),
    ]
    rows = [row(f"`{name}`", method=name) for name in names]
    return [Table("Methods", "full", TEN_PAIRS, [*rows, *on_t5])]


def second_group() -> list[Table]:
    pairs = [f"{source}-{target}" for target in CUT_DOMAINS for source in CUT_DOMAINS if source != target]
    rows = [
        row("`source-only`, T5", **SOURCE_ONLY, **T5),
        row("`soft-prompt`, T5", **SOFT_PROMPT),
        row("without prompts", prompts=0, **SOFT_PROMPT),
        row("without the syntax task", syntax_weight=0.0, **SOFT_PROMPT),
    ]
    return [Table("The soft-prompt paper's second group", "full", pairs, rows)]


def sources() -> list[Table]:
    def singles(pair: str) -> Sequence[str]:
        names, target = parse_pair(pair)
        return [f"{name}-{target}" for name in names if f"{name}-{target}" in TEN_PAIRS]

    left_out = ["+".join(name for name in "RLDS" if name != target) + f"-{target}" for target in "RLDS"]
    rows = [
        replace(row("mean of the single sources"), pairs_of=singles),
        replace(row("best single source"), pairs_of=singles, takes_best=True),
        row("three sources"),
    ]
    return [Table("Leave one domain out", "full", left_out, rows)]


def unseen() -> list[Table]:
    systems = [
        row("source only", **SOURCE_ONLY),
        row("teacher", "teacher.eval_f1"),
        row("**`benchmark`**"),
        row("no product penalty", product_penalty=0.0),
    ]
    rows = [replace(one, pairs_of=lambda target: [f"{ALL_SOURCES}-{target}"]) for one in systems]
    return [Table("Seven products that no setting was chosen on", "full", list(WHOLE_DOMAINS), rows)]


def polarity() -> list[Table]:
    rows = [
        Row("source only", [System(BENCHMARK | SOURCE_ONLY, polarity=True)]),
        Row("`benchmark`", [System(BENCHMARK, polarity=True)]),
        Row("**`benchmark-polarity`**", [System({"preset": "benchmark-polarity"}, polarity=True)]),
    ]
    return [Table("Targets with their polarity", "full", TEN_PAIRS, rows, published.FULL_WITH_POLARITY)]


def triplets() -> list[Table]:
    pairs = [pair for year in (14, 15, 16) for pair in (f"{year}res-14lap", f"14lap-{year}res")]
    rows = [Row("`benchmark-triplets`", [System({"preset": "benchmark-triplets"}, polarity=True)], "f1_triplets")]
    return [Table("Target, opinion words and polarity on ASTE V2", "full", pairs, rows, published.TRIPLETS, seeds=[1])]


def spanish() -> list[Table]:
    rows = [
        row("source only", preset="benchmark-multilingual", **SOURCE_ONLY),
        row("teacher", "teacher.eval_f1", preset="benchmark-multilingual"),
        row("`benchmark-multilingual`", preset="benchmark-multilingual"),
        on_targets_own(row("trained on Spanish labels", preset="benchmark-multilingual", **SOURCE_ONLY)),
    ]
    return [Table("From English to Spanish restaurants", "full", ["EN-ES", "L-ES"], rows)]


STUDIES = {
    study.__name__.replace("_", "-"): study
    for study in (
        *(presets, ten_pairs, fast, multilingual, stock, literal, ladder, ablations, eta, methods, second_group),
        *(sources, unseen, polarity, triplets, spanish),
        *wild_studies.STUDIES,
    )
}
