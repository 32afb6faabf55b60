"""The op `ascend.matmul`: its meaning, its memory effects and its constructor."""

from collections.abc import Sequence
from typing import Self, cast

from xdsl.builder import Builder, ImplicitBuilder
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, MemRefType, StringAttr, UnitAttr, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import irdl_op_definition, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint
from xdsl.traits import EffectInstance, IsolatedFromAbove, MemoryEffect, MemoryEffectKind

from ..attributes import IR_TYPES, require_type
from ..diagnostics import Location
from ..epilogue import ConvertOp, EpilogueInput, YieldOp
from ..hardware_op import NeedsLowering
from ..schedule import Schedule
from ..target.elements import Element
from .attributes import ScheduleAttr, SourceTiling, SourceTilingAttr
from .base import MatmulBase, accumulator_of
from .layouts import LAYOUT_NAMES, ALayout, BLayout, IndexList, OutLayout
from .syntax import parse_matmul, print_matmul
from .verifier import verify_matmul


class MatmulEffects(MemoryEffect):
    """A matmul writes `out`, and reads its other arrays. With `accumulate` it reads `out` too."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        assert isinstance(op, MatmulOp)
        read = [op.a, op.b, op.bias, op.a_scales, op.b_scales, op.groups, *op.inputs]
        read.append(op.out if op.accumulate else None)
        arrays = (each for each in read if each is not None and isinstance(each.type, MemRefType))
        reads = {EffectInstance(MemoryEffectKind.READ, each) for each in arrays}
        return {*reads, EffectInstance(MemoryEffectKind.WRITE, op.out)}


@irdl_op_definition
class MatmulOp(MatmulBase):
    """Compute `out = epilogue(a @ b + bias)` on a kernel's arrays, or add that with `accumulate`.

        ascend.matmul %x, %w into %y, bias = %b, b_layout = nk
            epilogue(%sum: i32, %s: f32 = %scales[n]) {
          %q = ascend.convert %sum, scale = %s : i32 to f16
          ascend.yield %q : f16
        }

    A layout lists the index on each axis of an array, as in `a_layout = [b0, m, b1, k]`, with `0`
    for an axis of size 1. An operand that lacks a batch index is shared along it. A name such as
    `nk` gives the last two indices, and the axes before those count batches, as NumPy's do. The
    layout `nz` is `nk` in slabs: [K slabs, N rounded up to 16, 32 bytes]. With `a_flatten` and its
    like, the array is one matrix, whose rows are counted by that many axes. Any size may be `?`.

    With `a_scales` and `b_scales`, it is an MX matmul: 32 elements along K share an e8m0 scale, and
    a line has an even number of those. They are row-major with the operand's batch axes, unless
    `a_scales_layout` or `b_scales_layout` lists their indices. `[k, n, k]` is pair-major.

    `groups` holds the number of rows in each group, or with `group_ends` the row where each ends.
    The groups share out the rows of `a` and `out` in order, and rows past the last are not written.
    In place of batch indices there is then `g`, for `b`, its scales, the bias and the inputs.

    The epilogue's block takes one sum and one element of each extra input, and yields the element
    that is stored. It holds one `ascend.convert`, which the copy out of L0C computes, or any
    `arith` and `math` ops, which the vector cores compute. Without an epilogue, the sum is stored
    as it is. An input has an index for each axis: `m`, `n`, a batch index (`b0`, `b1`...) or `0`.

    `schedule` holds pins until `ascend-schedule` completes it. `source_tiling` records the loops of
    a source that was tiled already, and a remark on those goes to `source_loop`.
    """

    name = "ascend.matmul"

    traits = traits_def(MatmulEffects(), NeedsLowering(), IsolatedFromAbove())

    def __init__(
        self,
        *,
        a: SSAValue,
        b: SSAValue,
        out: SSAValue,
        bias: SSAValue | None = None,
        a_scales: SSAValue | None = None,
        b_scales: SSAValue | None = None,
        groups: SSAValue | None = None,
        inputs: Sequence[EpilogueInput] = (),
        epilogue: Region | None = None,
        a_layout: ALayout | IndexList = "mk",
        b_layout: BLayout | IndexList = "kn",
        out_layout: OutLayout | IndexList = "mn",
        a_scales_layout: IndexList | None = None,
        b_scales_layout: IndexList | None = None,
        group_ends: bool = False,
        a_flatten: int | None = None,
        b_flatten: int | None = None,
        out_flatten: int | None = None,
        accumulate: bool = False,
        schedule: Schedule | None = None,
        source_tiling: SourceTiling | None = None,
        source_loop: Location | str | None = None,
    ) -> None:
        """Without an `epilogue`, the region yields the sum. `with_conversion` adds to it."""
        for name, array in (("a", a), ("b", b), ("out", out)):
            require_type(name, array, SSAValue, "an SSA value, such as an op's result")
        for each in inputs:
            require_type(
                "an input", each, EpilogueInput, 'EpilogueInput(value, ("n",)), with its axes'
            )
            require_type("an input's value", each.value, SSAValue, "an SSA value")
        if schedule is not None:
            require_type("schedule", schedule, Schedule, "an xa.Schedule")
        if source_tiling is not None:
            require_type("source_tiling", source_tiling, SourceTiling, "a SourceTiling")
        if epilogue is None:
            accumulator = accumulator_of(a, b) or Element.F32  # The verifier reports bad types.
            block = Block(arg_types=[IR_TYPES[accumulator], *(e.element_type for e in inputs)])
            with ImplicitBuilder(block):  # The caller's own builder must not get the op.
                YieldOp(block.args[0])
            block.args[0].name_hint = "sum"
            epilogue = Region(block)
        properties: dict[str, Attribute | None] = {
            "accumulate": UnitAttr() if accumulate else None,
            "group_ends": UnitAttr() if group_ends else None,
            "schedule": schedule and ScheduleAttr(schedule),
            "source_tiling": source_tiling and SourceTilingAttr(source_tiling),
            "source_loop": None if source_loop is None else StringAttr(str(source_loop)),
            "input_axes": ArrayAttr(ArrayAttr(map(StringAttr, each.axes)) for each in inputs),
        }
        layouts, flattens = (a_layout, b_layout, out_layout), (a_flatten, b_flatten, out_flatten)
        for role, layout, flatten in zip(LAYOUT_NAMES, layouts, flattens, strict=True):
            if not isinstance(layout, str):
                properties[f"{role}_layout"] = ArrayAttr(map(StringAttr, layout))
            elif layout != LAYOUT_NAMES[role][0]:
                properties[f"{role}_layout"] = StringAttr(layout)
            if flatten is not None:
                properties[f"{role}_flatten"] = IntegerAttr(flatten, i64)
        for role, indices in (("a", a_scales_layout), ("b", b_scales_layout)):
            if indices is not None:
                properties[f"{role}_scales_layout"] = ArrayAttr(map(StringAttr, indices))
        operands = [a, b, out, bias, a_scales, b_scales, groups, [each.value for each in inputs]]
        super().__init__(operands=operands, properties=properties, regions=[epilogue])

    def with_conversion(
        self,
        *,
        scale: SSAValue | float | None = None,
        offset: int = 0,
        relu: bool = False,
        mode: str | None = None,
    ) -> Self:
        """Ends the epilogue with an `ascend.convert` to the type of `out`, if that does anything.

        A `scale` that is a value has to be one of `inputs`. Returns this op.
        """
        block = self.epilogue.block
        end, element = cast(YieldOp, block.last_op), cast(MemRefType, self.out.type).element_type
        if isinstance(scale, SSAValue):
            if scale not in self.inputs:
                axes = ', ("n",)' * isinstance(scale.type, MemRefType)
                raise ValueError(
                    "the scale is not one of the matmul's inputs; "
                    f"give MatmulOp inputs=[EpilogueInput(scale{axes})]"
                )
            scale = block.args[1 + self.inputs.index(scale)]
            scale.name_hint = "factor"
        if scale is not None or offset or relu or mode or end.value.type != element:
            with ImplicitBuilder(Builder(InsertPoint.before(end))):
                convert = ConvertOp(
                    end.value, element, scale=scale, offset=offset, relu=relu, mode=mode
                )
            end.operands[0] = convert.result
        return self

    def verify_(self) -> None:
        verify_matmul(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        arguments, attributes = parse_matmul(parser)
        op = cls(**arguments)
        op.attributes = attributes
        return op

    def print(self, printer: Printer) -> None:
        print_matmul(self, printer)


MATMUL_OPS = (MatmulOp, ConvertOp, YieldOp)
MATMUL_ATTRIBUTES = (ScheduleAttr, SourceTilingAttr)
