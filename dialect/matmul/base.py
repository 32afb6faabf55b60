"""The fields of `ascend.matmul`, and what follows from them: layouts, sizes and types."""

import re
from typing import cast

from xdsl.dialects.builtin import I64, ArrayAttr, IntegerAttr, MemRefType, StringAttr, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    var_operand_def,
)

from ..attributes import pointer_of
from ..diagnostics import Location
from ..epilogue import ConvertOp, EpilogueInput
from ..kernel import shape_of
from ..schedule import Schedule
from ..target.elements import Element
from ..target.instructions.multiply import ACCUMULATORS, MX_ACCUMULATORS
from ..target.operands import Pointer
from .attributes import ScheduleAttr, SourceTilingAttr
from .layouts import (
    GROUP,
    LAYOUT_NAMES,
    LINE_INDICES,
    IndexedArray,
    IndexList,
    Operand,
    Role,
    batch_indices,
)
from .scales import indexed_scales


class MatmulBase(IRDLOperation):
    """`MatmulOp` as its verifier and its printer read it."""

    a = operand_def(MemRefType)
    b = operand_def(MemRefType)
    out = operand_def(MemRefType)
    bias = opt_operand_def(MemRefType)
    a_scales = opt_operand_def(MemRefType)
    b_scales = opt_operand_def(MemRefType)
    groups = opt_operand_def(MemRefType)
    inputs = var_operand_def()

    a_layout = opt_prop_def(StringAttr | ArrayAttr[StringAttr])
    b_layout = opt_prop_def(StringAttr | ArrayAttr[StringAttr])
    out_layout = opt_prop_def(StringAttr | ArrayAttr[StringAttr])
    a_scales_layout = opt_prop_def(ArrayAttr[StringAttr])
    b_scales_layout = opt_prop_def(ArrayAttr[StringAttr])
    group_ends = opt_prop_def(UnitAttr)
    a_flatten = opt_prop_def(IntegerAttr[I64])
    b_flatten = opt_prop_def(IntegerAttr[I64])
    out_flatten = opt_prop_def(IntegerAttr[I64])
    accumulate = opt_prop_def(UnitAttr)
    schedule = opt_prop_def(ScheduleAttr)
    source_tiling = opt_prop_def(SourceTilingAttr)
    source_loop = opt_prop_def(StringAttr)
    input_axes = prop_def(ArrayAttr[ArrayAttr[StringAttr]])
    """The `axes` of each of `inputs`."""

    epilogue = region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @property
    def epilogue_inputs(self) -> list[EpilogueInput]:
        pairs = zip(self.inputs, self.input_axes, strict=True)
        return [EpilogueInput(value, tuple(e.data for e in axes)) for value, axes in pairs]

    @property
    def needs_vector_cores(self) -> bool:
        """Whether the epilogue is more than a conversion of the sum."""
        *steps, end = self.epilogue.ops
        if not steps:
            return end.operands[0] is not self.epilogue.block.args[0]
        return not any(isinstance(each, ConvertOp) for each in steps)

    @property
    def pins(self) -> Schedule:
        """The schedule, which is empty if the op has none."""
        return Schedule() if self.schedule is None else self.schedule.data

    @property
    def source_loop_location(self) -> Location | None:
        """`source_loop`, which is written "file:line:column"."""
        if self.source_loop is None:
            return None
        parts = re.fullmatch(r"(.*?):([0-9]{1,9})(?::([0-9]{1,9}))?", self.source_loop.data)
        if parts is None:
            return Location(self.source_loop.data)
        return Location(parts[1], int(parts[2]), int(parts[3] or 0))

    @property
    def accumulator(self) -> Element:
        """The type of the sums."""
        return cast(Element, accumulator_of(self.a, self.b))

    def array(self, role: Role) -> SSAValue[MemRefType]:
        # By name, xDSL would decode the sizes of all operand segments on each access.
        return cast("SSAValue[MemRefType]", self.operands[("a", "b", "out").index(role)])

    def element(self, role: Role) -> Element:
        return cast(Pointer, pointer_of(self.array(role).type)).element

    def layout(self, role: Role) -> str | IndexList:
        """The layout as it is written: a name, or a list of indices."""
        given = cast("StringAttr | ArrayAttr[StringAttr] | None", getattr(self, f"{role}_layout"))
        if given is None:
            return LAYOUT_NAMES[role][0]
        return given.data if isinstance(given, StringAttr) else tuple(each.data for each in given)

    def flatten(self, role: Role) -> int | None:
        given = self.properties.get(f"{role}_flatten")
        return given.value.data if isinstance(given, IntegerAttr) else None

    def indexed(self, role: Role) -> IndexedArray:
        """An array with its list of indices, whichever way its layout is written."""
        layout = self.layout(role)
        indices = tuple("nk" if layout == "nz" else layout)
        array = IndexedArray(self.array(role), indices, self.flatten(role), layout == "nz")
        if not isinstance(layout, str):
            return array
        if role != "out":
            return array.with_batch_axes([*(self.batch_sizes if role == "a" else self.outer_sizes)])
        rank = len(array.shape)
        return array._replace(indices=(*batch_indices(rank - 2), *indices)[-rank:])

    def scales_layout(self, role: Operand) -> IndexList | None:
        given = self.a_scales_layout if role == "a" else self.b_scales_layout
        return None if given is None else tuple(each.data for each in given)

    def indexed_scales(self, role: Operand) -> IndexedArray | None:
        if (scales := self.a_scales if role == "a" else self.b_scales) is None:
            return None
        return indexed_scales(role, scales, self.scales_layout(role), self.indexed(role))

    @property
    def is_out_transposed(self) -> bool:
        return self.indexed("out").stored_order("m", "n") == ("n", "m")

    @property
    def indexed_bias(self) -> IndexedArray | None:
        if self.bias is None:
            return None
        has_a_row_each = self.groups is not None and len(shape_of(self.bias)) == 2
        row = IndexedArray(self.bias, ("n",) if has_a_row_each else ("0", "n"))
        return row.with_batch_axes([*self.outer_sizes])

    @property
    def indexed_arrays(self) -> list[IndexedArray]:
        """`out`, and then each array that is read."""
        arrays = (self.indexed("out"), self.indexed("a"), self.indexed("b"), self.indexed_bias)
        inputs = (IndexedArray.of_input(e) for e in self.epilogue_inputs if not e.is_scalar)
        groups = self.groups and IndexedArray(self.groups, (GROUP,))
        return [*filter(None, (*arrays, *map(self.indexed_scales, LINE_INDICES), groups)), *inputs]

    @property
    def batch_sizes(self) -> dict[str, int]:
        """The size along each batch index, from `b0` upward."""
        out = self.indexed("out")
        return {index: out.size(index) for index in batch_indices(len(out.batch_indices))}

    @property
    def outer_sizes(self) -> dict[str, int]:
        """The batch sizes, or the number of groups."""
        return self.batch_sizes if self.groups is None else {GROUP: shape_of(self.groups)[0]}

    @property
    def sizes(self) -> dict[str, int]:
        """The size along each index: the batch indices, `m`, `n` and `k`. Any may be dynamic."""
        a, out = self.indexed("a"), self.indexed("out")
        return self.batch_sizes | {"m": out.size("m"), "n": out.size("n"), "k": a.size("k")}


def accumulator_of(a: SSAValue, b: SSAValue) -> Element | None:
    left, right = pointer_of(a.type), pointer_of(b.type)
    return (
        (ACCUMULATORS | MX_ACCUMULATORS).get((left.element, right.element))
        if left and right
        else None
    )
