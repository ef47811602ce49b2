"""The studies on the wide benchmark, which decides every default."""

from collections.abc import Sequence
from typing import Any

from scd_hf.benchmark.runs import System
from scd_hf.benchmark.tables import Row, Table
from scd_hf.inference import MULTILINGUAL_MODEL
from scd_hf.ready.corpora import ASQP, FAMILIES, FAMILIES_WITH_OPINIONS, MODEL_LABELLED_FAMILIES
from scd_hf.ready.languages import NATIVE
from scd_hf.records import POLARITIES

FOUR_SOURCES = "R+L+D+S"
AS_IT_IS = {"method": "source-only"}
TARGETS = {"targets": "f1", "targets with polarity": "typed_f1"}
# The services' corpora leave out opinions without a target, or do not say in which sentence they stand.
WITH_SENTENCE_LABELS = tuple(family for family in FAMILIES if family != "services")


def from_ready(label: str, metric: str = "f1", start: str = "ready", **settings: Any) -> Row:
    return Row(label, [System(settings, start=start)], metric)


def from_sources(label: str, metric: str = "f1", sources: str = FOUR_SOURCES, **settings: Any) -> Row:
    return Row(label, [System(settings, sources=sources)], metric)


def ready_tables(name: str) -> list[Table]:
    """Like the model that is shipped, each held-out model is trained with one seed."""
    metrics = {
        **TARGETS,
        "polarity of gold targets, accuracy": "accuracy",
        "the same, POS against NEG only": "two_way_accuracy",
        **{f"the same, F1 of {polarity}": f"{polarity}.polarity_f1" for polarity in POLARITIES},
    }
    rows = [from_ready(label, metric, name, **AS_IT_IS) for label, metric in metrics.items()]
    triplets = from_ready("triplets", "triplet_f1", name, **AS_IT_IS)
    return [
        Table(f"`{name}` without the scored family", "wild", FAMILIES, rows, seeds=[1]),
        Table(f"`{name}`: target, opinion words and polarity", "wild", FAMILIES_WITH_OPINIONS, [triplets], seeds=[1]),
    ]


def fold_tables(name: str) -> list[Table]:
    def table(title: str, columns: Sequence[str], metrics: dict[str, str], note: str = "") -> Table:
        rows = [from_ready(f"{label}{note}", metric, name, **AS_IT_IS) for label, metric in metrics.items()]
        return Table(f"`{name}`: {title}", "folds", columns, rows, seeds=[1])

    sentences = {"the sentence complains": "complaint_f1", "the sentence praises": "praise_f1"}
    spans = {"exact clauses": "statements_f1", "signals": "signals_f1"}
    alone = {label: f"alone_{metric}" for label, metric in sentences.items()}
    of_asqp = TARGETS | {"triplets": "triplet_f1"} | sentences
    return [
        table("sentences, on people's labels", WITH_SENTENCE_LABELS, sentences),
        table("targets", FAMILIES, TARGETS),
        table("the language model's corpus", [ASQP.name], of_asqp, f" ({ASQP.name})"),
        table("whole reviews", MODEL_LABELLED_FAMILIES, sentences | spans, " (model-labelled reviews)"),
        table("single sentences", MODEL_LABELLED_FAMILIES[:3], alone, " (model-labelled sentences)"),
    ]


def wild() -> list[Table]:
    baseline = from_sources("`benchmark` preset, four sources, `source-only`", preset="benchmark", **AS_IT_IS)
    rows = [baseline, from_ready("`ready`", **AS_IT_IS)]
    return [Table("Domains that the model never saw", "wild", FAMILIES, rows, seeds=[1]), *ready_tables("ready")]


def wild_statements() -> list[Table]:
    return [*fold_tables("ready"), *fold_tables("ready-fast")]


def wild_fast() -> list[Table]:
    return ready_tables("ready-fast")


def wild_int8() -> list[Table]:
    rows = [
        from_ready(f"`{name}`, {label}, {precision}", metric, name, encoder_backend=backend, **AS_IT_IS)
        for name in ("ready", "ready-fast")
        for label, metric in (("targets", "f1"), ("with polarity", "typed_f1"))
        for precision, backend in (("float32", "torch"), ("8 bits", "auto"))
    ]
    return [Table("With the `onnx` extra", "wild", FAMILIES, rows, seeds=[1])]


