"""A new model from the arguments, and what a model takes over from the run that trains it."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from transformers import PreTrainedTokenizerFast, set_seed

from scd_hf.errors import InputError
from scd_hf.inference import resolve_model
from scd_hf.inference.loading import explaining_load_errors, load_checkpoint
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.encoders import Encoder, WordVectors, load_transformer
from scd_hf.modeling.hub import FILE_VECTORS
from scd_hf.records import DEFAULT_LABEL, POLARITIES, Record, has_polarity
from scd_hf.text.spans import tag_names
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.data import TrainingData
from scd_hf.training.domains import Domains
from scd_hf.training.pivots import set_pivots
from scd_hf.training.pos_tags import load_pos_tagger
from scd_hf.training.presets import READY_OF_PRESET
from scd_hf.training.settings import TRAINED_VECTORS
from scd_hf.training.word_vectors import read_vectors, train_vectors, vector_encoder

logger = logging.getLogger(__name__)

LoadedEncoder = tuple[Encoder, PreTrainedTokenizerFast]
NETWORK_SETTINGS = (
    "fine_tune",
    "projection_size",
    "lstm_size",
    "feature_dropout",
    "word_dropout",
    "state_dropout",
    "adversary",
    "prompts",
    "pos_size",
)
SOURCE_SETTINGS = """
    encoder_layers polarity_head tidy_spans filter_source filter_after_teacher usual_share rate_estimate warm_start
    reversal reversal_ramp teacher_steps polarity_steps opinion_steps statement_steps student_steps scale_by_sources
    learning_rate
