"""What a call or a command costs, and what the processor could do at best."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

TRIALS = 10


def timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


def python_usage(cache: Path, *arguments: object, checkout: Path | None = None) -> dict[str, float]:
    """The wall time and peak memory of a Python process. Linux counts the peak anew from `exec` only in /proc."""
    command = [sys.executable, *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    environment = os.environ | {"SCD_HF_CACHE": str(cache)}
    # `python -m` looks for the package in its working folder first.
    with subprocess.Popen(command, cwd=checkout, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), peak)
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": time.perf_counter() - start, "peak_mb": peak / 1024}


def command_usage(cache: Path, *arguments: object, checkout: Path | None = None) -> dict[str, float]:
    return python_usage(cache, "-m", "scd_hf.cli", *arguments, checkout=checkout)


def matrix_limit(backend: str, size: int = 2048) -> float:
    """Operations a second on all cores, in products of large square matrices by the back end's own library and type."""
    if backend == "onnx":
        cores = torch.get_num_threads()
        with ThreadPoolExecutor(cores) as pool:
            products = [_int8_product(size)] * cores
            seconds = min(timed(lambda: list(pool.map(lambda run: run(), products)))[0] for _ in range(TRIALS)) / cores
    else:
        square = torch.randn(size, size, dtype=torch.bfloat16 if backend == "bf16" else torch.float32)
        seconds = min(timed(torch.matmul, square, square)[0] for _ in range(TRIALS))
    return 2 * size**3 / seconds


def _int8_product(size: int) -> Callable[[], Any]:
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    square = np.random.default_rng(0).integers(64, size=(size, size), dtype=np.uint8)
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
    return partial(onnxruntime.InferenceSession(model.SerializeToString(), options).run, None, {"rows": square})
