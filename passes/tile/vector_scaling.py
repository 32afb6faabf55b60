"""Moves the conversion of a store from the copy-out to the vector cores, which keep every bit.

The sums go to UB as they are, a map does the copy-out's arithmetic with the whole f32 scale, and a
plain store takes the result to the destination. A tile that is too large for UB goes in strips of
columns, so that each strip has the same rows to share between the two vector cores.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerAttr, f32, i32
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialect.analysis.affine import Value, high_of
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.layouts import block_elements, tile_layout
from ...dialect.analysis.solver import NO_FACTS
from ...dialect.arguments import constant_of
from ...dialect.assertions import AssertInBoundsOp
from ...dialect.epilogue import YieldOp
from ...dialect.lane_math import as_f32, clamped, narrowed, number, plus, rounded, times
from ...dialect.scalars import INDEX
from ...dialect.target.elements import Element
from ...dialect.target.hardware import FRACTAL_ROWS, UB_RESERVE, Space, ceil_div, round_up
from ...dialect.target.quant import LARGEST_FLOATS, OFFSET_MASK, OFFSET_RANGE, SATURATIONS
from ...dialect.tile_map import MapOp, lane_type_of
from ...dialect.tiles import AllocOp, Conversion, LoadOp, StoreOp, Tile, TileOp, alloc_of, tile_of
from .accesses import may_collide
from .context import Lowering, moved_origin, put_before, put_tile_before, users_of

_SUM_BYTES = 4


class _Route(NamedTuple):
    """The store that converts, and the one that says where the result ends up."""

    conversion: StoreOp
    last: StoreOp
    is_on_one_core: bool

    @property
    def result(self) -> Element:
        return self.conversion.dst_window.pointer.element


def scale_on_vector_cores(lowering: Lowering, stores: Sequence[StoreOp]) -> None:
    """Replaces stores of accumulators, whose sizes are known. `lowering` is stale afterwards."""
    # Flags are few, so stores share the tile that takes their sums from the cube where they can.
    groups: dict[object, list[_Route]] = {}
    lasts = [_store_onward(op) or op for op in stores]
    for op, last in zip(stores, lasts, strict=True):
        # A copy to both cores cannot transpose, and a tile in UB may be whole on the first.
        is_alone = op.transposed or last.dst_window.pointer.space is Space.UB
        is_alone = is_alone or any(_would_race(lowering, last, each) for each in lasts)
        key = lowering.expr(last.rows), tile_of(op.src).element, op.transposed, is_alone
        groups.setdefault(key, []).append(_Route(op, last, is_alone))
    routes = [route for group in groups.values() for route in group]
    bypassed = {each.conversion.dst for each in routes if each.last is not each.conversion}
    taken = sum(
        tile_layout(op.tile[:2], op.tile.element, Space.UB).slot_bytes * op.buffers
        for op in lowering.ops(AllocOp)
        if op.tile.space is Space.UB and op.result not in bypassed
    )
    room = (Space.UB.capacity - UB_RESERVE - taken) // len(groups)
    for group, tile in [(each, _sums_tile(lowering, each, room)) for each in groups.values()]:
        place = cast(Operation, group[0].last)
        while not all(cast(Block, place.parent).is_ancestor(each.last) for each in group):
            place = cast(Operation, place.parent_op())
        sums = put_tile_before(place, "sums_ub", tile)
        for route in group:
            _replace(Lowering(lowering.function, lowering.report), route, sums)


def _store_onward(op: StoreOp) -> StoreOp | None:
    """The store to an array that follows at once, if `op` fills a tile in UB for that alone."""
    if op.dst_window.pointer.space is not Space.UB or op.origin or len(users_of(op.dst)) != 2:
        return None
    later = op.next_op
    while later is not None and not (isinstance(later, TileOp) or later.regions):
        later = later.next_op
    if not isinstance(later, StoreOp) or later.src is not op.dst:
        return None
    return None if later.src_origin or later.transposed or later.dst_window.is_tile else later


def _would_race(lowering: Lowering, one: StoreOp, other: StoreOp) -> bool:
    """Whether two stores may overlap in rows that fall to different vector cores."""

    def rows(op: StoreOp) -> object:
        start = lowering.origin(op.dst_window)[-2]
        return start, lowering.expr(op.rows), op.transposed, op.flatten, op.row_axis

    return one.dst is other.dst and rows(one) != rows(other) and may_collide(lowering, one, other)


def _sums_tile(lowering: Lowering, group: Sequence[_Route], room: int) -> Tile:
    """The tile for one strip of sums, which with its results and scales takes `room` at most."""
    first = group[0].conversion
    rows, columns = (
        max(
            min(high_of(lowering.extents(each.last)[axis]), tile_of(each.conversion.src)[:2][axis])
            for each in group
        )
        for axis in (0, 1)
    )
    results = [each.result for each in group]
    block = max(FRACTAL_ROWS, *map(block_elements, results))
    rows = round_up(rows, block) if first.transposed else rows
    own_rows = rows if group[0].is_on_one_core else ceil_div(rows, 2)
    # A column's scale takes a block of its own where the strip is transposed.
    column_bytes = (own_rows + 8) * _SUM_BYTES + max(each.bytes(own_rows) for each in results)
    strips = ceil_div(columns, max(room // column_bytes // block, 1) * block)
    shape = rows, round_up(ceil_div(columns, strips), block)
    rows, columns = shape[:: -1 if first.transposed else 1]
    return Tile(rows, columns, tile_of(first.src).element, Space.UB)


def _replace(lowering: Lowering, route: _Route, sums: SSAValue) -> None:
    op, last, _ = route
    width = tile_of(sums)[:2][not op.transposed]
    columns, builder = lowering.extents(last)[1], lowering.builder
    if min(high_of(columns), tile_of(op.src).columns) <= width:
        _put_strip(lowering, route, sums, last, 0, columns)
    else:
        body = Block([end := scf.YieldOp()], arg_types=[INDEX])
        body.args[0].name_hint, end.location = "strip", op.location
        count = builder.value((columns + (width - 1)) // width, "strips")
        put_before(last, scf.ForOp(builder.value(0), count, builder.value(1), [], body))
        inside = Lowering(lowering.function, lowering.report)
        start = width * inside.expr(body.args[0])
        own = least(NO_FACTS, inside.expr(last.columns) - start, width)
        _put_strip(inside, route, sums, end, start, own)
    # The author asked for the unit flag on another store, and this one may not allow it.
    if (acc := alloc_of(op.src)).unit_flag:
        acc.unit_flag = None
    destination = op.dst
    Rewriter.erase_op(op)
    if last is not op:
        Rewriter.erase_op(last)
        Rewriter.erase_op(alloc_of(destination))


def _put_strip(
    lowering: Lowering, route: _Route, sums: SSAValue, place: Operation, start: Value, width: Value
) -> None:
    """Inserts, before `place`, the ops for `width` columns from the column `start` on."""
    (op, last, is_on_one_core), tile = route, tile_of(sums)
    turn = -1 if op.transposed else 1
    rows, columns = last.rows, lowering.builder.argument(width, "columns")
    inputs = _run_time_inputs(lowering, op, place)
    if op.per_column:
        height, length = (1, tile[:2][not op.transposed])[::turn]
        scales = put_tile_before(place, "scales_ub", Tile(height, length, Element.F32, Space.UB))
        origin = moved_origin(lowering, op.scale_window, -1, start)
        load = LoadOp(scales, op.scale_window.base, origin, transposed=op.transposed)
        load.rows, load.columns = (1, columns)[::turn]
        put_before(place, load)
        inputs["scale"] = scales
    origin = moved_origin(lowering, op.src_window, -1, start)
    fill = StoreOp(sums, op.src, src_origin=origin, transposed=op.transposed)
    fill.rows, fill.columns, fill.split = rows, columns, False if is_on_one_core else None
    put_before(place, fill)
    result = put_tile_before(place, "result_ub", tile._replace(element=route.result))
    mapped = MapOp([sums, *inputs.values()], [result], _conversion(op, {"sum": sums, **inputs}))
    onward = StoreOp(
        last.dst,
        result,
        moved_origin(lowering, last.dst_window, -2 if op.transposed else -1, start),
        accumulate=last.accumulate,
        flatten=last.flatten,
        row_axis=last.row_axis,
    )
    for each in (mapped, onward):
        each.rows, each.columns = (rows, columns)[::turn]
    put_before(place, mapped, onward)
    for each in mapped.walk():
        each.location = op.location


def _run_time_inputs(lowering: Lowering, op: StoreOp, place: Operation) -> dict[str, SSAValue]:
    """The store's scalars that are no constants, as a map takes them."""
    factors = {"scale": None if op.per_column else op.scale, "slope": op.leaky_relu}
    inputs = {
        name: each
        for name, each in factors.items()
        if isinstance(each, SSAValue) and constant_of(each) is None
    }
    if constant_of(op.offset) is None:
        offset, builder, (low, high) = lowering.expr(op.offset), lowering.builder, OFFSET_RANGE
        if not lowering.depends_on_data(op.offset):
            bounds = builder.value(offset - low), builder.value(high - low + 1)
            put_before(place, AssertInBoundsOp(*bounds, f"the offset plus {-low}"))
        put_before(place, cast_op := arith.IndexCastOp(builder.value(offset), i32))
        inputs["offset"] = cast_op.result
    return inputs


