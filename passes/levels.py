"""The three levels of IR, and which of them a module is at."""

from enum import Enum, auto

from xdsl.dialects.builtin import ModuleOp


class Level(Enum):
    LINALG = auto()
    TILES = auto()
    INSTRUCTIONS = auto()


def level_of(module: ModuleOp) -> Level:
    """The highest that it holds. The lowering is loaded only for a program that needs it."""
    names = {op.name for op in module.walk()}
    if any(name.startswith(("linalg.", "tensor.")) for name in names):
        return Level.LINALG
    return (
        Level.TILES
        if any(name.startswith("ascend.tile.") for name in names)
        else Level.INSTRUCTIONS
    )
