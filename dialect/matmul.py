"""`ascend.matmul`: a matmul on whole arrays, with its epilogue and its schedule."""

import re
from collections.abc import Mapping, Sequence
from typing import Self, cast

from xdsl.builder import Builder, ImplicitBuilder
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    ArrayAttr,
    IntegerAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint
from xdsl.traits import EffectInstance, IsolatedFromAbove, MemoryEffect, MemoryEffectKind
from xdsl.utils.exceptions import VerifyException

from .attributes import IR_TYPES, pointer_of
from .clauses import ClauseParser, parse_clauses, parse_value, print_clauses
from .diagnostics import Location, alternatives
from .epilogue import ConvertOp, EpilogueInput, YieldOp, signless
from .hardware_op import NeedsLowering
from .kernel import shape_of
from .matmul_attributes import ScheduleAttr, SourceTiling, SourceTilingAttr
from .matmul_layouts import (
    GROUP,
    LAYOUT_NAMES,
    LINE_INDICES,
    ALayout,
    BLayout,
    IndexedArray,
    IndexList,
    Operand,
    OutLayout,
    Role,
    batch_indices,
    verify_index_list,
    verify_layout_name,
)
from .matmul_scales import indexed_scales, verify_scales
from .schedule import Schedule
from .target.elements import Element
from .target.hardware import BLOCK, FRACTAL_ROWS, Space, round_up
from .target.instructions.multiply import ACCUMULATORS, MX_ACCUMULATORS, OPERAND_TYPES
from .target.operands import Pointer

