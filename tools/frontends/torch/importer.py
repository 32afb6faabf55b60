"""From the FX graph of a part to the `torch` dialect, through IREE's importer."""

from collections.abc import Mapping
from hashlib import sha256
from importlib import import_module
from typing import Any, cast

import torch
from torch.fx import Graph, Node
from torch.fx.node import map_arg

from ....dialect.diagnostics import Location, refuse
from ..iree import NOT_IMPORTED
from .ops import Role, aten, is_tensor, role_of, tensor_of
from .sizes import InputSizes, symbolic_shape

_NAME = "part"
_COMPARISONS = (aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge)
_LOGIC = (aten.logical_not.default, aten.any.dim)
_SCALINGS = ("aten.mul.", "aten.div.")
_EXTREMA = (aten.maximum.default, aten.minimum.default)
_ROOTS: dict[object, Any] = {0.5: aten.sqrt.default, -0.5: aten.rsqrt.default}
_MOVES = (aten._to_copy.default, aten.full_like.default, aten.scalar_tensor.default)
_PLACEMENT = ("device", "layout", "memory_format", "pin_memory", "non_blocking")
# Without the first, a view of two run-time sizes casts one of them to 1. The second holds because
# PyTorch compiles again for a size of 1, and leaves out the code to broadcast such a size.
_FUNCTION_FLAGS = ("torch.disable_legacy_view", "torch.assume_strict_symbolic_shapes")


def torch_dialect_of(part: Graph) -> str:
    """A function of a part's tensor inputs. Raises `CompileError`.

    Equal parts give equal text. Others differ in the function's name too, so they can be linked.
    """
    graph = _Rewriter(part).graph
    importer = import_module("iree.compiler.extras.fx_importer").FxImporter()
    try:
        function = importer.import_stateless_graph(graph, func_name=_NAME)
    except (NotImplementedError, TypeError) as error:
        raise _refusal(f"IREE cannot import this: {error}") from None
    unit = import_module("iree.compiler.ir").UnitAttr.get(function.context)
    for flag in _FUNCTION_FLAGS:
        function.attributes[flag] = unit
    text = str(importer.module)
    return text.replace(f"@{_NAME}", f"@{_NAME}_{sha256(text.encode()).hexdigest()[:8]}")


def signature_of(part: Graph) -> str:
    """All that the import reads of a part. It is much quicker to find than the text."""
    names = {node: f"%{index}" for index, node in enumerate(part.nodes)}

    def facts(node: Node) -> object:
        operation = node.target if node.op == "call_function" else node.op
        type_ = is_tensor(node) and (tensor_of(node).dtype, symbolic_shape(tensor_of(node)))
        return str(operation), map_arg((node.args, node.kwargs), names.__getitem__), type_

    # Their texts tell 1 from 1.0, and 0.0 from -0.0.
    return repr([facts(each) for each in part.nodes])


def _refusal(message: str) -> Exception:
    return refuse(Location("<torch>"), NOT_IMPORTED(message, ""))


