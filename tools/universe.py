"""What xDSL's plug-in entry point offers to `xdsl-opt`: the dialect, the passes and the target."""

from collections.abc import Callable
from typing import TypeVar

from xdsl.ir import Dialect
from xdsl.universe import Universe
from xdsl.utils.target import Target

from ..passes import PASSES

_Step = TypeVar("_Step")


def _dialect() -> Dialect:
    from ..dialect.definition import Ascend

    return Ascend


def _asc() -> type[Target]:
    from ..codegen import AscTarget

    return AscTarget


def _for_xdsl_opt(load: Callable[[], type[_Step]], method: str) -> Callable[[], type[_Step]]:
    def load_adapted() -> type[_Step]:
        from .cli.xdsl_opt import with_plain_errors

        return with_plain_errors(load(), method)

    return load_adapted


TARGETS: dict[str, Callable[[], type[Target]]] = {"asc": _asc}

UNIVERSE = Universe(
    all_dialects={"ascend": _dialect},
    all_passes={name: _for_xdsl_opt(load, "apply") for name, load in PASSES.items()},
    all_targets={name: _for_xdsl_opt(load, "emit") for name, load in TARGETS.items()},
)