def _conversion(op: StoreOp, inputs: dict[str, SSAValue]) -> Block:
    """The region of the map that takes the place of a store's conversion."""
    block = Block(arg_types=map(lane_type_of, inputs.values()))
    lanes = dict[str, SSAValue](zip(inputs, block.args, strict=True))
    for name, each in lanes.items():
        each.name_hint = name
    conversion = Conversion(op.relu, op.scale, offset=op.offset, leaky_relu=op.leaky_relu)
    with ImplicitBuilder(block):
        YieldOp(converted(conversion, op.dst_window.pointer.element, lanes))
    return block


def converted(conversion: Conversion, result: Element, lanes: Mapping[str, SSAValue]) -> SSAValue:
    """What the copy-out would make of one sum, if it kept all the bits of its scales.

    `lanes` has the "sum", and each of "scale", "slope" and "offset" that is no constant. The ops go
    to the implicit builder.
    """

    def lane(name: str, given: SSAValue | float | None) -> SSAValue:
        return lanes.get(name) or number(1 if given is None else cast(float, constant_of(given)))

    if result is Element.INT32:  # It takes no scale, and an f32 would round it.
        if not conversion.relu:
            return lanes["sum"]
        return arith.MaxSIOp(lanes["sum"], arith.ConstantOp(IntegerAttr(0, i32))).result
    total, scale = as_f32(lanes["sum"]), lane("scale", conversion.scale)
    value, slope = times(total, scale), conversion.leaky_relu
    if conversion.relu or slope is not None:
        is_negative = arith.CmpfOp(total, zero := number(0), "olt")
        leak = zero if conversion.relu else times(total, times(lane("slope", slope), scale))
        value = arith.SelectOp(is_negative, leak, value).result
    if limits := SATURATIONS.get(result):
        value = rounded(value)
        if "offset" in lanes or constant_of(conversion.offset or 0):
            offset = lane("offset", conversion.offset)
            offset = _wrapped(offset) if "offset" in lanes else offset
            value = plus(clamped(value, -limits.first_clamp, limits.first_clamp - 1), offset)
    elif lanes["sum"].type != f32:
        value = clamped(value, -LARGEST_FLOATS[result], LARGEST_FLOATS[result])
    return narrowed(value, result)


def _wrapped(offset: SSAValue) -> SSAValue:
    """A run-time offset as the config word holds it, in nine bits with a sign."""
    unused = arith.ConstantOp(IntegerAttr(32 - OFFSET_MASK.bit_length(), i32))
    return as_f32(arith.ShRSIOp(arith.ShLIOp(offset, unused), unused).result)
