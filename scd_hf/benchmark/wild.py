"""The wide benchmark: a family of domains is held out, and a model of the others meets its unfiltered text."""

import copy
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

from filelock import FileLock

from scd_hf.benchmark.runs import RunSpec, System
from scd_hf.benchmark.statements import sentence_scores, span_scores
from scd_hf.inference import ready, ready_model_for
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.metrics import score_records
from scd_hf.labelling.suggest import most_informative, word_uncertainties
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.decision import without_contradiction
from scd_hf.modeling.statement_head import STATEMENT_COLUMNS
from scd_hf.ready import corpora as wild_corpora
from scd_hf.ready import model_labelled
from scd_hf.ready.corpora import ASQP, CORPORA, MODEL_LABELLED_FAMILIES, TEST_SENTENCES, TRAIN_SENTENCES, WildCorpus
from scd_hf.ready.languages import LANGUAGES, NATIVE
from scd_hf.ready.recipe import RECIPES, TAUGHT_BY, recipe_key, train_ready
from scd_hf.records import DEFAULT_LABEL, POLARITIES, Record
from scd_hf.trainer import ScdTrainer
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.run import Run
from scd_hf.training.selection import labelled_sentences
from scd_hf.training.sentiment import sentence_rows

UNLABELLED_SENTENCES, RATED_SENTENCES = 1500, 3000
# Under the protocol `folds`, three models serve all the families, in a third of the time and with less to learn from.
FOLDS = (
    ("restaurants", "lodging", "insurers", "drugs"),
    ("services", "laptops", "apps", "lounges"),
    ("goods", "electronics", "books", "clothes", "household"),
)
# Under `far`, one model knows only English, and the other only reviews of goods and hotels.
FAR = ((*LANGUAGES, "several"), ("apps", "insurers", "drugs", "lounges", "services", "restaurants", model_labelled.OWN))


def execute_wild(spec: RunSpec, data_dir: Path, folder: Path, caches: Caches) -> dict[str, float]:
    """Each corpus of the family is a user's job of its own. A metric is the mean over those that have it."""
    if spec.pair in MODEL_LABELLED_FAMILIES:
        return execute_model_labelled(spec, data_dir, folder, caches)
    scores, confusions = [], Counter[tuple[str, str]]()
    for corpus in [one for one in NATIVE if spec.pair in one.families] or wild_corpora.scored_in(spec.pair):
        run = train_for(corpus, spec, data_dir, folder, caches)
        gold = wild_corpora.read(data_dir, corpus, spec.split, TEST_SENTENCES)
        text = caches.encode("scored text", gold, run.model, run.args)
        scores.append(_with_gains(partial(score, text=text), run, spec, data_dir, folder))
        if run.model.config.polarity_head:
            confusions += (own := _polarity_confusions(run, text))
            scores[-1] |= _accuracies(own)
    metrics = {name: fmean(one[name] for one in scores if name in one) for some in scores for name in some}
    return metrics | {f"{name}.polarity_f1": _class_f1(confusions, name) for name in POLARITIES if confusions}


def execute_model_labelled(spec: RunSpec, data_dir: Path, folder: Path, caches: Caches) -> dict[str, float]:
    """On the family's English reviews, and on its sentences that were read alone. It adapts to other reviews."""
    own = [
        record
        for record in model_labelled.training_records(data_dir, (), is_english=True)
        if spec.pair in model_labelled.FAMILIES_OF.get(record["domain"], ()) and "rating" in record
    ]
    reviews = [record for record in own if "statements" in record]

    def scores(run: Run) -> dict[str, float]:
        def with_found(records: list[Any]) -> tuple[list[Record], list[Any]]:
            return run.annotate(caches.encode("scored text", records, run.model, run.args)), records

        at_random = with_found([review for review in reviews if "drawn" not in review])
        metrics = sentence_scores(*at_random) | span_scores(*at_random)
        metrics["signals_f1"] = span_scores(*with_found(reviews))["signals_f1"]  # A random sample holds too few.
        alone = sentence_scores(*with_found([record for record in own if "polarities" in record]))
        return metrics | {f"alone_{name}": value for name, value in alone.items()}

    others: list[Any] = model_labelled.unlabelled_reviews(data_dir, reviews[0]["domain"])
    others = list(wild_corpora.first_records(others, RATED_SENTENCES))
    shuffled = random.Random(spec.seed).sample([review["rating"] for review in others], len(others))
    others = [review | {"shuffled rating": rating} for review, rating in zip(others, shuffled, strict=True)]
    run = _trained(spec, data_dir, folder, caches, target_dataset=others)
    return _with_gains(scores, run, spec, data_dir, folder)


