"""Compiles the graph of a part to a kernel, and calls that kernel in the graph's place."""

import logging
from dataclasses import replace
from functools import lru_cache
from typing import cast

import torch
from torch.fx import Graph, Interpreter, Node

from ....dialect.assertions import REQUIREMENT
from ....dialect.diagnostics import CompileError, Report, collecting
from ....dialect.interface import Origin
from ...api.arrays import match_shape
from ...api.compile import compile_text
from ...api.kernel import Kernel
from ...api.options import Options
from ..iree import linalg_of
from .importer import signature_of, torch_dialect_of
from .ops import is_tensor, tensor_of
from .placements import Placement
from .sizes import axis_order, example_shape


class PartCompiler:
    """Compiles the parts of one graph. Equal parts are imported once, and share a kernel."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._texts: dict[str, str] = {}

    def kernel_of(self, part: Graph) -> Kernel:
        """Raises `CompileError`."""
        if (signature := signature_of(part)) not in self._texts:
            self._texts[signature] = torch_dialect_of(part)
        kernel = _compiled(self._texts[signature], self._options)
        if isinstance(kernel, Report):
            raise CompileError(kernel)
        _check_shapes(kernel, part)
        return kernel


def _check_shapes(kernel: Kernel, part: Graph) -> None:
    """A kernel may take fewer shapes than its source. That must show while PyTorch can step in."""
    inputs = filter(is_tensor, part.find_nodes(op="placeholder"))
    sizes: dict[str, int] = {}
    with collecting(kernel.new_report()):
        for parameter, node in zip(
            kernel.function.parameters_from(Origin.OWN), inputs, strict=True
        ):
            match_shape(parameter, example_shape(tensor_of(node)), sizes)


@lru_cache(maxsize=256)
def _compiled(text: str, options: Options) -> Kernel | Report:
    """Refusals are remembered too, since each layer of a model would meet the same one."""
    try:
        return replace(compile_text(linalg_of(text, "torch"), options, Report()), logs=True)
    except CompileError as error:
        return error.report


class KernelCall(torch.nn.Module):
    """Runs a part on its kernel, and gives results that are laid out as PyTorch's would be."""

    def __init__(self, part: Graph, kernel: Kernel, placement: Placement) -> None:
        super().__init__()
        self._part, self._kernel, self._placement = part, kernel, placement
        results = map(tensor_of, cast(tuple[Node, ...], part.output_node().args[0]))
        self._results = [(each.dtype, axis_order(each)) for each in results]

    def forward(self, *inputs: object) -> tuple[torch.Tensor, ...]:
        tensors = [e.detach().resolve_neg() for e in inputs if isinstance(e, torch.Tensor)]
        try:
            results = self._kernel.call_on_tensors([_signless(each) for each in tensors])
        except CompileError as error:
            if any(each.problem.kind is not REQUIREMENT for each in error.report.diagnostics):
                raise
            log = logging.getLogger("xdsl_ascend")
            log.warning("PyTorch runs a part, since its kernel refuses these sizes:\n%s", error)
            return tuple(Interpreter(self, graph=self._part).run(*inputs))
        self._placement.calls += 1
        return tuple(
            _laid_out(result.view(dtype), order)
            for result, (dtype, order) in zip(results, self._results, strict=True)
        )


def _signless(tensor: torch.Tensor) -> torch.Tensor:
    """Linalg has only i8, and its ops say whether that is signed."""
    return tensor.view(torch.int8) if tensor.dtype is torch.uint8 else tensor


def _laid_out(tensor: torch.Tensor, order: list[int]) -> torch.Tensor:
    """The views that follow in the graph were traced for these strides, and need them."""
    if order == sorted(order):
        return tensor
    like = torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype, device=tensor.device)
    return like.copy_(tensor)
