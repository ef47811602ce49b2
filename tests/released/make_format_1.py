"""Writes format-1.tar.xz. Its files must come from that release, so run it in a checkout of commit fca213b:

PYTHONPATH=. python make_format_1.py format-1.tar.xz
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from scd_hf import ScdTrainer, ScdTrainingArguments, TargetExtractor, load_corpus
from scd_hf.cli import main
from scd_hf.modeling.tokenization import split_words

DEMO = Path("examples/demo").absolute()
SMALL = {"encoder": "encoder", "projection_size": 8, "lstm_size": 4, "feature_dropout": 0.1, "learning_rate": 0.02}
SMALL |= {"teacher_steps": 150, "student_steps": 4, "rounds": 1, "round_steps": 4, "round_learning_rate": 0.001}
CHECKPOINTS = {
    "plain": {},
    "polarity": {},
    "fine-tuned": {"fine_tune": True, "encoder_learning_rate": 3e-3},
    "soft-prompt": {"method": "soft-prompt", "pos_size": 4},
}
# A phase's name covers the feature statistics and the threshold, whose last bits differ between processors.
BROKEN_RUN = SMALL | {"standardise": False, "threshold": False}
TEXTS = ["I love the keyboard, but the trackpad is far too small.", "The battery life is great. They hate the wi-fi!"]


def write_encoder(texts):
    words = sorted({word for text in split_words(texts) for word in text})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained("encoder")
    torch.manual_seed(0)
    shape = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    encoder = BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=40, **shape))
    encoder.embeddings.position_embeddings.weight.data *= 0.1
    encoder.save_pretrained("encoder")


def train(folder, source, settings):
    args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, **settings)
    trainer = ScdTrainer(args=args, source_dataset=source, target_dataset=load_corpus("pool.txt"))
    trainer.train()
    return trainer


def with_polarity(records):
    return [
        record | {"targets": [t | {"label": ("POS", "NEG")[len(t["text"]) % 2]} for t in record["targets"]]}
        for record in records
    ]


def write_benchmark(source):
    lines = []
    for record in source:
        text, *terms = split_words([record["text"], *(target["text"] for target in record["targets"])])
        tagged = (f"{word}={'T-POS' if any(word in term for term in terms) else 'O'}" for word in text)
        lines.append(f"{record['text']}####{' '.join(tagged)}\n")
    Path("data/benchmark").mkdir(parents=True)
    for name in ("laptop_train", "laptop_test", "rest_train", "rest_test"):
        Path(f"data/benchmark/{name}.txt").write_text("".join(lines))
    command = ["benchmark", "--data_dir", "data", "--output_dir", "results", "--pairs", "L-R", "--seeds", "1"]
    command += ["--workers", "1", "--methods", "scd", "source-only", *(f"--{k}={v}" for k, v in SMALL.items())]
    assert main(command) == 0
    shutil.rmtree("results/phases")
    return command


def write_all():
    shutil.copy(DEMO / "laptops.jsonl", "source.jsonl")
    source = list(load_corpus("source.jsonl"))
    Path("pool.txt").write_text("".join(record["text"] + "\n" for record in source))
    write_encoder(record["text"] for record in source)
    targets = {}
    for name, settings in CHECKPOINTS.items():
        train(name, with_polarity(source) if name == "polarity" else source, SMALL | settings).save_model()
        targets[name] = TargetExtractor(name)(TEXTS)
    history = train("broken-run", source, BROKEN_RUN).history
    expected = {"texts": TEXTS, "targets": targets, "broken_run": {"settings": BROKEN_RUN, "history": history}}
    expected |= {"benchmark_command": write_benchmark(source)}
    Path("expected.json").write_text(json.dumps(expected, indent=1))


def pack(write):
    """Into the archive that the command line names."""
    with tarfile.open(sys.argv[1], "w:xz") as archive, tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write()
        for name in sorted(os.listdir()):
            archive.add(name)


if __name__ == "__main__":
    pack(write_all)
