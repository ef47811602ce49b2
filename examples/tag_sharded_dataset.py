"""Tag one shard of a large dataset with `datasets.map`. Start it once for each shard, on any machines.

python examples/tag_sharded_dataset.py --model ready --text_files examples/demo/restaurants.txt \
    --output_dir runs/tagged --shards 2 --index 0
"""

import argparse

from datasets import List, Value, load_dataset

from scd_hf import TargetExtractor

OFFSET, STRING = Value("int64"), Value("string")
# Stated, because the type cannot be inferred from a first batch that has no targets.
SPAN = {"start": OFFSET, "end": OFFSET, "text": STRING}
TARGET = SPAN | {"label": STRING, "score": Value("float64")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--text_files", required=True, nargs="+", help="one review a line")
    parser.add_argument("--output_dir", required=True)
    parser.add_argument("--shards", type=int, default=1)
    parser.add_argument("--index", type=int, default=0)
    args = parser.parse_args()

    shard = load_dataset("text", data_files=args.text_files, split="train").shard(args.shards, args.index)
    extract = TargetExtractor(args.model)
    features = shard.features.copy()
    features["targets"] = List(TARGET | {"opinions": List(SPAN)} if extract.model.config.opinion_head else TARGET)
    tagged = shard.map(lambda batch: {"targets": extract(batch["text"])}, batched=True, features=features)
    tagged.to_parquet(f"{args.output_dir}/shard-{args.index:05d}.parquet")


if __name__ == "__main__":
    main()