_OPTIONAL_ARRAYS = ("bias", "a_scales", "b_scales", "groups")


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
class MatmulOp(IRDLOperation):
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
        if epilogue is None:
            accumulator = _accumulator_of(a, b) or Element.F32  # The verifier reports bad types.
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
            scale = block.args[1 + self.inputs.index(scale)]
            scale.name_hint = "factor"
        if scale is not None or offset or relu or mode or end.value.type != element:
            with ImplicitBuilder(Builder(InsertPoint.before(end))):
                convert = ConvertOp(
                    end.value, element, scale=scale, offset=offset, relu=relu, mode=mode
                )
            end.operands[0] = convert.result
        return self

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
        return cast(Element, _accumulator_of(self.a, self.b))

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

    def verify_(self) -> None:
        for role in LAYOUT_NAMES:
            self._verify_array(role)
        self._verify_types()
        self._verify_groups()
        self._verify_sizes()
        self._verify_scales()
        self._verify_inputs()
        self._verify_epilogue()

    def _verify_types(self) -> None:
        elements = self.element("a"), self.element("b")
        pair = " by ".join(each.ir_name for each in elements)
        if (self.a_scales is None) != (self.b_scales is None):
            fix = "give both a_scales and b_scales, with the byte 127 for an unscaled block"
            raise VerifyException(f"only one operand has MX scales; {fix}")
        if self.a_scales is not None and elements not in MX_ACCUMULATORS:
            fix = "give two fp8 types, or two fp4 types"
            raise VerifyException(f"the cube cannot multiply {pair} with MX scales; {fix}")
        if self.a_scales is None and elements not in ACCUMULATORS:
            fix = f"give both {alternatives(each.ir_name for each in OPERAND_TYPES)}"
            if elements in MX_ACCUMULATORS:
                pair, fix = f"{pair} without MX scales", "give a_scales and b_scales"
            raise VerifyException(f"the cube cannot multiply {pair}; {fix}")

    def _verify_groups(self) -> None:
        if self.groups is None:
            if self.group_ends is not None:
                raise VerifyException("group_ends describes groups; give groups, or leave it out")
            return
        type_, shape = self.groups.type, shape_of(self.groups)
        pointers = (Space.GM, Element.INT64), (Space.GM, Element.INT32)
        if pointer_of(type_) not in pointers or len(shape) != 1 or shape[0] < 1:
            fix = "give an array of i64 or i32 in GM, with one axis of a known size"
            raise VerifyException(f"groups cannot be a {type_}; {fix}")
        if self.batch_sizes:
            fix = "make a and out one matrix each, with the groups' rows in order"
            raise VerifyException(f"a grouped matmul has no batches; {fix}")

    def _verify_scales(self) -> None:
        for role, line in LINE_INDICES.items():
            name, lines = f"{role}_scales", self.sizes[line]
            if (scales := self.indexed_scales(role)) is None:
                if self.scales_layout(role) is not None:
                    raise VerifyException(f"{name}_layout describes {name}; give that too")
                continue
            verify_scales(role, scales, self.indexed(role), self.sizes["k"])
            if scales.size(line) != lines:
                fix = f"give it the size {_sizes_text([lines])} along {line}"
                raise VerifyException(f"{name} is a {scales.value.type}; {fix}")
            self._verify_batches(name, scales, scales.indices)

    def _verify_array(self, role: Role) -> None:
        type_, layout, flatten = self.array(role).type, self.layout(role), self.flatten(role)
        _verify_in_gm(role, type_)
        if isinstance(layout, str):
            verify_layout_name(role, layout)
        shape, width = type_.get_shape(), 8 * BLOCK // self.element(role).bits
        if not shape or 0 in shape:
            raise VerifyException(f"{role} is a {type_}; give an array with axes and elements")
        if not isinstance(layout, str):
            verify_index_list(role, layout, shape)
            if flatten is not None:
                message = f"{role}_flatten makes one matrix, but {role}_layout indexes every axis"
                raise VerifyException(f"{message}; leave it out, or give the layout by name")
        if flatten is not None and not 0 < flatten < len(shape):
            message = f"{role}_flatten is {flatten}, but {role} has {len(shape)} axes"
            raise VerifyException(f"{message}; leave the rows and the columns at least one each")
        if role != "out" and self.element(role).bits == 4 and shape[-1] > 0 and shape[-1] % 2:
            message = f"{role} is a {type_}, so its rows end inside a byte"
            raise VerifyException(f"{message}; pad the last axis to an even size")
        if layout == "nz" and (len(shape) < 3 or shape[-1] != width or flatten is not None):
            message = f"a b in nz has the shape [..., K slabs, N, {width}] and is not flattened"
            raise VerifyException(f"{message}, got {type_}")

    def _verify_sizes(self) -> None:
        a, b, out = (
            [self.indexed(role).size(index) for index in names[0]]
            for role, names in LAYOUT_NAMES.items()
        )
        (m, k), n = a, out[1]
        if self.layout("b") == "nz":
            if DYNAMIC_INDEX in (k, n):
                message = "a b in nz is padded, so its K and N cannot be run-time sizes"
                raise VerifyException(f"{message}; give them, or use the layout nk")
            k, n = round_up(k, 8 * BLOCK // self.element("b").bits), round_up(n, FRACTAL_ROWS)
        if m != out[0] or b != [k, n]:
            message = "a is {}, b is {} and out is {}".format(*map(_sizes_text, (a, b, out)))
            raise VerifyException(f"{message}; by their layouts, give M x K, K x N and M x N")
        for role in ("a", "b"):
            self._verify_batches(role, self.indexed(role), self.layout(role))
        if self.bias is not None:
            _verify_in_gm("the bias", self.bias.type)
            bias = cast(IndexedArray, self.indexed_bias)
            row = bias.shape[-1:] if bias.indices[-2:-1] == (GROUP,) else bias.shape[-2:]
            if row not in ((out[1],), (1, out[1])):
                wanted = f"one row of {_sizes_text(out[1:])} columns"
                raise VerifyException(f"the bias is a {self.bias.type}; give {wanted}")
            self._verify_batches("the bias", bias)

    def _verify_batches(self, name: str, array: IndexedArray, layout: str | IndexList = "") -> None:
        sizes = self.outer_sizes
        for index in array.batch_indices:
            if array.size(index) == sizes.get(index):
                continue
            if self.groups is not None:
                message = f"{name} is a {array.value.type}, for {sizes[GROUP]} groups"
                fix = "make it one matrix" if name == "a" else "give it one axis of that size first"
                raise VerifyException(f"{message}; {fix}")
            if index == GROUP:
                raise VerifyException(f"{name}_layout names {GROUP}; give groups too")
            if isinstance(layout, str):
                own, wanted = _sizes_text(array.shape[:-2]), _sizes_text([*sizes.values()])
                message = f"{name} has the batch sizes [{own}] and out [{wanted}]"
                raise VerifyException(f"{message}; make each the same as out's, or 1 to share it")
            if index not in sizes:
                message = f"{name}_layout names {index}, and out_layout does not"
                raise VerifyException(f"{message}; give out every batch index")
            own, wanted = (_sizes_text([each]) for each in (array.size(index), sizes[index]))
            message = f"{index} has the size {own} in {name} and {wanted} in out"
            raise VerifyException(f"{message}; make them the same, or share an axis of 1 with 0")

    def _verify_inputs(self) -> None:
        if len(self.input_axes) != len(self.inputs):
            raise VerifyException("input_axes needs a list of indices for each epilogue input")
        out = self.indexed("out")
        sizes = {"m": out.size("m"), "n": out.size("n"), "0": 1} | self.outer_sizes
        for position, each in enumerate(self.epilogue_inputs, 1):
            if not each.is_scalar:
                _verify_in_gm(f"epilogue input {position}", each.value.type)
            if advice := each.misfit(sizes, may_be_transposed=self.is_out_transposed):
                raise VerifyException(f"epilogue input {position} is a {each.value.type}; {advice}")

    def _verify_epilogue(self) -> None:
        block = self.epilogue.block
        wanted = (IR_TYPES[self.accumulator], *(e.element_type for e in self.epilogue_inputs))
        if block.arg_types != wanted:
            given, needed = (", ".join(map(str, each)) for each in (block.arg_types, wanted))
            fix = f"make it ({needed}): the sum, and an element of each input"
            raise VerifyException(f"the epilogue takes ({given}); {fix}")
        if not isinstance(end := block.last_op, YieldOp) or len(end.operands) != 1:
            raise VerifyException("the epilogue must end in an ascend.yield of one value")
        element = self.array("out").type.element_type
        if end.value.type not in (element, signless(element)):
            message = f"the epilogue yields {end.value.type}, but out holds {element}"
            raise VerifyException(f"{message}; convert the sum with ascend.convert in an epilogue")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        a = parse_value(parser)
        parser.parse_punctuation(",", " before the operand 'b'")
        b = parse_value(parser)
        parser.parse_keyword("into", " before the operand 'out'")
        out = parse_value(parser)

        def parse_attribute(kind: type[Attribute]) -> Attribute:
            start, attribute = parser.pos, parser.parse_attribute()
            if not isinstance(attribute, kind):
                parser.raise_error(f"expected a {kind.name} attribute, got {attribute}", start)
            return attribute

        def parse_layout() -> str | IndexList:
            indices = parse_optional_indices(parser)
            return parser.parse_identifier() if indices is None else indices

        def parse_indices() -> IndexList:
            return parse_optional_indices(parser) or parser.raise_error(
                "expected a list of indices"
            )

        known: Mapping[str, ClauseParser] = {
            **dict.fromkeys(_OPTIONAL_ARRAYS, lambda: parse_value(parser)),
            "group_ends": None,
            **{f"{role}_scales_layout": parse_indices for role in LINE_INDICES},
            **{f"{role}_layout": parse_layout for role in LAYOUT_NAMES},
            **{f"{role}_flatten": parser.parse_integer for role in LAYOUT_NAMES},
            "accumulate": None,
            "schedule": lambda: cast(ScheduleAttr, parse_attribute(ScheduleAttr)).data,
            "source_tiling": lambda: cast(SourceTilingAttr, parse_attribute(SourceTilingAttr)).data,
            "source_loop": parser.parse_str_literal,
        }
        clauses = parse_clauses(parser, known)
        attributes = parser.parse_optional_attr_dict()
        if parser.parse_optional_keyword("epilogue"):
            clauses["inputs"], clauses["epilogue"] = _parse_epilogue(parser)
        op = cls(a=a, b=b, out=out, **clauses)
        op.attributes = attributes
        return op

    def print(self, printer: Printer) -> None:
        operands: dict[str, SSAValue | None] = {" ": self.a, ", ": self.b, " into ": self.out}
        operands |= {f", {name} = ": getattr(self, name) for name in _OPTIONAL_ARRAYS}
        for prefix, value in operands.items():
            if value is not None:
                printer.print_string(prefix)
                printer.print_ssa_value(value)
        for role in LAYOUT_NAMES:
            if isinstance(layout := self.layout(role), str):
                print_clauses(printer, self, [f"{role}_layout"])
            else:
                printer.print_string(f", {role}_layout = [{', '.join(layout)}]")
        for role in LINE_INDICES:
            if (indices := self.scales_layout(role)) is not None:
                printer.print_string(f", {role}_scales_layout = [{', '.join(indices)}]")
        names = ["group_ends", *(f"{role}_flatten" for role in LAYOUT_NAMES)]
        print_clauses(printer, self, [*names, "accumulate", "schedule", "source_tiling"])
        if self.source_loop is not None:
            printer.print_string(", source_loop = ")
            printer.print_attribute(self.source_loop)
        printer.print_op_attributes(self.attributes)
        sum, *elements = self.epilogue.block.args
        if not elements and len(self.epilogue.block.ops) == 1:
            return
        printer.print_string(" epilogue(")
        printer.print_block_argument(sum)
        for element, (value, axes) in zip(elements, self.epilogue_inputs, strict=True):
            printer.print_string(", ")
            printer.print_block_argument(element)
            printer.print_string(" = ")
            printer.print_ssa_value(value)
            printer.print_string(f"[{', '.join(axes)}]" if axes else "")
        printer.print_string(") ")
        printer.print_region(self.epilogue, print_entry_block_args=False)


def parse_optional_indices(parser: Parser) -> IndexList | None:
    """Parses `[b0, m, 0]`."""

    def parse_index() -> str:
        return parser.parse_optional_identifier() or str(parser.parse_integer())

    indices = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parse_index)
    return None if indices is None else tuple(indices)


