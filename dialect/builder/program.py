"""Makes an empty kernel, and declares its arguments."""

from collections.abc import Mapping

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, BlockArgument

from ..attributes import IR_TYPES, CoreAttr, memref_type
from ..diagnostics import Location
from ..interface import add_argument
from ..kernel import CORE, DIMS
from ..target.hardware import CUBE_KERNEL, Space
from .trace import attribute_of
from .types import DataType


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
