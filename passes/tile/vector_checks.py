"""Whether the vector cores can do what a map, or a copy into or out of UB, asks."""

from collections.abc import Generator

from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.diagnostics import Problem, alternatives
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from ...dialect.tile_map import MapOp
from ...dialect.tiles import LoadOp, StoreOp, Tile, tile_of
from ...dialect.vector.region import ELEMENTS, region_findings
from .context import BAD_TILE

Problems = Generator[Problem]


def map_findings(op: MapOp) -> Generator[tuple[Operation, Problem]]:
    yield from ((op, each) for each in _map_problems(op))
    yield from region_findings(op.body.block)


def _map_problems(op: MapOp) -> Problems:
    rows, columns = op.shape
    for window in op.windows:
        name, tile = window.name, tile_of(window.base)
        if tile.space is not Space.UB:
            fix = "store or load it to a tile in UB first"
            yield BAD_TILE(f"a map works on tiles in UB, but {name} is in {tile.space}", fix)
        elif tile.element not in ELEMENTS:
            message = f"the vector cores cannot compute in {tile.element}"
            yield faults.WRONG_TYPE(message, f"use {alternatives(ELEMENTS)}")
        elif tile.rows not in (1, rows) or tile.columns not in (1, columns):
            message = f"{name} is {_shape(tile)}, which does not broadcast to {rows} x {columns}"
            yield BAD_TILE(message, "give the tiles of a map one size on each axis, or 1")
        elif tile.element is Element.INT4 and tile.columns % 2:
            message = f"{name} holds {tile.element}, so its rows must be whole bytes"
            yield BAD_TILE(message, "give it an even number of columns")
    for place, (output, reduction) in enumerate(zip(op.outputs, op.reductions, strict=True)):
        tile, wanted = tile_of(output), (rows, 1 if reduction else columns)
        if tile[:2] != wanted and tile.rows in (1, rows) and tile.columns in (1, columns):
            message = f"out{place} is {_shape(tile)}, but this map gives {wanted[0]} x {wanted[1]}"
            fix = "give it the map's shape, or one column with 'reduce sum', 'max' or 'min'"
            yield BAD_TILE(message, fix)
    if len(set(op.outputs)) < len(op.outputs):
        yield BAD_TILE("this map writes one tile twice", "give each output a tile of its own")


def load_to_ub_problems(op: LoadOp) -> Problems:
    if op.nz:
        yield BAD_TILE("an array in Nz cannot be loaded to UB", "give the array in rows")
    yield from _transposition_problems(op, tile_of(op.dst))


def store_from_ub_problems(op: StoreOp) -> Problems:
    tile, (space, result) = tile_of(op.src), op.dst_window.pointer
    if tile.element is not result or op.accumulate or not op.conversion.is_plain:
        fix = "compute the epilogue in UB, or apply it on the way there, and keep the type"
        yield BAD_TILE("a tile in UB is stored as it is", fix)
    if space is Space.L1 and op.transposed:
        fix = "transpose it from L1 to L0"
        yield BAD_TILE("a tile in UB cannot be transposed on the way to L1", fix)
    else:
        yield from _transposition_problems(op, tile)


def _transposition_problems(op: LoadOp | StoreOp, tile: Tile) -> Problems:
    if op.transposed and (1 not in tile[:2] or tile.element is Element.INT4):
        message = f"a copy cannot transpose a tile of {_shape(tile)} {tile.element} in UB"
        fix = "transpose one row or one column only, or let a load to L0 transpose the matrix"
        yield BAD_TILE(message, fix)


def _shape(tile: Tile) -> str:
    return f"{tile.rows} x {tile.columns}"
