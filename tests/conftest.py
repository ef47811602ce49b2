import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

# The tiny models gain nothing from threads, and tests run side by side.
os.environ["OMP_NUM_THREADS"] = "1"
# The command sets this too, but in a test Transformers may have read it before.
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

ROOT = Path(__file__).parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
DEMO = ROOT / "examples" / "demo"
OF_TRAINER = ("model", "callbacks", "compute_metrics")
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUICK = {"teacher_steps": 60, "student_steps": 6, "rounds": 2, "round_steps": 6, "min_change": 0.0}

# A shell's background job ignores Ctrl+C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_if_skipped_in_ci((yield))


def failed_if_skipped_in_ci(report):
    """CI has every model, program and corpus. A test that skips there would guard nothing."""
    if "CI" in os.environ and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def feature_cache(tmp_path_factory):
    os.environ["SCD_HF_CACHE"] = str(tmp_path_factory.mktemp("features"))


@pytest.fixture(scope="session")
def demo():
    return DEMO


@pytest.fixture(scope="session")
def laptops():
    return [json.loads(line) for line in (DEMO / "laptops.jsonl").read_text().splitlines()]


@pytest.fixture(scope="session")
def restaurants():
    return (DEMO / "restaurants.txt").read_text().splitlines()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, laptops, restaurants):
    """A random BERT of 64 positions. It knows the demo's words, and spells out all others."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from scd_hf.modeling.tokenization import split_words

    words = {word for text in split_words([record["text"] for record in laptops] + restaurants) for word in text}
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*words, *letters}), *(f"##{c}" for c in letters)]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    encoder = BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=64, **shape))
    encoder.embeddings.position_embeddings.weight.data *= 0.1
    encoder.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def new_trainer(tmp_path_factory, tiny_encoder, laptops, restaurants):
    """The default method, in few steps. Takes settings, and datasets in place of the demo's."""
    from scd_hf import ScdTrainer, ScdTrainingArguments

    def make(**given):
        datasets = {name: given.pop(name) for name in list(given) if name.endswith("_dataset") or name in OF_TRAINER}
        if not isinstance(given.get("method", ""), str):
            datasets["method"] = given.pop("method")
        settings = {"output_dir": str(tmp_path_factory.mktemp("run")), "encoder": tiny_encoder, "disable_tqdm": True}
        args = ScdTrainingArguments(**settings | QUICK | given)
        return ScdTrainer(args=args, **{"source_dataset": laptops, "target_dataset": restaurants} | datasets)

    return make


@pytest.fixture(scope="session")
def trained(new_trainer):
    trainer = new_trainer(teacher_steps=150, feature_dropout=0.1)
    trainer.train()
    trainer.save_model()
    return trainer


@pytest.fixture(scope="session")
def checkpoint(trained):
    return Path(trained.args.output_dir)


@pytest.fixture(scope="session")
def train_flags(tiny_encoder):
    files = ["--source", DEMO / "laptops.jsonl", "--target", DEMO / "restaurants.txt", "--encoder", tiny_encoder]
    return ["train", *map(str, files), *(f"--{name}={value}" for name, value in QUICK.items())]


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and returns its exit code, its output and its errors."""
    from scd_hf.cli import main

    def run(*arguments):
        capsys.readouterr()
        code = main(list(map(str, arguments)))
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def python():
    """Runs Python in a process of its own, and returns its output."""

    def run(*arguments, **options):
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE_FLAGS, "--disable-gpu"])