def train_for(corpus: WildCorpus, spec: RunSpec, data_dir: Path, folder: Path, caches: Caches) -> Run:
    """From a ready model that never saw the family, or from those of the named sources that are not in it."""
    system, family = spec.system, corpus.families[0]
    sources = {
        other.name: _untyped(wild_corpora.read(data_dir, other, "train", TRAIN_SENTENCES))
        for other in CORPORA
        if other.name in system.sources.split("+") and family not in other.families
    }
    # A model that is shipped has learnt the train files' labels, so only the test files are unlabelled to it.
    unlabelled_split = "test" if spec.protocol == "shipped" else "train"
    unlabelled = wild_corpora.read(data_dir, corpus, unlabelled_split, UNLABELLED_SENTENCES)
    labelled = None
    if system.labels:  # The corpus's labels stand in for a user's.
        candidates = _apart(unlabelled, wild_corpora.read(data_dir, corpus, spec.split, TEST_SENTENCES))
        if system.choice == "random":
            labelled = random.Random(spec.seed).sample(candidates, system.labels)
        else:
            start = replace(spec, system=System({"method": "source-only"}, start=system.start))
            labelled = most_doubted(train_for(corpus, start, data_dir, folder, caches), candidates)[: system.labels]
    texts = [{"text": one["text"], "is_sentence": one.get("is_sentence", False)} for one in unlabelled]
    datasets = {"source_dataset": sources or None, "target_dataset": texts, "target_labelled_dataset": labelled}
    return _trained(spec, data_dir, folder, caches, **datasets)


def _trained(spec: RunSpec, data_dir: Path, folder: Path, caches: Caches, **datasets: Any) -> Run:
    settings = {"encoder_backend": "torch", **spec.system.settings}
    args = ScdTrainingArguments(output_dir=str(folder / "empty"), seed=spec.seed, disable_tqdm=True, **settings)
    trainer = ScdTrainer(_start(spec, data_dir, folder, caches), args, caches=caches, **datasets)
    trainer.train()
    return trainer.run


def _with_gains(
    scores: Callable[[Run], dict[str, float]], run: Run, spec: RunSpec, data_dir: Path, folder: Path
) -> dict[str, float]:
    """The run's scores, and by how much each passes that of the model that it started from."""
    after = scores(run)
    if not (len(run.history) > 1 and (start := _start(spec, data_dir, folder, run.caches))):
        return after
    gains = {f"gain_{name}": after[name] - value for name, value in scores(replace(run, model=start)).items()}
    return after | gains | {name: phase[name] for phase in run.history for name in phase if "agreement" in name}


def most_doubted(run: Run, sentences: Sequence[Record]) -> list[Record]:
    """In the order of `scd-hf suggest`, which does not read their labels."""
    text = run.caches.encode("candidates", sentences, run.model, run.args)
    doubts = word_uncertainties(
        sentences, text.windows, run.decisions(text, "student")[:, : run.model.config.num_labels]
    )
    return [sentences[index] for index in most_informative(doubts)]


def _apart(records: Sequence[Record], scored: Sequence[Record]) -> list[Record]:
    """The different sentences that are not among the scored ones."""
    taken = {one["text"].lower() for one in labelled_sentences(scored)}
    return [
        one
        for text, one in {one["text"].lower(): one for one in labelled_sentences(records)}.items()
        if text not in taken
    ]


def _start(spec: RunSpec, data_dir: Path, folder: Path, caches: Caches) -> ScdForTokenClassification | None:
    """The ready model that has seen nothing of the scored family, if the run starts from one."""
    if not spec.system.start:
        return None
    if spec.protocol == "shipped":
        return _copy_of(_shipped_model(spec.system.start))
    family = ASQP.families[0] if spec.pair == ASQP.name else spec.pair
    groups = {"folds": FOLDS, "far": FAR}.get(spec.protocol, [(family,)])
    return held_out_model(spec.system.start, _group_of(family, groups), data_dir, folder, caches)


