"""The one pipeline, which the commands, the Python API and `xdsl-opt` all run.

Each stage is imported when a module needs it, so instruction-level IR loads no lowering.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialect.diagnostics import CompileError, collecting, pass_report
from .levels import Level, level_of
from .policy import LoweringPass
from .verify import VerifyPass


@dataclass(frozen=True)
class LinalgToTilesPass(LoweringPass):
    """Turn each function in linalg into a tile program.

    It runs `ascend-match`, `ascend-schedule` and `ascend-tile`, as far as the module needs them.
    """

    name = "ascend-match-linalg"

    schedule: str = ""
    """Pins for every matmul, in the command line's form: `"tile=128x256,k_l1=512"`."""
    tune: bool = False
    """Whether to rank the likeliest schedules by the timing model."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.run(ctx, op)

    def run(
        self, ctx: Context, module: ModuleOp, observe: Callable[[Level], None] = lambda _: None
    ) -> None:
        """Applies the pipeline. `observe` is called before each stage, with the level it takes."""
        for level, passes in self._stages(module):
            observe(level)
            for each in passes:
                each.apply(ctx, module)

    def _stages(self, module: ModuleOp) -> Generator[tuple[Level, tuple[ModulePass, ...]]]:
        """Each stage is chosen after the one before it has run."""
        if (level := level_of(module)) is Level.LINALG:
            from .match import MatchPass

            yield level, (MatchPass(scales=self.scales),)
        # With no matmul to apply them to, the scheduler refuses its options.
        if level >= Level.MATMUL or self.schedule or self.tune:
            from .schedule import SchedulePass
            from .tile.matmul import TileMatmulPass

            yield Level.MATMUL, (SchedulePass(self.schedule, self.tune, scales=self.scales),)
            yield Level.MATMUL, (TileMatmulPass(),)


@dataclass(frozen=True)
class LowerPass(LinalgToTilesPass):
    """Lower linalg, `ascend.matmul` and tile programs to instructions, and verify those."""

    name = "ascend-lower"

    allow_unproved: bool = False
    """Whether to accept a kernel that is neither proved nor shown to be faulty."""

    def run(
        self, ctx: Context, module: ModuleOp, observe: Callable[[Level], None] = lambda _: None
    ) -> None:
        is_tile_program = level_of(module) is Level.TILES
        is_pinned = self.schedule or any(
            op.name == "ascend.matmul" and "schedule" in op.properties for op in module.walk()
        )
        with pass_report() as report, collecting(report):
            try:
                super().run(ctx, module, observe)
            except CompileError:
                if not (is_tile_program or is_pinned):
                    raise
                from .tile.advice import advise_on_pins, advise_on_tiles

                if is_pinned:
                    advise_on_pins(report)
                if is_tile_program:
                    advise_on_tiles(report)
                raise CompileError(report) from None

    def _stages(self, module: ModuleOp) -> Generator[tuple[Level, tuple[ModulePass, ...]]]:
        has_own_tiles = any(level_of(each) is Level.TILES for each in module.ops)
        yield from super()._stages(module)
        if level_of(module) >= Level.TILES:
            from .lower_tiles import TileSequence, tile_kernels, tile_passes

            kernels = tile_kernels(module)
            passes = tile_passes(self.policy, kernels, is_generated=not has_own_tiles)
            yield Level.TILES, (TileSequence(passes),)
        yield Level.INSTRUCTIONS, (VerifyPass(self.allow_unproved),)
