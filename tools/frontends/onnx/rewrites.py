"""Spells out, in simpler ONNX ops, the nodes that IREE's importer gets wrong or lacks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ....dialect.diagnostics import CompileError, refuse
from ..iree import NOT_IMPORTED
from .inference import Size, shape_of
from .model import FIRST_AXIS, Model, attributes_of, padded_inputs

_HALVES = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
_LARGEST_FLOAT8: dict[int, int] = {TensorProto.FLOAT8E4M3FN: 448, TensorProto.FLOAT8E5M2: 57344}


def rewritten(model: Model) -> Model:
    graph = _Graph(model)
    for node in model.nodes:
        graph.node = node
        if not ((rewrite := _REWRITES.get(node.op_type)) and rewrite(graph, node)):
            graph.nodes.append(node)
    return replace(model, nodes=graph.nodes, constants=graph.constants, types=graph.types)


class _Graph:
    """The new graph. What is added to it takes the place of `node`."""

    def __init__(self, model: Model) -> None:
        self.model, self.node = model, NodeProto()
        self.nodes: list[NodeProto] = []
        self.constants, self.types = dict(model.constants), dict(model.types)

    def shape(self, name: str) -> list[Size]:
        return shape_of(self.types[name])

    def element(self, name: str) -> int:
        return self.types[name].elem_type

    def declared(self, element: int, shape: Sequence[Size]) -> str:
        name = f"\0{len(self.types)}"
        self.types[name] = helper.make_tensor_type_proto(element, shape).tensor_type
        return name

    def constant(self, values: ArrayLike, element: int = TensorProto.FLOAT) -> str:
        array = np.asarray(values, helper.tensor_dtype_to_np_dtype(element))
        self.constants[name := self.declared(element, array.shape)] = array
        return name

    def give(self, result: str, op_type: str, *operands: str, **attributes: Any) -> str:
        self.nodes.append(
            helper.make_node(op_type, operands, [result], self.node.name, **attributes)
        )
        return result

    def op(
        self,
        op_type: str,
        *operands: str,
        element: int | None = None,
        shape: Sequence[Size] | None = None,
        **attributes: Any,
    ) -> str:
        """Adds a node. Its result is like its first operand, but for `element` and `shape`."""
        shape = self.shape(operands[0]) if shape is None else shape
        result = self.declared(element or self.element(operands[0]), shape)
        return self.give(result, op_type, *operands, **attributes)

    def real(self, name: str) -> str:
        return self.op("Cast", name, element=TensorProto.FLOAT, to=TensorProto.FLOAT)

    def is_scalar(self, name: str) -> bool:
        return all(size == 1 for size in self.shape(name))

    def refusal(self, message: str, fix: str) -> CompileError:
        return refuse(self.model.place_of(self.node), NOT_IMPORTED(message, fix))


def _dynamic_quantize(graph: _Graph, node: NodeProto) -> bool:
    """The importer divides 0 by 0 for a tensor of zeros, whose scale is 1."""
    (x,), (y, scale, zero_point), op = node.input, node.output, graph.op
    zero, one, top = (graph.constant(each) for each in (0, 1, 255))
    high = op("Max", op("ReduceMax", x, shape=(), keepdims=0), zero)
    low = op("Min", op("ReduceMin", x, shape=(), keepdims=0), zero)
    span = op("Sub", high, low)
    is_empty = op("Equal", span, zero, element=TensorProto.BOOL)
    graph.give(scale, "Where", is_empty, one, op("Div", span, top))
    offset = op("Clip", op("Sub", zero, op("Div", low, scale)), zero, top)
    graph.give(zero_point, "Cast", op("Round", offset), to=TensorProto.UINT8)
    graph.give(y, "QuantizeLinear", x, scale, zero_point)
    return True


def _quantize(graph: _Graph, node: NodeProto) -> bool:
    """The importer does not saturate an 8-bit float."""
    most = _LARGEST_FLOAT8.get(graph.element(node.output[0]))
    if most is None or not attributes_of(node).get("saturate", 1):
        return False
    x, scale, *zero_point = node.input
    if not graph.is_scalar(scale):
        raise graph.refusal(
            "quantising to an 8-bit float takes only one scale for the tensor",
            "quantise it per tensor",
        )
    low, high, one = (graph.constant(each, graph.element(x)) for each in (-most, most, 1))
    clipped = graph.op("Clip", graph.op("Div", x, scale), low, high)
    graph.give(node.output[0], node.op_type, clipped, one, *zero_point, **attributes_of(node))
    return True


def _dequantize(graph: _Graph, node: NodeProto) -> bool:
    """The importer lacks 4-bit weights and scales by blocks. Such weights become floats here."""
    operands = [each for each in node.input if each]
    is_narrow = graph.element(operands[0]) in (TensorProto.INT4, TensorProto.UINT4)
    if not (is_narrow or attributes_of(node).get("block_size")):
        return False
    if not all(each in graph.constants for each in operands):
        return False
    from onnx.reference import ReferenceEvaluator  # Slow to load.

    empty = helper.make_empty_tensor_value_info
    values = [numpy_helper.from_array(graph.constants[each], each) for each in operands]
    alone = helper.make_graph([node], "weights", [], [empty(node.output[0])], values)
    evaluator: Any = ReferenceEvaluator(alone, opsets=dict(graph.model.opsets))
    graph.constants[node.output[0]] = evaluator.run(None, {})[0]
    return True


def _quantized_matmul(graph: _Graph, node: NodeProto) -> bool:
    """The importer drops the operands' zero points unless both are matrices."""
    if is_batch := any(len(graph.shape(node.input[at])) != 2 for at in (0, 3)):
        _scaled_matmul(graph, [*node.input[:6], "", *node.input[6:]], node.output[0])
    return is_batch


