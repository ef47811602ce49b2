"""A transformer as an ONNX graph whose linear layers multiply in 8 bits."""

import io
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

INPUT_RANGE = 127
# A processor without VNNI adds two products in 16 bits, which overflows unless the weights have only 7.
WEIGHT_RANGE = 64
LEAST_SCALE = np.float32(1e-12)


def trace(encoder: nn.Module, input_ids: torch.Tensor) -> bytes:
    """The float32 graph, for sentences without padding. Tracing drops what is not needed, such as a pooler."""
    embeddings = encoder.transformer.get_input_embeddings()(input_ids).detach()
    inputs = {"input_ids": input_ids, "embeddings": embeddings}
    axes = {name: {0: "sentences", 1: "tokens"} for name in (*inputs, "features")}
    names = {"input_names": list(inputs), "output_names": ["features"], "dynamic_axes": axes}
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # The tracer warns of what is checked afterwards.
        traced = _WithoutVocabulary(encoder).eval()
        torch.onnx.export(traced, tuple(inputs.values()), file, dynamo=False, opset_version=20, **names)
    return file.getvalue()


class _WithoutVocabulary(nn.Module):
    """Takes the tokens' embeddings as an input. Their table would be most of the file, and of the time to open it."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: torch.Tensor, embeddings: torch.Tensor) -> torch.Tensor:
        with self.encoder.transformer.get_input_embeddings().register_forward_hook(lambda *_: embeddings):
            return self.encoder(input_ids, attention_mask=None)


def quantise(traced: bytes) -> bytes:
    """Give each column of a weight matrix a scale of its own, and each token that is multiplied with it, too.

    ONNX Runtime's `quantize_dynamic` has one scale for a whole batch. That doubles the error, and makes a sentence's
    tags depend on the sentences beside it.
    """
    model = onnx.load_from_string(traced)
    graph = _Graph(model.graph.initializer)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in graph.constants:
            graph.add_product(*node.input, *node.output)
        else:
            graph.nodes.append(node)
    used = {name for node in graph.nodes for name in node.input}
    constants = [tensor for name, tensor in graph.constants.items() if name in used]
    rounded = helper.make_graph(graph.nodes, "encoder", model.graph.input, model.graph.output, constants)
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(rounded, opset_imports=opsets, ir_version=model.ir_version).SerializeToString()


class _Graph:
    def __init__(self, constants: list[onnx.TensorProto]) -> None:
        self.constants = {tensor.name: tensor for tensor in constants}
        self.nodes: list[onnx.NodeProto] = []
        self._rounded: dict[str, tuple[str, str]] = {}
        self._one, self._zero_point = self._constant(np.float32(1)), self._constant(np.uint8(INPUT_RANGE + 1))

    def add_product(self, rows: str, weights: str, output: str) -> None:
        if rows not in self._rounded:  # Query, key and value read the same rows.
            self._rounded[rows] = self._round_rows(rows)
        rounded, row_scales = self._rounded[rows]
        matrix = numpy_helper.to_array(self.constants[weights])
        column_scales = np.abs(matrix).max(0) / WEIGHT_RANGE + LEAST_SCALE
        factors = (rounded, self._constant(np.rint(matrix / column_scales).astype(np.int8)))
        scales = (self._one, self._constant(column_scales))
        product = self._node("MatMulIntegerToFloat", *factors, *scales, self._zero_point, domain="com.microsoft")
        self.nodes.append(helper.make_node("Mul", [product, row_scales], [output]))

    def _round_rows(self, rows: str) -> tuple[str, str]:
        # Two passes that only read are faster than one that writes out the absolute values.
        last_axis = self._constant(np.array([-1]))
        highest, lowest = self._node("ReduceMax", rows, last_axis), self._node("ReduceMin", rows, last_axis)
        greatest = self._node("Max", highest, self._node("Neg", lowest))
        scales = self._node("Div", greatest, self._constant(np.float32(INPUT_RANGE)))
        scales = self._node("Add", scales, self._constant(LEAST_SCALE))
        # QuantizeLinear takes its scales along one axis only, so sentences and tokens become one for it.
        listed = self._node("Reshape", scales, self._constant(np.array([-1])))
        zero_points = self._node("Expand", self._zero_point, self._node("Shape", listed))
        rounded = self._node("QuantizeLinear", self._node("Flatten", rows, axis=-1), listed, zero_points, axis=0)
        return self._node("Reshape", rounded, self._node("Shape", rows)), scales

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"int8/node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"int8/constant{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(np.asarray(value), name)
        return name
