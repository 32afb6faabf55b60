"""Replaces the parts of an ATen graph with kernels, and records where each op went."""

import logging
import operator
from collections.abc import Iterable

from torch.fx import GraphModule, Node
from torch.fx.passes.utils.fuser_utils import fuse_as_graphmodule, fuse_by_partitions, topo_sort

from ....dialect.diagnostics import CompileError, Severity
from ...api.options import Options
from .kernels import KernelCall, PartCompiler
from .names import Names, module_of, tensors_of
from .ops import VIEWS, Role, is_tensor, obstacle, role_of
from .parts import Part, parts_of
from .placements import Placement, Placements
from .rewrites import restore_signed_matmuls

_logger = logging.getLogger("xdsl_ascend")
_PREFIX = "ascend_part_"


def offload(
    module: GraphModule, names: Names, options: Options, placements: Placements
) -> GraphModule:
    """Rewrites a graph in place, so that each part that compiles is a call of its kernel."""
    restore_signed_matmuls(module.graph)
    names.attach(module.graph)
    refusals: dict[Node, str] = {}
    compiler = PartCompiler(options)
    pieces = (_largest_piece(module, each, compiler, refusals) for each in parts_of(module))
    parts = [each for each in pieces if each]
    taken = {node for part in parts for node in part.nodes}
    for node in _computing(each for each in module.graph.nodes if each not in taken):
        reason = refusals.get(node) or obstacle(node) or "no matmul of ours is beside it"
        placements.in_pytorch.append(Placement(module_of(node), [_name_of(node)], reason=reason))
        if role_of(node) is Role.MATMUL and node not in refusals:
            _logger.warning("PyTorch runs %s: %s", _described(node), reason)

    partitions: list[dict[Node, int | None]] = [dict.fromkeys(each.nodes) for each in parts]
    fuse_by_partitions(module, partitions, _PREFIX, always_return_tuple=True)
    for index, (matmul, nodes) in enumerate(parts):
        graph = getattr(module, name := f"{_PREFIX}{index}").graph
        ops = [matmul, *_computing(each for each in nodes if each is not matmul)]
        kernel = compiler.kernel_of(graph)
        tensors = tensors_of(graph, kernel)
        placement = Placement(module_of(matmul), [*map(_name_of, ops)], kernel, tensors=tensors)
        placements.on_kernels.append(placement)
        setattr(module, name, KernelCall(graph, kernel, placement))
    module.recompile()
    return module


def _largest_piece(
    module: GraphModule, part: Part, compiler: PartCompiler, refusals: dict[Node, str]
) -> Part | None:
    """The most of a part that compiles. Each node that is left out gets a reason in `refusals`."""
    accepted = None
    for piece in part.pieces():
        nodes = topo_sort(piece.nodes)
        fused, _, _ = fuse_as_graphmodule(module, nodes, _PREFIX, always_return_tuple=True)
        try:
            compiler.kernel_of(fused.graph)
        except CompileError as error:
            errors = (each for each in error.report.diagnostics if each.severity is Severity.ERROR)
            problem = next(errors).problem
            refusals |= dict.fromkeys(nodes, f"refused: {problem.message} [{problem.kind.name}]")
        else:
            accepted = piece
            break
    if left := _computing(
        each for each in part.nodes if not accepted or each not in accepted.nodes
    ):
        what = f"{len(left)} ops beside " if accepted else ""
        reason = refusals[left[0] if accepted else part.matmul]
        _logger.warning("PyTorch runs %s%s: %s", what, _described(part.matmul), reason)
    return accepted


def _computing(nodes: Iterable[Node]) -> list[Node]:
    """Leaves out views, sizes and the unpacking of tuples, which are no work."""
    return [
        node
        for node in nodes
        if node.op == "call_function" and node.target is not operator.getitem
        if role_of(node) not in VIEWS and not getattr(node.target, "is_view", False)
        if is_tensor(node) or isinstance(node.meta.get("val"), tuple | list)
    ]


def _name_of(node: Node) -> str:
    return getattr(node.target, "__name__", str(node.target)).partition(".")[0]


def _described(node: Node) -> str:
    return f"the {_name_of(node)} of {module_of(node) or 'the top level'}"
