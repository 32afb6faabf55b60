"""`-t asc` for xDSL's drivers."""

from dataclasses import dataclass
from typing import IO, Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.target import Target

from ..dialect import faults
from ..dialect.diagnostics import refuse
from ..dialect.kernel import kernels_of
from ..dialect.ops import location_of
from ..dialect.target.instruction import Api
from .source import data_file_of, kernel_source


@dataclass(frozen=True)
class AscTarget(Target):
    """Writes verified instruction-level IR as `.asc` source."""

    name = "asc"

    api: Literal["portable", "integer", "typed"] = "portable"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        if not kernels_of(module):
            fix = "run ascend-lower first, or mark a function with ascend.core"
            raise refuse(
                location_of(module), faults.NOT_MODELLED("there is no kernel to print", fix)
            )
        if data := data_file_of(module):
            raise refuse(location_of(module), data.has_no_place("use ascend-compile -o FILE.asc"))
        output.write(kernel_source(module, Api(self.api)))