def _quantized_gemm(graph: _Graph, node: NodeProto) -> bool:
    """The importer lacks onnxruntime's form of a quantised `Gemm`."""
    operands, attributes = padded_inputs(node, 9), attributes_of(node)
    for at, flag in (0, "transA"), (3, "transB"):
        if attributes.get(flag):
            shape = graph.shape(operands[at])[::-1]
            operands[at] = graph.op("Transpose", operands[at], shape=shape, perm=[1, 0])
    if (alpha := attributes.get("alpha", 1)) != 1:
        operands[1] = graph.op("Mul", operands[1], graph.constant(alpha))
    _scaled_matmul(graph, operands, node.output[0])
    return True


def _scaled_matmul(graph: _Graph, operands: Sequence[str], y: str) -> None:
    """Integer sums and a bias, times one factor. Without `y_scale`, the result stays a float."""
    a, a_scale, a_zero, b, b_scale, b_zero, bias, y_scale, y_zero = operands
    if not all(map(graph.is_scalar, filter(None, (a_scale, y_scale)))):
        raise graph.refusal(
            "this quantised matmul takes only one scale for all rows",
            "quantise the activations and the result per tensor",
        )
    shape = graph.shape(y)
    sums = graph.op("MatMulInteger", a, b, a_zero, b_zero, element=TensorProto.INT32, shape=shape)
    sums = graph.real(graph.op("Add", sums, bias) if bias else sums)
    factor = graph.op("Mul", graph.real(b_scale), graph.real(a_scale))
    if y_scale:
        scaled = graph.op("Mul", sums, graph.op("Div", factor, graph.real(y_scale)))
        graph.give(y, "QuantizeLinear", scaled, graph.constant(1), y_zero)
    else:
        graph.give(y, "Mul", sums, factor)


def _quantized_softmax(graph: _Graph, node: NodeProto) -> bool:
    """The importer lacks it. Its attribute `opset` says which meaning of `Softmax` it has."""
    *quantized, y_scale, y_zero = padded_inputs(node, 5)
    attributes = attributes_of(node)
    x = graph.op("DequantizeLinear", *quantized, element=TensorProto.FLOAT)
    y, axis = graph.declared(TensorProto.FLOAT, graph.shape(x)), attributes.get("axis", -1)
    if attributes.get("opset", 13) < 13:
        _over_later_axes(graph, "Softmax", x, y, axis)
    else:
        graph.give(y, "Softmax", x, axis=axis)
    graph.give(node.output[0], "QuantizeLinear", y, y_scale, y_zero)
    return True


def _reshape(graph: _Graph, node: NodeProto) -> bool:
    """Where a reshape merges run-time sizes, the importer takes all but one of them to be 1.

    It merges them rightly for a `Flatten`, and splits one size rightly.
    """
    x, (y,) = node.input[0], node.output
    old, new = graph.shape(x), graph.shape(y)
    axes = [axis for axis, size in enumerate(old) if not isinstance(size, int)]
    run_time = [size for size in new if not isinstance(size, int)]
    if len(run_time) == 1:
        sizes = graph.constant([e if isinstance(e, int) else -1 for e in new], TensorProto.INT64)
    elif not (run_time and (sizes := _sizes_in_full(graph, x, new))):
        return False
    if len(axes) > len(run_time):
        columns = _static_product(old[axes[-1] + 1 :])
        x = graph.op("Flatten", x, shape=[None, columns], axis=axes[-1] + 1)
    graph.give(y, "Reshape", x, sizes, allowzero=1)
    return True


def _static_product(shape: Sequence[Size]) -> int:
    return prod(size for size in shape if isinstance(size, int))


