"""`@xa.kernel`: from a function's annotations to a kernel's arguments."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, ModuleOp, StringAttr, f32
from xdsl.ir import Attribute, BlockArgument

from ..attributes import IR_TYPES, CoreAttr, memref_type
from ..diagnostics import Location, refuse
from ..interface import add_argument
from ..kernel import CORE, DIMS
from ..target.elements import Element
from ..target.hardware import CUBE_KERNEL, Soc, Space
from .control import require_closed, require_single_sums
from .scalars import Index, Node
from .tiles import DataType, Matrix
from .trace import TRACING, attribute_of, tracing


def new_kernel(name: str, place: Location) -> func.FuncOp:
    function = func.FuncOp(name, ((), ()))
    function.attributes[CORE] = CoreAttr(CUBE_KERNEL)
    function.location = attribute_of(place)
    function.body.block.add_op(func.ReturnOp())
    return function


def module_of(function: func.FuncOp) -> ModuleOp:
    module = ModuleOp([function])
    module.location = function.location
    return module


def declare(
    function: func.FuncOp, name: str, dtype: DataType, attributes: Mapping[str, Attribute] = {}
) -> BlockArgument:
    """Adds an argument. A size that is a string is known only at run time."""
    hint = name if name.isascii() else None
    if dtype.shape is None:
        return add_argument(function, hint, IR_TYPES[dtype.element], attributes)
    sizes = [DYNAMIC_INDEX if isinstance(each, str) else int(each) for each in dtype.shape]
    if names := [StringAttr(each) for each in dtype.shape if isinstance(each, str)]:
        attributes = {**attributes, DIMS: ArrayAttr(names)}
    return add_argument(function, hint, memref_type(Space.GM, dtype.element, *sizes), attributes)


@dataclass(frozen=True)
class TileProgram:
    """A function that `xa.compile` traces."""

    body: Callable[..., object]

    @property
    def location(self) -> Location:
        code = inspect.unwrap(self.body).__code__
        return Location(code.co_filename, code.co_firstlineno)

    def trace(self, soc: Soc) -> ModuleOp:
        place = self.location
        function = new_kernel(self.body.__name__, place)
        arguments = {
            name: _traced(declare(function, name, _annotation(each, place)))
            for name, each in inspect.signature(self.body, eval_str=True).parameters.items()
        }
        with tracing(function, soc) as trace:
            result = self.body(**arguments)
            require_closed(trace, function.body.block)
        if result is not None:
            raise refuse(place, TRACING("a kernel returns nothing", "store into an argument"))
        require_single_sums(function)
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
    fix = "write one such as xa.i8[128, 256] or xa.f16['rows', 64]; a scalar is xa.f32 or xa.i32"
    raise refuse(place, TRACING(f"the argument '{parameter.name}' needs a type", fix))


def _is_size(size: object) -> bool:
    return bool(size) if isinstance(size, str) else isinstance(size, Integral) and int(size) > 0


def _traced(argument: BlockArgument) -> object:
    if argument.type == IR_TYPES[Element.INT32]:
        return Index(Node(arith.IndexCastOp, (argument,)))
    return argument if argument.type == f32 else Matrix.whole(argument)
