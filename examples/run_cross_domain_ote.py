"""Adapt an opinion target tagger to a new domain, then run it with the stock pipeline.

python examples/run_cross_domain_ote.py --preset fast --output_dir runs/example \
    --source_file examples/demo/laptops.jsonl --target_file examples/demo/restaurants.txt
"""

import logging
import sys
from dataclasses import dataclass, field

from transformers import HfArgumentParser, pipeline

from scd_hf import InputError, ScdTrainer, ScdTrainingArguments, load_corpus


@dataclass
class DataArguments:
    source_file: list[str] = field(metadata={"help": "labelled text; each file is a domain"})
    target_file: str = field(metadata={"help": "raw text of the new domain"})
    eval_file: str | None = field(default=None, metadata={"help": "labelled target text to report scores on"})
    sentence: str = field(default="The soup was great, but the waiter was rude.", metadata={"help": "to tag at last"})


def main() -> None:
    data_args, training_args = HfArgumentParser((DataArguments, ScdTrainingArguments)).parse_args_into_dataclasses()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("scd_hf").setLevel(logging.INFO)

    trainer = ScdTrainer(
        args=training_args,
        source_dataset={path: load_corpus(path) for path in data_args.source_file},
        target_dataset={data_args.target_file: load_corpus(data_args.target_file)},
        eval_dataset=load_corpus(data_args.eval_file) if data_args.eval_file else None,
    )
    trainer.train()  # The teacher, the adversarial student, and the rounds.
    trainer.save_model()  # With --push_to_hub, this uploads it too.
    if data_args.eval_file:
        trainer.log_metrics("eval", trainer.evaluate())

    if trainer.is_world_process_zero():
        tag = pipeline("token-classification", model=training_args.output_dir, aggregation_strategy="simple")
        print(tag(data_args.sentence))


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