def _wide(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if dtype.is_floating_point else torch.int32


class _Rewriter:
    """Copies a part into a graph that IREE lowers with PyTorch's meaning."""

    def __init__(self, part: Graph) -> None:
        self.graph = Graph()
        self._copies: dict[Node, Node] = {}
        for node in filter(is_tensor, part.find_nodes(op="placeholder")):
            self._copies[node] = self.graph.placeholder(node.name)
            self._copies[node].meta["val"] = tensor_of(node)
        self._sizes = InputSizes(self.graph)
        for node in part.nodes:
            if node.op == "call_function":
                self._copies[node] = self._copy(node)
        self.graph.output(map_arg(part.output_node().args[0], self._copies.__getitem__))
        self.graph.eliminate_dead_code()

    def _copy(self, node: Node) -> Node:
        result, role = tensor_of(node), role_of(node)
        if node.target is aten.clone.default:
            return self._copies[node.all_input_nodes[0]]
        if role is Role.RESHAPE or node.target is aten.expand.default:
            target = aten.view.default if role is Role.RESHAPE else node.target
            return self._view(target, self._copies[node.all_input_nodes[0]], result)
        options = {key: value for key, value in node.kwargs.items() if key not in _PLACEMENT}
        if node.target is aten.full.default:
            options["dtype"] = result.dtype
            return self._add(node.target, (self._shape(result), node.args[1]), result, options)
        if role in (Role.MATMUL, Role.LAYOUT) or node.target in _MOVES:
            operands = map_arg(node.args, self._copies.__getitem__)
            return self._add(node.target, operands, result, options)
        return self._cast(self._arithmetic(node, options), result.dtype)

    def _promoted(self, operand: Node, user: Node) -> Node:
        """PyTorch first rounds an operand to a 16-bit result's type, but for a scalar factor."""
        dtype, is_scaling = tensor_of(user).dtype, str(user.target).startswith(_SCALINGS)
        is_kept = is_scaling and not tensor_of(operand).dim()
        return (
            operand if is_kept or _wide(dtype) is not torch.float32 else self._cast(operand, dtype)
        )

    def _arithmetic(self, node: Node, options: dict[str, Any]) -> Node:
        """Computes an op in 32 bits and leaves one rounding to the caller, as PyTorch does.

        IREE would round after each step of a 16-bit op, and promote operands in its own way.
        """
        target: Any = node.target
        result = tensor_of(node)
        operands: list[Any] = list(map_arg(node.args, self._copies.__getitem__))
        if target.overloadpacket in _COMPARISONS:
            left, right = map_arg(node.args, tensor_of)
            common = torch.result_type(cast(torch.Tensor, left), cast(torch.Tensor, right))
            operands = [self._cast(self._tensor(each, common), _wide(common)) for each in operands]
            return self._add(target.overloadpacket.Tensor, operands, result, {})
        dtype = torch.bool if target in _LOGIC else _wide(result.dtype)
        for index, each in enumerate(operands):
            is_condition = target is aten.where.self and index == 0
            if isinstance(each, Node) and not is_condition:
                operands[index] = self._cast(self._promoted(each, node), dtype)
        options.pop("dtype", None)
        result = result.to(dtype)
        if target is aten.pow.Tensor_Scalar and (root := _ROOTS.get(operands[1])):
            return self._add(root, operands[:1], result, {})
        # IREE's minimum and maximum pass on a NaN only as the second operand, and its clamp never.
        if target is aten.clamp.default:
            value, *given = operands
            bounds = dict(zip(("min", "max"), given, strict=False)) | options
            for extremum, name in zip(_EXTREMA, ("min", "max"), strict=True):
                if (bound := bounds.get(name)) is not None:
                    value = self._add(extremum, (self._tensor(bound, dtype), value), result, {})
            return value
        value = self._add(target, operands, result, options)
        if target in _EXTREMA and dtype.is_floating_point:
            first = operands[0]
            is_nan = self._add(aten.ne.Tensor, (first, first), tensor_of(first).bool(), {})
            return self._add(aten.where.self, (is_nan, first, value), result, {})
        return value

    def _view(self, target: Any, source: Node, result: torch.Tensor) -> Node:
        if target is aten.view.default and source.target is target:
            source = source.all_input_nodes[0]
        if symbolic_shape(tensor_of(source)) == symbolic_shape(result):
            return source
        return self._add(target, (source, self._shape(result)), result, {})

    def _shape(self, tensor: torch.Tensor) -> list[Node | int | None]:
        shape = [self._sizes.build(each) for each in symbolic_shape(tensor)]
        if None in shape:
            raise _refusal(f"the shape {list(tensor.shape)} does not follow from the inputs' sizes")
        return shape

    def _tensor(self, operand: Any, dtype: torch.dtype) -> Node:
        """An operand as a tensor of a type. IREE would take a Python float as an f64."""
        if isinstance(operand, Node):
            return self._cast(operand, dtype)
        like = tensor_of(next(iter(self.graph.nodes))).new_empty((), dtype=dtype)
        return self._add(aten.full.default, ([], operand), like, {"dtype": dtype})

    def _cast(self, node: Node, dtype: torch.dtype) -> Node:
        if tensor_of(node).dtype is dtype:
            return node
        result = tensor_of(node).to(dtype)
        return self._add(aten._to_copy.default, (node,), result, {"dtype": dtype})

    def _add(
        self, target: Any, operands: Any, result: torch.Tensor, options: Mapping[str, Any]
    ) -> Node:
        node = self.graph.call_function(target, tuple(operands), dict(options))
        node.meta["val"] = result
        return node
