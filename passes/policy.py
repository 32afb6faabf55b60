"""The option that every pass of the lowering takes."""

from abc import ABC
from dataclasses import dataclass, field
from typing import Literal

from xdsl.passes import ModulePass

from ..dialect.target.quant import Scales


@dataclass(frozen=True)
class LoweringPass(ModulePass, ABC):
    """A step of the lowering, or several. All take `scales`, so a script can give it to each."""

    scales: Literal["nearest", "truncate", "exact"] = field(default="exact", kw_only=True)
    """What becomes of a scale that does not fit the copy-out's 10 mantissa bits."""

    @property
    def policy(self) -> Scales:
        return Scales(self.scales)
