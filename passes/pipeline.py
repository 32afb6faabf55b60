"""The lowering as a whole, and each of its steps as a pass of its own."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..dialect.diagnostics import pass_report
from ..dialect.target.quant import Scales
from .levels import Level, level_of
from .lower_tiles import WithPolicy, lower_tiles
from .schedule.product import Product
from .tile.matmul import write_tiles
from .verify import VerifyPass
from .verify.ops import add_findings
from .verify.target import part_findings


def products_in(module: ModuleOp, scales: Scales) -> list[Product]:
    """Replaces each function in linalg by an empty kernel, and says what that has to do."""
    with pass_report() as report:
        add_findings(part_findings(module), report)
    if level_of(module) is not Level.LINALG:
        return []
    from .match import products  # Tile programs do without it.

    return products(module, scales)


@dataclass(frozen=True)
class LowerPass(WithPolicy):
    """Lower linalg and tile programs to instructions, and verify those."""

    name: ClassVar[str] = "ascend-lower"

    allow_unproved: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        MatchPass(self.scales).apply(ctx, op)
        lower_tiles(op, Scales(self.scales))
        VerifyPass(self.allow_unproved).apply(ctx, op)


@dataclass(frozen=True)
class MatchPass(WithPolicy):
    """Turn each function in linalg into a tile program."""

    name: ClassVar[str] = "ascend-match-linalg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for product in products_in(op, Scales(self.scales)):
            write_tiles(product)