def _sizes_in_full(graph: _Graph, x: str, new: list[Size]) -> str | None:
    """A reshape's sizes as products of those of `x`, with no 0 or -1 to resolve at run time."""
    old = graph.shape(x)
    unused = [axis for axis, size in enumerate(old) if not isinstance(size, int)]
    factors: list[tuple[int, list[int]]] = []  # A number, and axes of `x`.
    inferred: list[int] = []
    for at, size in enumerate(new):
        axes = [axis for axis in unused if size and old[axis] == size][:1]
        unused = [axis for axis in unused if axis not in axes]
        factors.append((size if isinstance(size, int) else 1, axes))
        inferred += [at] * (not axes and not isinstance(size, int))
    ratio, remainder = divmod(_static_product(old), _static_product(new) or 1)
    if remainder or len(inferred) > 1 or (not inferred and (unused or ratio != 1)):
        return None
    for at in inferred:
        factors[at] = ratio, unused
    parts: list[str] = []
    for number, axes in factors:
        sizes = [
            graph.op("Shape", x, element=TensorProto.INT64, shape=[1], start=axis, end=axis + 1)
            for axis in axes
        ]
        if number != 1 or not sizes:
            sizes.append(graph.constant([number], TensorProto.INT64))
        parts.append(reduce(partial(graph.op, "Mul"), sizes))
    return graph.op("Concat", *parts, shape=[len(new)], axis=0)


def _softmax(graph: _Graph, node: NodeProto) -> bool:
    if (axis := attributes_of(node).get(FIRST_AXIS)) is not None:
        _over_later_axes(graph, node.op_type, node.input[0], node.output[0], axis)
    return axis is not None


def _over_later_axes(graph: _Graph, op_type: str, x: str, y: str, axis: int) -> None:
    shape = graph.shape(x)
    if len(shape[axis:]) == 1:
        graph.give(y, op_type, x, axis=-1)
        return
    parts = shape[:axis], shape[axis:]
    matrix = [_static_product(p) if all(isinstance(e, int) for e in p) else None for p in parts]
    rows = graph.op(op_type, graph.op("Flatten", x, shape=matrix, axis=axis), axis=-1)
    sizes = graph.op("Shape", x, element=TensorProto.INT64, shape=[len(shape)])
    graph.give(y, "Reshape", rows, sizes, allowzero=1)


def _widened(graph: _Graph, node: NodeProto) -> bool:
    """The importer takes this op's unsigned operands for signed. In int32 they are the same."""
    if not (width := graph.model.unsigned_width(node.output[0])):
        return False
    if width >= 32:
        raise graph.refusal(f"the importer would take uint{width} for signed", "use int32")
    _compute_in(TensorProto.INT32, graph, node)
    return True


def _in_float32(graph: _Graph, node: NodeProto) -> bool:
    """The importer rounds a sum to 16 bits before it is scaled down, so that it may overflow."""
    if is_narrow := graph.element(node.output[0]) in _HALVES:
        _compute_in(TensorProto.FLOAT, graph, node)
    return is_narrow


def _compute_in(wide: int, graph: _Graph, node: NodeProto) -> None:
    element, (y,) = graph.element(node.input[0]), node.output
    operands = [
        graph.op("Cast", each, element=wide, to=wide)
        if each and graph.element(each) == element
        else each
        for each in node.input
    ]
    result = graph.op(node.op_type, *operands, shape=graph.shape(y), **attributes_of(node))
    graph.give(y, "Cast", result, to=element)


def _keeping_nan(graph: _Graph, node: NodeProto) -> bool:
    """The importer's extremes drop a NaN."""
    (y,) = node.output
    if graph.element(y) not in (TensorProto.FLOAT, *_HALVES):
        return node.op_type == "Clip" and _widened(graph, node)
    shape = graph.shape(y)
    result = graph.op(node.op_type, *node.input, shape=shape, **attributes_of(node))
    for x in node.input[:1] if node.op_type == "Clip" else node.input:
        if x not in graph.constants or np.isnan(graph.constants[x]).any():
            is_number = graph.op("Equal", x, x, element=TensorProto.BOOL)
            result = graph.op("Where", is_number, result, x, element=graph.element(y), shape=shape)
    graph.give(y, "Identity", result)
    return True


_SCALED_SUMS = (
    *("Gemm", "LpNormalization", "Mean", "MeanVarianceNormalization"),
    *("ReduceL2", "ReduceLogSum", "ReduceMean", "Sum"),
)
_REWRITES: dict[str, Callable[[_Graph, NodeProto], bool]] = {
    **dict.fromkeys(("Abs", "ReduceMax", "ReduceMin"), _widened),
    **dict.fromkeys(("Clip", "Max", "Min"), _keeping_nan),
    **dict.fromkeys(_SCALED_SUMS, _in_float32),
    **dict.fromkeys(("LogSoftmax", "Softmax"), _softmax),
    "DequantizeLinear": _dequantize,
    "DynamicQuantizeLinear": _dynamic_quantize,
    "QGemm": _quantized_gemm,
    "QLinearMatMul": _quantized_matmul,
    "QLinearSoftmax": _quantized_softmax,
    "QuantizeLinear": _quantize,
    "Reshape": _reshape,
}
"""Each returns whether it has replaced the node."""