""".split()  # noqa: SIM905


def model_for(
    given: ScdForTokenClassification | str | os.PathLike[str] | None,
    args: ScdTrainingArguments,
    data: TrainingData,
    encoder_for: Callable[[Sequence[str]], LoadedEncoder],
) -> ScdForTokenClassification:
    """The model that was given or named. Else a new one for the sources or, without any, a ready one."""
    if args.pos_size:
        load_pos_tagger()  # If it is missing, say so before the encoder is downloaded.
    labelled = data.source_records
    if not data.sources:
        model = starting_model(given, args, [record["text"] for record in data.unlabelled or data.target_labelled])
    elif given is None:
        encoder = encoder_for([record["text"] for record in (*labelled, *data.unlabelled)])
        model = new_model(args, encoder, labelled, len(data.sources), bool(data.statements))
    else:
        model = _loaded(given)
    check_fit(model, len(data.sources), {"source": labelled, "labelled target": data.target_labelled})
    if args.rating_column and not model.config.statement_head:
        raise InputError("rating_column teaches the statement head, and the model has none; adapt a ready --model")
    return model


def _loaded(model: object) -> ScdForTokenClassification:
    if isinstance(model, str | os.PathLike):
        return load_checkpoint(model)
    if not isinstance(model, ScdForTokenClassification):
        raise InputError(
            f"model is a {type(model).__name__}; to train on its encoder, "
            "name that as encoder in ScdTrainingArguments, or pass ScdForTokenClassification.from_encoder(name)"
        )
    return model


def load_encoder(args: ScdTrainingArguments, texts: Iterable[str]) -> LoadedEncoder:
    if args.encoder == TRAINED_VECTORS:
        return vector_encoder(train_vectors(texts, args.seed))
    if Path(args.encoder).is_file():
        return vector_encoder(read_vectors(Path(args.encoder)))
    with explaining_load_errors(args.encoder):
        return load_transformer(str(args.encoder), args.encoder_layers)


def new_model(
    args: ScdTrainingArguments,
    encoder: LoadedEncoder,
    labelled: Sequence[Record],
    source_count: int,
    has_statements: bool,
) -> ScdForTokenClassification:
    if args.fine_tune and isinstance(encoder[0], WordVectors):
        raise InputError(f"{args.encoder}: word vectors stay fixed; drop --fine_tune, or name a transformer")
    types = {target["label"] for record in labelled for target in record["targets"]}
    # A transformer that learns reads polarity well enough, and its features would move under another head.
    with_polarity = args.polarity_head and not args.fine_tune and has_polarity(types - {DEFAULT_LABEL} or types)
    set_seed(args.seed)
    return ScdForTokenClassification.from_encoder(
        encoder,
        id2label=dict(enumerate(tag_names(POLARITIES if with_polarity else types))),
        polarity_head=with_polarity,
        opinion_head=with_polarity and any("implicit" in record for record in labelled),
        statement_head=has_statements and args.polarity_head and not args.fine_tune,
        tidy_spans=args.tidy_spans and types <= {DEFAULT_LABEL, *POLARITIES},  # An entity may be "The Hague".
        num_domains=1 + source_count,
        provenance={"encoder": FILE_VECTORS} if Path(args.encoder).is_file() else None,
        **{name: getattr(args, name) for name in NETWORK_SETTINGS},
    )


def starting_model(
    model: ScdForTokenClassification | str | os.PathLike[str] | None, args: ScdTrainingArguments, texts: Sequence[str]
) -> ScdForTokenClassification:
    """The teacher of a run without a source."""
    if model is None and args.preset not in READY_OF_PRESET:
        raise InputError(f"The preset {args.preset} learns from labelled text; give a --source")
    for name in args.given:
        if model is None and name in ("encoder", *NETWORK_SETTINGS):
            raise InputError(f"{name} shapes a new model, which needs a --source; without one, choose with --model")
        if name in ("encoder", *NETWORK_SETTINGS, *SOURCE_SETTINGS):
            logger.warning("%s has no effect without a source; rounds, round_steps and round_learning_rate have", name)
    if model is None or isinstance(model, str | os.PathLike):
        return load_checkpoint(resolve_model(os.fspath(model or READY_OF_PRESET[args.preset]), texts))
    model = _loaded(model)
    if not is_trained(model):
        raise InputError("The model is not trained, so it cannot teach; pass a source_dataset, or a trained model")
    return model


def check_fit(model: ScdForTokenClassification, source_count: int, labelled: Mapping[str, Iterable[Record]]) -> None:
    try:
        model.config.check_tags()
    except ValueError as error:
        raise InputError(f"The model's {error}") from None
    tag_count = model.student.classifier.out_features
    if not model.config.polarity_head and model.config.num_labels != tag_count:
        raise InputError(f"The model was made for {tag_count} tags; give your id2label to from_encoder")
    if source_count and model.config.num_domains != 1 + source_count:
        raise InputError(
            f"The model is for {model.config.num_domains - 1} sources; give it num_domains={1 + source_count}"
        )
    known = model.config.span_types
    allowed = {*known, DEFAULT_LABEL} if model.config.polarity_head else set(known)
    for name, records in labelled.items():
        if unknown := {target["label"] for record in records for target in record["targets"]} - allowed:
            polarity = "give sources with polarity" if source_count else "use a ready --model"
            other = "relabel it, or leave the model out to get one with your labels" if source_count else "relabel it"
            fix = polarity if unknown <= set(POLARITIES) else other
            raise InputError(f"{name}: has the label {min(unknown)!r}, but the model's are {', '.join(known)}; {fix}")


def start_training(model: ScdForTokenClassification, domains: Domains, args: ScdTrainingArguments, method: str) -> None:
    """The first change that training makes: the run's statistics, pivots and provenance."""
    config = model.config
    vectors = (config.provenance or {}).get("encoder", "word vectors")
    encoder = getattr(config.encoder_config, "name_or_path", vectors)
    # The terms of the corpora that a model learnt from still hold for it. Its scores do not.
    inherited = {name: value for name, value in (config.provenance or {}).items() if name == "corpora"}
    config.provenance = {"method": method, "preset": args.preset, "encoder": encoder, "seed": args.seed} | inherited
    if args.standardise:
        domains.set_statistics(model)
    if config.prompts and domains.sources:
        set_pivots(model, domains.sources)


def is_trained(model: ScdForTokenClassification) -> bool:
    return bool(model.name_or_path or "method" in (model.config.provenance or {}))
