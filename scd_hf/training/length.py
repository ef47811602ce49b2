"""How long a run trains. `max_steps` and `num_train_epochs` stretch or shrink all its phases alike."""

import math
from dataclasses import dataclass
from typing import Self

from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.domains import Domains


@dataclass
class Length:
    planned_steps: int = 0  # of all phases, by the settings
    total_steps: int = 0  # of all phases, once they are scaled
    planned_so_far: int = 0

    @classmethod
    def of(cls, planned_steps: int, args: ScdTrainingArguments, domains: Domains) -> Self:
        """As in `Trainer`, `max_steps` overrides `num_train_epochs`."""
        if args.max_steps > 0:
            return cls(planned_steps, args.max_steps)
        if args.num_train_epochs > 0:
            return cls(planned_steps, math.ceil(args.num_train_epochs * steps_per_epoch(args, domains)))
        return cls(planned_steps, planned_steps)

    def next_phase(self, planned_steps: int) -> int:
        """The steps that the phase takes. Its end is rounded and not its length, so that the phases add up exactly."""
        scale = self.total_steps / self.planned_steps if self.planned_steps else 1
        start = round(scale * self.planned_so_far)
        self.planned_so_far += planned_steps
        return round(scale * self.planned_so_far) - start


def steps_per_epoch(args: ScdTrainingArguments, domains: Domains) -> int:
    """One pass over the sources. Without any, over the unlabelled text, or else over the labelled sentences."""
    sentences = sum(len(source.sentences) for source in domains.sources) or len(domains.unlabelled)
    if not sentences and domains.target_labelled:
        sentences = len(domains.target_labelled.sentences)
    batch_size = args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size
    return math.ceil(sentences / batch_size)