def wild_adapting() -> list[Table]:
    of_targets = [from_ready(label, f"gain_{metric}") for label, metric in TARGETS.items()]
    of_sentences = [from_ready("the sentence complains", "gain_complaint_f1")]
    return [
        Table("Gain by adapting `ready`", "folds", FAMILIES, of_targets),
        Table("The same, on whole sentences", "folds", WITH_SENTENCE_LABELS, of_sentences),
    ]


def shipped_adapting() -> list[Table]:
    """Where a model has little to learn, adapting can only do harm. The guard is calibrated on these runs."""

    def rows(start: str) -> list[Row]:
        metrics = {"targets: gain": "gain_f1", "targets: agreement": "agreement"}
        metrics |= {"the sentence complains: gain": "gain_complaint_f1", "statements: agreement": "statement_agreement"}
        return [from_ready(label, metric, start, encoder_backend="auto") for label, metric in metrics.items()]

    return [
        Table(
            "Adapting `ready` to domains that it knows", "shipped", ("restaurants", "books", "lodging"), rows("ready")
        ),
        Table("The same for `ready-multilingual`", "shipped", ("es", "fr", "de", "id"), rows(MULTILINGUAL_MODEL)),
    ]


def far() -> list[Table]:
    def rows(label: str, metric: str, start: str) -> list[Row]:
        teacher = from_ready(f"{label}: the teacher", metric, start, **AS_IT_IS)
        return [teacher, from_ready(f"{label}: gain", f"gain_{metric}", start)]

    languages = [corpus.families[0] for corpus in NATIVE]
    of_targets = [row for label, metric in TARGETS.items() for row in rows(label, metric, MULTILINGUAL_MODEL)]
    complaints = "the sentence complains", "complaint_f1"
    rated = [
        from_ready(f"the same, with {label}", "gain_complaint_f1", rating_column=column)
        for label, column in (("the stars", "rating"), ("shuffled stars", "shuffled rating"))
    ]
    domains = [*rows(*complaints, "ready"), *rated]
    # The Arabic and Chinese corpora leave out opinions without a target.
    with_sentences = [language for language in languages if language not in ("ar", "zh")]
    return [
        Table("From English to another language", "far", languages, of_targets),
        Table("The same, on whole sentences", "far", with_sentences, rows(*complaints, MULTILINGUAL_MODEL)),
        Table("From goods and hotels, on model-labelled reviews", "far", ("apps", "insurers", "drugs"), domains),
    ]


def wild_labels() -> list[Table]:
    def labelled(count: int, choice: str = "suggested", metric: str = "f1", note: str = "") -> Row:
        return Row(f"{count} {choice}{note}", [System(AS_IT_IS, start="ready", labels=count, choice=choice)], metric)

    def kept(metric: str, note: str) -> list[Row]:
        none = from_ready(f"no labels{note}", metric, **AS_IT_IS)
        return [none, *(labelled(count, metric=metric, note=note) for count in (10, 25, 100))]

    rows = [*kept("f1", ""), labelled(100, "random"), *kept("typed_f1", ", with polarity")]
    return [
        Table("A few labelled sentences", "wild", FAMILIES, rows),
        Table("Their effect on triplets", "wild", FAMILIES_WITH_OPINIONS, kept("triplet_f1", "")),
    ]


def disagreement() -> list[Table]:
    rows = [
        from_ready("`pseudo-label`", "gain_f1", method="pseudo-label"),
        from_ready("`scd`", "gain_f1", method="scd"),
    ]
    families = ("restaurants", "services", "books", "household")
    return [Table("Gain over `ready`", "wild", families, rows, seeds=[1], split="train")]


def against_source_only(preset: str, sources: str = "") -> list[Row]:
    return [
        Row("`source-only`", [System({"preset": preset, **AS_IT_IS}, sources=sources)]),
        Row(f"`{preset}`", [System({"preset": preset}, sources=sources)]),
    ]


def one_source() -> list[Table]:
    families = [family for family in FAMILIES if family != "laptops"]
    return [Table("From laptops alone", "wild", families, against_source_only("default", "L"), split="train")]


def four_sources() -> list[Table]:
    rows = against_source_only("default", FOUR_SOURCES)
    return [Table("From the four benchmark sources", "wild", FAMILIES, rows, split="train")]


def defaults() -> list[Table]:
    return [*one_source(), *four_sources()]


STUDIES = (
    wild,
    wild_statements,
    wild_fast,
    wild_int8,
    wild_adapting,
    shipped_adapting,
    far,
    wild_labels,
    disagreement,
    defaults,
    one_source,
    four_sources,
)
