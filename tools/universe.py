"""What xDSL's plug-in entry point offers: the dialect, the passes and the target."""

from collections.abc import Callable

from xdsl.ir import Dialect
from xdsl.universe import Universe
from xdsl.utils.target import Target

from ..passes import PASSES


def _dialect() -> Dialect:
    from ..dialect.definition import ASCEND

    return ASCEND


def _asc() -> type[Target]:
    from ..codegen import AscTarget

    return AscTarget


TARGETS: dict[str, Callable[[], type[Target]]] = {"asc": _asc}

UNIVERSE = Universe(all_dialects={"ascend": _dialect}, all_passes=PASSES, all_targets=TARGETS)
