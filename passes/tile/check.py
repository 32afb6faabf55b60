"""`ascend-tile-check`: whether the chip can do what each tile op asks, as far as types tell."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.analysis.layouts import block_elements
from ...dialect.analysis.views import subviews_to
from ...dialect.diagnostics import Kind, Problem, Report, Severity, alternatives
from ...dialect.kernel import KernelFunction, shape_of, strides_of
from ...dialect.ops import BlockIdxOp, InstructionOp, IsAicOp, IsAivOp, SubBlockIdOp
from ...dialect.schedule import MAX_BUFFERS
from ...dialect.target.elements import FP4, Element, of_width
from ...dialect.target.hardware import MX_PAIR, VECTOR_KERNEL, Space
from ...dialect.target.instructions.control import ATOMIC_ADDS
from ...dialect.target.instructions.multiply import (
    ACCUMULATORS,
    MAX_EXTENT,
    MX_ACCUMULATORS,
    MX_OPERAND_TYPES,
    OPERAND_TYPES,
)
from ...dialect.target.quant import OFFSET_RANGE, SATURATIONS, QuantMode, Scaling
from ...dialect.tile_map import MapOp
from ...dialect.tiles import (
    AllocOp,
    BarrierOp,
    LoadOp,
    MmadOp,
    StoreOp,
    TileAccessOp,
    TileOp,
    TileWindow,
    has_scales,
    tile_of,
)
from .context import BAD_TILE, Lowering, influenced_by
from .microscaling import load_problems, missing_scales
from .tile_pass import TilePass
from .vector_checks import load_to_ub_problems, map_findings, store_from_ub_problems
from .windows import window_problems

NARROWED = Kind("narrowed-range", Severity.REMARK, "An offset puts some results out of reach.")

MAX_TILE_OPS = 512
"""Ordering them takes quadratic time."""
MAX_BIAS_COLUMNS = Space.BT.capacity // 4

_BIASES = {Element.INT32: (Element.INT32,), Element.F32: (Element.F32, Element.F16, Element.BF16)}
_OPERANDS = tuple(dict.fromkeys([*OPERAND_TYPES, *MX_OPERAND_TYPES]))
_HOLDS = {
    Space.L1: (*_OPERANDS, Element.INT32, Element.E8M0),
    Space.L0A: _OPERANDS,
    Space.L0B: _OPERANDS,
    Space.L0C: (Element.INT32, Element.F32),
    Space.UB: (Element.INT4, *of_width(8, 16, 32)),
}
_DECIDED_LATER: dict[type[TileOp], tuple[str, ...]] = {
    AllocOp: ("rows", "columns", "slot", "address"),
    MmadOp: ("depth", "last"),
    StoreOp: ("negative_scale", "split"),
}
_FOREIGN = (InstructionOp, func.CallOp, IsAicOp, IsAivOp, SubBlockIdOp)

Problems = Generator[Problem]


@dataclass(frozen=True)
class CheckTilesPass(TilePass):
    """Refuse tile ops that the chip cannot do, and fields that only the lowering may fill in.

    This is the first pass over a tile program. It changes nothing but the form of the indices.
    """

    name = "ascend-tile-check"

    is_generated: bool = False
    """The module comes straight from `ascend-tile`, which has checked all that it did not write."""

    def check_module(self, module: ModuleOp, report: Report) -> None:
        if not self.is_generated:
            super().check_module(module, report)

    def check_input(self, lowering: Lowering) -> None:
        check_tiles(lowering)

    def lower(self, lowering: Lowering) -> None:
        """The checks come before the indices are cleaned, so that they see dead code too."""


def check_tiles(lowering: Lowering) -> None:
    if KernelFunction(lowering.function).cores == VECTOR_KERNEL:
        problem = faults.WRONG_CORE(
            "the blocks of a tile program are cube cores, each with its two vector cores",
            "make the kernel #ascend.core<aic>, even if it has no multiply",
        )
        lowering.add(lowering.function, problem)
    if (count := len(lowering.ops(TileOp))) > MAX_TILE_OPS:
        message = f"the kernel has {count} tile ops, and the limit is {MAX_TILE_OPS}"
        lowering.add(lowering.function, faults.LIMIT(message, "write repeated ops as a loop"))
    for op in lowering.ops(Operation):
        if isinstance(op, _FOREIGN):
            fix = (
                "write the whole kernel with tiles, in one function, or the whole with instructions"
            )
            lowering.add(op, BAD_TILE(f"a tile program cannot hold {op.name}", fix))
        elif isinstance(op, BarrierOp):
            if _differs_by_block(lowering, op):
                message = "not every block would reach this barrier equally often"
                fix = "put it between two grids, outside all that depends on the block"
                lowering.add(op, BAD_TILE(message, fix))
        elif isinstance(op, MapOp):
            for problem in _operand_problems(op):
                lowering.add(op, problem)
            for place, problem in map_findings(op):
                lowering.add(place, problem)
        elif isinstance(op, TileOp):
            for problem in list(_operand_problems(op)) or _problems(op):
                lowering.add(op, problem)


def _differs_by_block(lowering: Lowering, op: Operation) -> bool:
    varying = influenced_by([each.results[0] for each in lowering.ops(BlockIdxOp)])
    around = (each for each in lowering.ops(Operation) if each.regions and each.is_ancestor(op))
    # A loop's operands after its three bounds are what it carries.
    return any(not varying.isdisjoint(each.operands[:3]) for each in around)


def _operand_problems(op: TileOp) -> Problems:
    for name in _DECIDED_LATER.get(type(op), ()):
        if op.fields()[name].given(op) is not None:
            yield BAD_TILE(f"the lowering works out '{name}'", "leave it out")
    if isinstance(op, TileAccessOp):
        yield from window_problems(op)


def _problems(op: TileOp) -> Problems:
    match op:
        case AllocOp():
            return _alloc_problems(op)
        case LoadOp():
            return _load_problems(op)
        case MmadOp():
            return _mmad_problems(op)
        case _:
            return _store_problems(cast(StoreOp, op))


def _alloc_problems(op: AllocOp) -> Problems:
    _, _, element, space = op.tile
    if space not in _HOLDS:
        yield BAD_TILE(f"a tile cannot be in {space}", f"use {alternatives(_HOLDS)}")
    elif element not in _HOLDS[space]:
        message = f"a tile in {space} cannot hold {element}"
        yield faults.WRONG_TYPE(message, f"use {alternatives(_HOLDS[space])}")
    if not 1 <= (buffers := op.buffers) <= MAX_BUFFERS:
        message = f"buffers must be in [1, {MAX_BUFFERS}], got {buffers}"
        yield faults.OUT_OF_RANGE(
            message, "use 2 to overlap a load with the work on the previous tile"
        )
    if op.unit_flag and space is not Space.L0C:
        yield BAD_TILE(f"a tile in {space} has no unit flag", "put it on the accumulator")


def _load_problems(op: LoadOp) -> Problems:
    tile, source = tile_of(op.dst), op.src_window
    space, element = source.pointer
    is_operand = tile.space in (Space.L0A, Space.L0B)
    if not (is_operand and space is Space.L1) and (
        space is not Space.GM or tile.space not in (Space.L1, Space.L0A, Space.L0B, Space.UB)
    ):
        fix = "load from an array to L1, L0A, L0B or UB, or from L1 to L0A or L0B"
        yield BAD_TILE(f"there is no load from {space} to {tile.space}", fix)
    if element is not tile.element:
        message = f"a load converts nothing, but this one is from {element} to {tile.element}"
        yield faults.WRONG_TYPE(message, f"make the tile {element.ir_name}")
    yield from load_problems(op)
    is_scales = element is Element.E8M0
    layout, width = ("pair-major", 2) if is_scales else ("in Nz", block_elements(element))
    if tile.space is Space.UB:
        yield from load_to_ub_problems(op)
    elif op.nz and (source.is_tile or shape_of(source.base)[-1] != width):
        fix = f"give an array of the shape [{'pairs' if is_scales else 'slabs'}, rows, {width}]"
        yield BAD_TILE(f"{source.base.type} is not {layout}", fix)
    elif op.nz and op.transposed and not is_operand:
        yield BAD_TILE("Nz cannot be transposed on the way to L1", "transpose it from L1 to L0")


def _mmad_problems(op: MmadOp) -> Problems:
    acc, a, b = tiles = [tile_of(each) for each in (op.acc, op.a, op.b)]
    spaces = {"acc": Space.L0C, "a": Space.L0A, "b": Space.L0B}
    for (name, space), tile in zip(spaces.items(), tiles, strict=True):
        if tile.space is not space:
            yield faults.WRONG_TYPE(f"{name} is in {tile.space}", f"give a tile in {space}")
            return
    is_mx = has_scales(op.a) or has_scales(op.b)
    deepest = MAX_EXTENT - MAX_EXTENT % MX_PAIR * is_mx
    if (a.rows, b.columns, a.columns) != (acc.rows, acc.columns, b.rows):
        shapes = [f"{each.rows} x {each.columns}" for each in tiles]
        fix = "give M x K and K x N for M x N; load weights stored as [N, K] transposed"
        yield BAD_TILE(f"cannot multiply {shapes[1]} by {shapes[2]} into {shapes[0]}", fix)
    elif a.columns > deepest:
        message = f"one multiply takes at most {deepest} elements of K, got {a.columns}"
        yield faults.OUT_OF_RANGE(message, "loop over K in shorter slices")
    yield from missing_scales(op)
    # An operand of fp4 that has no scales is its load's fault.
    is_mx = is_mx or a.element in FP4 or b.element in FP4
    if (MX_ACCUMULATORS if is_mx else ACCUMULATORS).get((a.element, b.element)) is not acc.element:
        message = f"the cube cannot accumulate {a.element} x {b.element} in {acc.element}"
        fix = "give both one type, and sum int8 in i32 and floats in f32"
        mx_fix = "with scales, give two fp8 types or two fp4 types, and sum in f32"
        yield faults.WRONG_TYPE(message, mx_fix if is_mx else fix)
    if bias := op.bias_window:
        yield from _bias_problems(op, bias)


def bias_type_problems(accumulator: Element, bias: Element) -> Problems:
    if bias not in (legal := _BIASES.get(accumulator, (bias,))):
        message = f"a sum in {accumulator} cannot start from a bias of {bias}"
        yield faults.WRONG_TYPE(message, f"make the bias {alternatives(legal)}")


def _bias_problems(op: MmadOp, bias: TileWindow) -> Problems:
    acc, (space, element) = tile_of(op.acc), bias.pointer
    if space not in (Space.GM, Space.L1) or (bias.is_tile and tile_of(bias.base).rows > 1):
        yield BAD_TILE(f"a bias cannot be {bias.base.type}", "give an array, or one row in L1")
    else:
        yield from bias_type_problems(acc.element, element)
    if acc.columns > MAX_BIAS_COLUMNS:
        message = f"the bias table holds {MAX_BIAS_COLUMNS} columns, but the tile has {acc.columns}"
        yield faults.CAPACITY(message, "use a narrower tile")
    if op.first is False:
        yield BAD_TILE("the bias is never used", "say with 'first' which multiply starts the sum")


def _store_problems(op: StoreOp) -> Problems:
    source, (space, result) = op.src_window.pointer, op.dst_window.pointer
    if source.space is Space.UB and space in (Space.GM, Space.L1):
        yield from store_from_ub_problems(op)
        return
    if source.space is not Space.L0C or space not in (Space.GM, Space.L1, Space.UB):
        fix = "store an accumulator to an array, L1 or UB, or a tile in UB to an array or L1"
        yield BAD_TILE(f"there is no store from {source.space} to {space}", fix)
        return
    for name, is_set in (("transposed", op.transposed), ("accumulate", op.accumulate)):
        if is_set and space is not Space.GM:
            yield BAD_TILE(f"'{name}' is for a store to an array, not to {space}", "leave it out")
    if space is Space.UB and result is Element.INT4:
        message = f"an accumulator cannot be stored to UB as {result}"
        yield BAD_TILE(message, "store it as it is, and convert it in UB")
    if space is Space.L1 and result.bits == 32:
        message = f"the cube cannot lay {result} out in L1 as the next multiply reads it"
        yield BAD_TILE(message, "convert it to 8 or 16 bits, or go through an array")
    if op.accumulate and result not in ATOMIC_ADDS:
        message = f"{result} cannot be added to an array"
        yield faults.WRONG_TYPE(message, f"use {alternatives(ATOMIC_ADDS)}")
    if source.element in _HOLDS[Space.L0C]:  # Any other is the allocation's fault.
        yield from _epilogue_problems(op, source.element, result)


def _leaky_relu_problems(op: StoreOp, result: Element) -> Problems:
    if op.relu:
        yield BAD_TILE("a store takes relu or leaky_relu, not both", "leave one out")
    elif op.per_column:
        message = "leaky_relu cannot be combined with per-column scales"
        yield BAD_TILE(message, "give one scale, or use relu")
    elif result is Element.INT32:
        message = f"leaky_relu cannot be applied to a result of {result}"
        yield BAD_TILE(message, "store a narrower type or a float, or use relu")


def _epilogue_problems(op: StoreOp, accumulator: Element, result: Element) -> Problems:
    if (mode := op.quant_mode) is None or (accumulator, result) not in mode.conversions:
        does = f"{'scales' if op.scale is not None else 'converts'} {accumulator} to {result}"
        results = {r: 0 for e in QuantMode if e for a, r in e.conversions if a is accumulator}
        message = f"no mode {does}" if mode is None else f"{mode.name} is no mode that {does}"
        yield faults.MODE_TYPE(message, f"leave the mode out, and store {alternatives(results)}")
        return
    has_scale = op.scale is not None
    if (mode.scaling is Scaling.PER_COLUMN) != op.per_column or (
        has_scale and mode.scaling is Scaling.NONE
    ):
        takes = "no" if mode.scaling is Scaling.NONE else f"a {mode.scaling.value}"
        message = f"{mode.name} takes {takes} scale"
        yield faults.MODE_TYPE(
            message, "leave the mode out, so that it follows from the types and the scale"
        )
    if op.per_column:
        scales = op.scale_window
        array = subviews_to(scales.base)[0]
        if (
            scales.is_tile
            or scales.pointer.element is not Element.F32
            or min(shape_of(array)) < 0
            or strides_of(array)
        ):
            message = f"the scales cannot be {scales.base.type}"
            yield faults.WRONG_TYPE(message, "give a contiguous f32 argument of static shape")
    if op.leaky_relu is not None:
        yield from _leaky_relu_problems(op, result)
    offset = op.offset
    if offset != 0 and not mode.uses_offset:
        message = f"the cube adds no offset to a result of {result}"
        yield BAD_TILE(message, "divide it by the scale, and put it into the bias")
    elif isinstance(offset, int) and not OFFSET_RANGE[0] <= offset < -OFFSET_RANGE[0]:
        yield faults.OUT_OF_RANGE(
            f"offset must be in [-256, 255], got {offset}",
            "keep it in that range",
            note="its field has 9 bits",
        )
    elif op.per_column and not isinstance(offset, int):
        message = "with per-column scales, the offset is packed into their words on the host"
        yield BAD_TILE(message, "make it a constant")
    elif isinstance(offset, int) and (chip := SATURATIONS.get(result)):
        low, high = (chip.of(each, offset) for each in (-math.inf, math.inf))
        if high != chip.high or (low != chip.low and not op.relu):
            yield NARROWED(
                f"the cube clamps before it adds the offset, so results stay in [{low}, {high}]",
                "to reach the type's whole range, put the offset over the scale into the bias",
            )
