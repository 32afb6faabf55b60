"""An op class for each instruction, such as `SetPrequantOp`, generated from its description.

Type checkers read `instruction_ops.pyi` instead, which `python docs/generate.py` writes.
"""

from .ops import OPS

globals().update({op.__name__: op for op in OPS.values()})
__all__ = [op.__name__ for op in OPS.values()]  # pyright: ignore[reportUnsupportedDunderAll]
