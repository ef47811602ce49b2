"""Two CPU processes on loopback, against one."""

import json
import os
import socket

import pytest

# Each rank trains, then writes down its sets and weights.
SCRIPT = """
import json, sys
from scd_hf import ScdTrainer, ScdTrainingArguments, load_corpus
from scd_hf.cli import main
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training import encoded_text

encoded_text.MAX_WORDS = 100  # Several batches, so that both ranks get some.
demo, encoder, folder = sys.argv[1:]
steps = dict(teacher_steps=100, student_steps=6, round_steps=6, rounds=2, min_change=0, feature_dropout=0.1)
args = ScdTrainingArguments(output_dir=f"{folder}/model", encoder=encoder, **steps)
source, target = load_corpus(f"{demo}/laptops.jsonl"), load_corpus(f"{demo}/restaurants.txt")
trainer = ScdTrainer(args=args, source_dataset=source, target_dataset=target)
trainer.train()
trainer.save_model()
state = {
    "processes": args.world_size,
    "weights": fingerprint(trainer.model),
    "tags": [trainer.run.pseudo_labels(role).tolist() for role in ("teacher", "student")],
    "disagreed": trainer.history[-2]["disagreed"],
    "targets": [[span["text"] for span in spans] for spans in trainer.predict(target).predictions],
    "f1": trainer.evaluate(source)["eval_f1"],
}
with open(f"{folder}/rank{args.process_index}.json", "w") as file:
    json.dump(state, file)
"""
LAUNCHERS = {
    "torchrun": "torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --master_port {port}",
    # Without MPI, this flag is what makes `accelerate launch` start several processes, with or without GPUs.
    "accelerate": "accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 "
    "--main_process_port {port}",
}


@pytest.fixture
def launch(python, tmp_path):
    def run(launcher, *command):
        with socket.create_server(("127.0.0.1", 0)) as server:
            flags = LAUNCHERS[launcher].format(port=server.getsockname()[1]).split()
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "SCD_HF_CACHE": str(tmp_path / "cache")}
        return python("-m", *flags, *command, env=environment, timeout=240)

    return run


def test_two_processes_hold_the_same_sets_and_tag_as_one_does(launch, cli, demo, tiny_encoder, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    launch("torchrun", tmp_path / "script.py", demo, tiny_encoder, tmp_path)
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first == second
    assert first["processes"] == 2 and first["f1"] > 0.5

    predict = ("predict", "--model", tmp_path / "model", "--input", demo / "restaurants.txt")
    alone = cli(*predict)[1]
    assert [[span["text"] for span in json.loads(line)["targets"]] for line in alone.splitlines()] == first["targets"]
    assert launch("accelerate", "-m", "scd_hf.cli", *predict) == alone