def _parse_epilogue(parser: Parser) -> tuple[list[EpilogueInput], Region]:
    """Parses `(%sum: i32, %s: f32 = %scales[n]) { ... }`."""
    inputs: list[EpilogueInput] = []
    parser.parse_punctuation("(")
    arguments = [parser.parse_argument()]
    while parser.parse_optional_punctuation(","):
        arguments.append(parser.parse_argument())
        parser.parse_punctuation("=", " and the input that this is an element of")
        inputs.append(EpilogueInput(parse_value(parser), parse_optional_indices(parser) or ()))
    parser.parse_punctuation(")")
    return inputs, parser.parse_region(arguments)


def _accumulator_of(a: SSAValue, b: SSAValue) -> Element | None:
    left, right = pointer_of(a.type), pointer_of(b.type)
    return (
        (ACCUMULATORS | MX_ACCUMULATORS).get((left.element, right.element))
        if left and right
        else None
    )


def _verify_in_gm(name: str, type_: Attribute) -> None:
    if (pointer := pointer_of(type_)) is None or pointer.space is not Space.GM:
        fix = "give an array in GM, with one of the C API's element types"
        raise VerifyException(f"{name} cannot be a {type_}; {fix}")


def _sizes_text(sizes: Sequence[object]) -> str:
    return " x ".join("?" if each == DYNAMIC_INDEX else str(each) for each in sizes)


MATMUL_OPS = (MatmulOp, ConvertOp, YieldOp)
MATMUL_ATTRIBUTES = (ScheduleAttr, SourceTilingAttr)
