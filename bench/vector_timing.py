"""The timing model against the vendor's published vector runs: python bench/vector_timing.py

Each run is rebuilt from the instructions of its source, in the vendor's best-practice examples.
No constant of the model is fitted to them.
"""

from typing import NamedTuple

from xdsl_ascend.dialect.diagnostics import Location
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC, VECTOR_KERNEL, CoreKind, Pipe, Space
from xdsl_ascend.dialect.target.instructions.sync import Lock, Unlock
from xdsl_ascend.dialect.target.instructions.ub_copies import CopyGm2ubAlign, CopyUb2gmAlign
from xdsl_ascend.dialect.target.operands import Pointer
from xdsl_ascend.dialect.target.vector_costs import InstructionMix, function_cost
from xdsl_ascend.interpreter.machine import Array
from xdsl_ascend.interpreter.timing import Chip, Profile, Recorder, Recording

CORES, ELEMENTS, REGISTER = 64, 8192 * 8192, 256
HERE = Location(__file__)

SUM = InstructionMix(occupancy=1, loads=2, stores=1)
GELU = InstructionMix(occupancy=6 + 4 + 4, loads=1, stores=1)
TAIL = InstructionMix(occupancy=4 + 4, loads=1, stores=1)
"""Four simple instructions and an exp."""
FUSED = GELU._replace(occupancy=GELU.occupancy + TAIL.occupancy)
SOFTMAX_PASS = InstructionMix(occupancy=2 + 2 + 2 + 2 + 8, loads=4, stores=2)
"""Half of the work on a row: fill, gather, reduce, broadcast, then two of exp or of divide."""


class Run(NamedTuple):
    """Work on 8192 x 8192 elements. The times are microseconds."""

    name: str
    loops: tuple[InstructionMix, ...]
    vector: float
    total: float | None = None
    tile: int = 8192
    element: Element = Element.F32
    inputs: int = 1

    @property
    def tiles(self) -> list[int]:
        """The bytes of each tile of one core."""
        share, size = self.element.bytes(ELEMENTS // CORES), self.element.bytes(self.tile)
        return [min(size, share - start) for start in range(0, share, size)]

    def cycles(self, size: int) -> int:
        return function_cost((size // REGISTER, each) for each in self.loops).cycles


RUNS = [
    Run("f16 sum", (SUM,), 11.0, 247.7, 21760, Element.F16, inputs=2),
    Run("GELU", (GELU,), 66.3, 348.9),
    Run("GELU, unrolled", (GELU,), 63.7, 344.4),
    Run("GELU and more, one loop", (FUSED,), 125.2, 324.9),
    Run("GELU and more, two loops", (GELU, TAIL), 94.3, 324.7),
    Run("GELU after a matmul, through GM", (GELU,), 59.9, tile=128 * 256),
    Run("GELU after a matmul, through UB", (GELU,), 60.4, tile=128 * 256),
]
SOFTMAX_CYCLES = {"softmax, row by row": 3413, "softmax, two rows at once": 1785}
"""128 x 128 elements of f32, on one core."""


def total_time(run: Run) -> float:
    """Each core takes its share tile by tile, through two slots for inputs and two for results."""
    recorder = Recorder(Recording(run.name, HERE, DEFAULT_SOC, VECTOR_KERNEL))
    *inputs, out = (Array(str(each), Space.GM, 0, 0, HERE) for each in range(run.inputs + 1))
    gm, ub = Pointer(Space.GM, run.element), Pointer(Space.UB, run.element)
    on_chip, start = (Array("", Space.UB, 0, 0, HERE), 0), 0
    loads = {size: CopyGm2ubAlign(dst=ub, src=gm, burst_len=size) for size in run.tiles}
    stores = {size: CopyUb2gmAlign(dst=gm, src=ub, burst_len=size) for size in run.tiles}

    def each_mutex(call: type[Lock | Unlock], pipe: Pipe, *ids: int) -> None:
        for each in ids:
            recorder.issue(call(on=pipe, mutex_id=each), (), None)

    for block in range(CORES):
        recorder.start(block, CoreKind.AIV, 0)
        for number, size in enumerate(run.tiles):
            loaded, computed = number % 2, 2 + number % 2
            each_mutex(Lock, Pipe.MTE2, loaded)
            for each in inputs:
                recorder.issue(loads[size], (on_chip, (each, start)), each)
            each_mutex(Unlock, Pipe.MTE2, loaded)
            each_mutex(Lock, Pipe.V, loaded, computed)
            recorder.vector_work(run.name, run.cycles(size))
            each_mutex(Unlock, Pipe.V, loaded, computed)
            each_mutex(Lock, Pipe.MTE3, computed)
            recorder.issue(stores[size], ((out, start), on_chip), out)
            each_mutex(Unlock, Pipe.MTE3, computed)
            start += size
    recorder.finish()
    return Profile(Chip(recorder.recording)).microseconds


def vector_times() -> dict[str, tuple[float, float]]:
    """The published and the estimated time of the vector pipe, in microseconds."""
    mhz, softmax = DEFAULT_SOC.mhz, function_cost([(2 * 128, SOFTMAX_PASS)]).cycles
    times = {run.name: (run.vector, sum(map(run.cycles, run.tiles)) / mhz) for run in RUNS}
    return times | {name: (each / mhz, softmax / mhz) for name, each in SOFTMAX_CYCLES.items()}


def main() -> None:
    totals = {run.name: (run.total, total_time(run)) for run in RUNS if run.total}
    for title, times in (("The vector pipe", vector_times()), ("The whole kernel", totals)):
        errors = {name: estimate / published - 1 for name, (published, estimate) in times.items()}
        print(f"{title}: mean error {sum(map(abs, errors.values())) / len(errors):.1%}")
        for name, (published, estimate) in times.items():
            print(f"  {name:32} {published:7.2f} us, estimate {estimate:7.2f}, {errors[name]:+.0%}")


if __name__ == "__main__":
    main()