def held_out_extractor(family: str, language: str, data_dir: Path, folder: Path) -> TargetExtractor:
    """Its model never saw the family of domains or, if that is not English, the language."""
    held_out = _group_of(family, FOLDS) if language == "en" else _group_of(language, FAR)
    return TargetExtractor(held_out_model(ready_model_for(language), held_out, data_dir, folder, Caches()))


def _group_of(family: str, groups: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    return next(group for group in groups if family in group)


def held_out_model(
    name: str, held_out: tuple[str, ...], data_dir: Path, folder: Path, caches: Caches
) -> ScdForTokenClassification:
    """The ready model's recipe on all other families. Like the ready model, it is one model for all seeds."""
    path = folder / "ready" / f"{name}-without-{'+'.join(held_out)}-{recipe_key(name)[:12]}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.with_suffix(".json").exists():
            teacher = held_out_model(TAUGHT_BY[name], held_out, data_dir, folder, caches) if name in TAUGHT_BY else None
            ready.save_heads(train_ready(name, data_dir, caches, held_out, teacher), path)
    encoder = caches.encoder(ScdTrainingArguments(output_dir=str(folder / "empty"), **RECIPES[name]), [])
    if path not in caches.models:
        caches.models[path] = ready.on_encoder(path, encoder)
    return _copy_of(caches.models[path])


@cache
def _shipped_model(name: str) -> ScdForTokenClassification:
    return load_checkpoint(name)


def _copy_of(model: ScdForTokenClassification) -> ScdForTokenClassification:
    """With the same encoder and tokenizer, which no run changes."""
    return copy.deepcopy(model, {id(part): part for part in (model.encoder, model.tokenizer)})


def score(run: Run, text: EncodedText) -> dict[str, float]:
    """`f1` is of the spans alone."""
    found, has_polarity = run.annotate(text), run.model.config.polarity_head
    scores = score_records(found, text.records if has_polarity else _untyped(text.records), run.model.config.span_types)
    metrics = {"f1": scores.get("f1_spans", scores["f1"]), "found": scores["predicted"] / scores["gold"]}
    metrics |= {"typed_f1": scores["f1"]} if has_polarity else {}
    if run.model.config.statement_head:
        metrics |= sentence_scores(found, text.records)
    return metrics | ({"triplet_f1": scores["f1_triplets"]} if "f1_triplets" in scores else {})


def _polarity_confusions(run: Run, text: EncodedText) -> Counter[tuple[str, str]]:
    """How often each polarity of a gold span is taken for each, and under `lean`, for the likelier of NEG and POS."""
    logits, confusions = run.head_logits(text, "polarity"), Counter[tuple[str, str]]()
    if run.model.config.statement_head:
        logits = without_contradiction(logits, run.decisions(text, "student")[:, -STATEMENT_COLUMNS])
    votes = logits.log_softmax(1)
    for record, rows in sentence_rows(text):
        for target in record["targets"]:
            if len(words := votes[rows(target)]):
                odds = dict(zip(POLARITIES, words.mean(0).tolist(), strict=True))
                confusions[target["label"], max(odds, key=odds.__getitem__)] += 1
                confusions[f"lean {target['label']}", "POS" if odds["POS"] > odds["NEG"] else "NEG"] += 1
    return confusions


def _accuracies(confusions: Counter[tuple[str, str]]) -> dict[str, float]:
    def accuracy(prefix: str, names: tuple[str, ...]) -> float:
        right = sum(confusions[prefix + name, name] for name in names)
        return right / sum(confusions[prefix + name, guess] for name in names for guess in names)

    return {"accuracy": accuracy("", POLARITIES), "two_way_accuracy": accuracy("lean ", ("NEG", "POS"))}


def _class_f1(confusions: Counter[tuple[str, str]], name: str) -> float:
    true_and_guessed = sum(confusions[name, other] + confusions[other, name] for other in POLARITIES)
    return 2 * confusions[name, name] / max(true_and_guessed, 1)


def _untyped(records: Sequence[Record]) -> list[Record]:
    """The targets alone, so that no other head is trained."""
    return [
        {
            "text": record["text"],
            "is_sentence": record.get("is_sentence", False),
            "targets": [
                {"start": one["start"], "end": one["end"], "text": one["text"], "label": DEFAULT_LABEL}
                for one in record["targets"]
            ],
        }
        for record in records
    ]
