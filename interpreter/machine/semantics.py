"""What calls do to data, apart from the checks of addresses and order, which need none."""

from collections.abc import Callable, Mapping
from functools import partial

from ...dialect.target.effects import (
    Convert,
    Copy,
    Effect,
    Fill,
    Multiply,
    TransposeNibbles,
    Widen,
)
from . import moves
from .copy_out import copy_out
from .cube import Multiplication
from .moves import Site
from .sums import Accumulators
from .vector import VectorRun
from .views import View

Step = Callable[[], None]

_BINDERS: dict[type[Effect], Callable[..., Step]] = {
    Copy: partial(partial, moves.copy),
    Fill: partial(partial, moves.fill),
    Widen: partial(partial, moves.widen),
    TransposeNibbles: partial(partial, moves.transpose),
    Multiply: Multiplication,
    Convert: partial(partial, copy_out),
}


class Semantics:
    """Moves and computes the bytes of each call as it runs, with the marks of undefined ones."""

    def bind(self, site: Site, effect: Effect, dst: View, *reads: View) -> Step:
        """The step that has the effect each time that the call runs at these addresses."""
        return _BINDERS[type(effect)](site, effect, dst, *reads)

    def bind_function(self, site: Site, views: Mapping[str, View]) -> Step:
        """The same for a vector function, with a view for each of its ports in memory."""
        return VectorRun(site, views)

    def complete_sums(self, accumulators: Accumulators) -> None:
        """Called once a block's pipes have no work left."""
        accumulators.close_all()
