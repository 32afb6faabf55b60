"""Where stock xDSL's linalg ops differ from ours in more than their class."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import cast

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, DenseArrayBase, StringAttr, i32
from xdsl.dialects.linalg import Linalg
from xdsl.dialects.linalg import ops as stock
from xdsl.dialects.linalg.abstract_ops import NamedOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.irdl import irdl_op_definition

from ..kernel import shape_of
from .bodies import same_body
from .generic import ITERATORS, GenericOp
from .named import NamedOp
from .structured import MAPS, SEGMENTS, StructuredOp


def has_default_body(op: Operation) -> bool:
    """Whether xDSL made up the body of `op`. It leaves out the casts that MLIR's has."""
    if isinstance(op, stock.BroadcastOp):
        return True
    if not isinstance(op, NamedOperation) or type(op) not in Linalg.operations:
        return False
    try:
        default = op.get_hidden_region(op.inputs, op.outputs)
    except (AssertionError, ValueError):  # xDSL has no body for these element types.
        return False
    return same_body(op.body.block, default.block)


def our_properties(op: Operation, ours: type[Operation]) -> Mapping[str, Attribute]:
    """The properties of the stock `op`, as the class `ours` takes them."""
    properties = dict(op.properties)
    properties.pop("linalg.memoized_indexing_maps", None)
    if isinstance(op, stock.GenericOp):
        properties[ITERATORS] = ArrayAttr(StringAttr(str(x.data)) for x in op.iterator_types)
    elif issubclass(ours, StructuredOp) and not issubclass(ours, NamedOp):
        properties.pop(SEGMENTS, None)
    return properties


def stock_form(
    op: Operation, same_name: type[Operation] | None
) -> tuple[type[Operation] | None, Mapping[str, Attribute]]:
    """The class and the properties with which xDSL's passes understand our `op`."""
    if not isinstance(op, StructuredOp):
        return same_name, op.properties
    iterators = ArrayAttr(IteratorTypeAttr(IteratorType(x.value)) for x in op.iterator_types)
    segments = DenseArrayBase.from_list(i32, [len(op.inputs), len(op.outputs)])
    properties = op.properties | {SEGMENTS: segments}
    if isinstance(op, GenericOp):
        return stock.GenericOp, properties | {ITERATORS: iterators}
    base = same_name if same_name and issubclass(same_name, NamedOperation) else _OtherNamedOp
    return _with_loops(base, op.name, op.indexing_maps, iterators), properties


def repair_fused_maps(root: Operation) -> None:
    """`linalg-fuse-multiply-add` gives its result one loop, whatever the rank of the operands."""
    one_loop = ArrayAttr([AffineMapAttr(AffineMap.identity(1))] * 4)
    for op in root.walk():
        if isinstance(op, stock.GenericOp) and op.indexing_maps == one_loop:
            ranks = [len(shape_of(each)) for each in op.operands]
            if ranks != [1] * 4:
                whole, scalar = AffineMap.identity(ranks[-1]), AffineMap(ranks[-1], 0, ())
                maps = ArrayAttr(AffineMapAttr(whole if rank else scalar) for rank in ranks)
                iterators = ArrayAttr([IteratorTypeAttr.parallel()] * ranks[-1])
                op.properties |= {MAPS: maps, ITERATORS: iterators}


@irdl_op_definition
class _OtherNamedOp(NamedOperation):
    """The base of the named ops that xDSL lacks. `_with_loops` completes it."""

    name = "linalg.other_named_op"

    @classmethod
    def get_hidden_region(cls, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> Region:
        raise NotImplementedError(f"xDSL cannot build a {cls.name}")


@cache
def _with_loops(
    base: type[Operation],
    name: str,
    maps: tuple[AffineMap, ...],
    iterators: ArrayAttr[IteratorTypeAttr],
) -> type[Operation]:
    """A subclass of `base` with these loops. It holds them itself, since the tiler copies an op
    by its class, and its name stays, since transform scripts match by name.
    """

    def returning(value: object) -> object:
        return staticmethod(lambda: value)

    members = {
        "name": name,
        "get_default_indexing_maps": returning(maps),
        "get_indexing_maps": returning(ArrayAttr(map(AffineMapAttr, maps))),
        "get_iterator_types": returning(iterators),
    }
    return cast(type[Operation], type(base.__name__, (base,), members))
