"""Each back end's rate and what its rounding costs, with the models loaded, in the processor time of one thread."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from scd_hf.benchmark.meters import figure_table, hardware, timed
from scd_hf.benchmark.speed import MODELS, even_sample, restaurant_sentences, stock_rate
from scd_hf.errors import require_extra
from scd_hf.inference.backends.weights import linear_weights
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.metrics import score_targets
from scd_hf.records import POLARITIES
from scd_hf.training.feature_cache import HAS_BF16

SENTENCES, STOCK_SENTENCES = 600, 100
MATRIX_SIZE, MATRIX_TRIALS = 1024, 10
HEADINGS = ["", "sentences a second", "ratio", "share of the limit", "F1 against float32's targets"]


def study(data_dir: Path, output_dir: Path) -> str:
    require_extra("onnx", "onnx", "onnxruntime")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        texts = even_sample(restaurant_sentences(data_dir), SENTENCES)
        baseline = stock_rate(even_sample(texts, STOCK_SENTENCES), time.process_time)
        rows = [["stock pipeline", f"{baseline:.1f}", "1", "", ""]]
        for model in MODELS:
            rows += _rows(model, texts, baseline)
    finally:
        torch.set_num_threads(threads)
    return f"{hardware(cores=1)}\n\n{figure_table(HEADINGS, rows)}"


def _rows(model: str, texts: list[str], baseline: float) -> list[list[str]]:
    exact = TargetExtractor(model, backend="float32", device="cpu")
    # Only the linear layers on real tokens count. Padding, attention, the heads and the text are overhead.
    tokens = sum(len(window.input_ids) for window in exact.backend.cut_windows([{"text": text} for text in texts]))
    operations = 2 * tokens * linear_weights(exact.model.encoder)

    rows, targets = [], {}
    for backend in ("float32", "bf16", "onnx") if HAS_BF16 else ("float32", "onnx"):
        extract = TargetExtractor(exact.model, backend=backend)
        extract(texts[:8])
        start = time.process_time()
        targets[backend] = extract(texts)
        seconds = time.process_time() - start
        rate, share = len(texts) / seconds, operations / seconds / multiply_limit(backend)
        f1 = score_targets(targets[backend], targets["float32"], POLARITIES)["f1"]
        rows.append(
            [f"`{model}`, `{backend}`", f"{rate:.0f}", f"{rate / baseline:.1f}", f"{share:.0%}", f"{100 * f1:.1f}"]
        )
    return rows


@cache
def multiply_limit(backend: str) -> float:
    """Operations a second, in products of large square matrices by the back end's own library and type."""
    if backend == "onnx":
        product = _int8_product()
    else:
        square = torch.randn(MATRIX_SIZE, MATRIX_SIZE, dtype=torch.bfloat16 if backend == "bf16" else torch.float32)
        product = partial(torch.matmul, square, square)
    return 2 * MATRIX_SIZE**3 / min(timed(product, time.process_time) for _ in range(MATRIX_TRIALS))


def _int8_product() -> Callable[[], object]:
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    square = np.random.default_rng(0).integers(64, size=(MATRIX_SIZE, MATRIX_SIZE), dtype=np.uint8)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weights"], ["product"])],
        "product",
        [helper.make_tensor_value_info("rows", TensorProto.UINT8, square.shape)],
        [helper.make_tensor_value_info("product", TensorProto.INT32, square.shape)],
        [numpy_helper.from_array(square.astype(np.int8), "weights")],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return partial(session.run, None, {"rows": square})
