"""`@xa.kernel`: a Python function that can be compiled, or called as it is."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property, update_wrapper
from numbers import Integral
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import ModuleOp, f32
from xdsl.ir import Block, BlockArgument, Operation

from ....dialect.builder.control import grid_around, is_grid
from ....dialect.builder.program import declare, module_of, new_kernel
from ....dialect.builder.scalars import Index
from ....dialect.builder.tiles import Matrix
from ....dialect.builder.trace import TRACING, tracing
from ....dialect.builder.trees import Node
from ....dialect.builder.types import DataType
from ....dialect.builder.ub_tiles import settle_ub_tiles
from ....dialect.diagnostics import Location, refuse
from ....dialect.habits import CONSTANTS, no_grid
from ....dialect.kernel import BLOCKS, integer_attribute
from ....dialect.ops import location_of
from ....dialect.target.elements import Element
from ....dialect.target.hardware import Soc
from ....dialect.target.quant import Scales
from ....dialect.tiles import StoreOp
from .cleanup import remove_unused
from .control import Control, as_refusal
from .frame import translate_call
from .source import definition_of

if TYPE_CHECKING:
    from ....interpreter.reference.enclosures import Enclosure


class TileProgram:
    """A function that `xa.compile` translates. Called on arrays, it runs as plain Python."""

    def __init__(self, body: Callable[..., object]) -> None:
        if not isinstance(body, FunctionType):
            raise TypeError(f"xa.kernel marks a function, got {body!r}")
        update_wrapper(self, body)
        self.body = body
        # Now, since a file can be edited after it is imported.
        self._definition = definition_of(body)

    @property
    def location(self) -> Location:
        code = inspect.unwrap(self.body).__code__
        return Location(code.co_filename, code.co_firstlineno)

    @cached_property
    def types(self) -> dict[str, DataType]:
        parameters = inspect.signature(self.body, eval_str=True).parameters
        return {name: _annotation(each, self.location) for name, each in parameters.items()}

    def __call__(self, *arguments: object, **keywords: object) -> None:
        from ....interpreter.reference.eager.runs import run_eagerly  # It loads NumPy.

        given = inspect.signature(self.body).bind(*arguments, **keywords)
        given.apply_defaults()
        run_eagerly(self.body, self.types, given.arguments)

    def __getitem__(self, grid: object) -> NoReturn:
        raise no_grid()

    def bounds(self, arguments: Sequence[Any], scales: Scales) -> "dict[int, Enclosure]":
        """What each array, by position, may hold after an eager run, in any order of float sums."""
        from ....interpreter.reference.eager.runs import bounds_after

        return bounds_after(self.body, self.types, arguments, scales)

    def translate(self, soc: Soc) -> ModuleOp:
        place, control = self.location, Control()
        if self._definition is None:
            fix = "define it in a file or a notebook cell, and import it again after an edit"
            raise refuse(place, TRACING(f"the source of {self.body.__name__} cannot be read", fix))
        function = new_kernel(self.body.__name__, place)
        arguments = {name: _traced(declare(function, name, e)) for name, e in self.types.items()}
        with tracing(function, soc) as trace:
            try:
                result = translate_call(control, self.body, self._definition, (), arguments)
            except RecursionError:
                raise as_refusal(
                    RecursionError("this recursion has no end that is known when compiling")
                ) from None
            except Exception as error:
                raise as_refusal(error) from error.__cause__ or error
        if result is not None:
            raise refuse(place, TRACING("a kernel returns nothing", "store into an argument"))
        trace.require_updates_read()
        settle_ub_tiles(function)
        live = remove_unused(function)
        for loop in control.loops:
            for each in (each for each in loop.mistyped if each in live):
                message = f"'{each.name_hint}' changes its type in this loop"
                raise refuse(loop.origin, TRACING(message, "keep it an int, or keep it a bool"))
        _require_independent_tiles(function)
        return module_of(function)


def kernel(body: Callable[..., object]) -> TileProgram:
    """Marks a tile program. Annotate each argument: `x: xa.i8[128, 256]`, `scale: xa.f32`."""
    return TileProgram(body)


def _annotation(parameter: inspect.Parameter, place: Location) -> DataType:
    dtype = parameter.annotation
    if isinstance(dtype, DataType) and parameter.kind is not parameter.POSITIONAL_ONLY:
        if dtype.shape is None and dtype.element in (Element.F32, Element.INT32):
            return dtype
        if dtype.shape and all(map(_is_size, dtype.shape)):
            return dtype
    fix = (
        "write one such as xa.i8[128, 256] or xa.f16['rows', 64], or for a scalar xa.f32 or xa.i32"
    )
    if not isinstance(dtype, DataType) and (
        parameter.default is not parameter.empty or dtype is int or "constexpr" in str(dtype)
    ):
        fix = f"{CONSTANTS}; for a run-time scalar, write xa.i32 or xa.f32"
    raise refuse(place, TRACING(f"the argument '{parameter.name}' needs a type", fix))


def _is_size(size: object) -> bool:
    return bool(size) if isinstance(size, str) else isinstance(size, Integral) and int(size) > 0


def _traced(argument: BlockArgument) -> object:
    if argument.type == f32:
        return argument
    is_array = bool(getattr(argument.type, "shape", None))
    return Matrix.whole(argument) if is_array else Index(Node(arith.IndexCastOp, (argument,)))


def _require_independent_tiles(function: func.FuncOp) -> None:
    """Blocks run a grid's tiles side by side, and each runs all that stands outside a grid."""
    blocks = integer_attribute(function, BLOCKS) or 1
    for op in function.walk() if blocks > 1 else ():
        if isinstance(op, scf.ForOp) and is_grid(op) and op.results:
            problem = TRACING(
                f"'{op.body.block.args[1].name_hint}' would pass from one tile of the grid to the "
                "next, but the blocks run them side by side",
                "work it out from the tile's origin, or loop with xa.range",
            )
            raise refuse(location_of(op), problem)
        if isinstance(op, StoreOp) and op.accumulate and not grid_around(_block_of(op)):
            problem = TRACING(
                f"outside a grid, each of the {blocks} blocks would add this to the array",
                "put it under 'for _ in xa.grid([1], [1])', which runs once",
            )
            raise refuse(location_of(op), problem)


def _block_of(op: Operation) -> Block:
    assert op.parent is not None
    return op.parent
