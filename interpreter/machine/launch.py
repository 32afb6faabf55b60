"""Runs the blocks of a launch one after another, and finds hangs when nothing can advance."""

from collections.abc import Callable, Generator

from ...dialect.diagnostics import Location, Report
from ...dialect.target import hazards
from ...dialect.target.hardware import DEFAULT_SOC, CoreKind, Cores, Soc
from ..progress import stage
from .core import Chip, Core, Shared
from .findings import Findings
from .pipes import PipeState
from .semantics import Semantics


class Machine:
    def __init__(
        self,
        report: Report,
        soc: Soc = DEFAULT_SOC,
        *,
        shared_lines: bool = True,
        new_core: Callable[[Shared, Chip, CoreKind, int], Core] | None = None,
        semantics: Semantics | None = None,
    ) -> None:
        """With `shared_lines`, a core may reach a call for the other kind, if that one does too."""
        self._report, self._soc, self._shared_lines = report, soc, shared_lines
        self._new_core, self._semantics = new_core or Core, semantics or Semantics()

    def launch(self, cores: Cores, blocks: int, location: Location) -> Generator[Core]:
        """Yields each core in turn, for the driver to run the kernel's body on it."""
        findings = Findings(self._report)
        if problem := hazards.launch_problem(cores, blocks, self._soc):
            findings.add(location, problem)
            return
        with stage("simulating", blocks) as progress:
            shared = Shared(findings, cores, progress, self._semantics)
            try:
                yield from self._run(shared)
            finally:
                # Even a launch that its driver abandons ends before the next one starts.
                for memory in shared.global_memories:
                    memory.forget_regions()

    def _run(self, shared: Shared) -> Generator[Core]:
        findings, cores, blocks = shared.findings, shared.kernel, shared.progress.blocks
        idle: list[Core] = []
        running: list[Core] = []
        for block in range(blocks):
            if not idle:
                chip = Chip()
                idle = [self._new_core(shared, chip, *member) for member in cores.members]
            idle[0].chip.power_on()
            for core in idle:
                core.start(block)
                running.append(core)
                yield core
            # A block that meets the others at a barrier has to stay until they have all run.
            if shared.flags.joins_blocks and block < blocks - 1:
                idle = []
            else:
                _finish(findings, running)
                running = []
            shared.progress.blocks_done += 1
        shared.flags.report_leftovers()
        for use, problems in shared.ignored.items():
            for problem in () if self._shared_lines and use in shared.reached else problems:
                findings.add(use.location, problem)


def _finish(findings: Findings, cores: list[Core]) -> None:
    pipes = [pipe for core in cores for pipe in core.pipes.values()]
    while stuck := _advance(pipes):
        causes = [(hang, pipe) for pipe in stuck if (hang := pipe.queue[0].hang())]
        (_, location, problem), pipe = min(causes, key=lambda cause: cause[0][:2])
        findings.add_hang(location, problem)
        pipe.queue.popleft().run(pipe)
    for core in cores:
        core.finish()
    for pipe in pipes:
        pipe.is_retired = True
    for flags in {core.chip.unit_flags for core in cores}:
        flags.report_leftovers(findings)


def _advance(pipes: list[PipeState]) -> list[PipeState]:
    """Runs every task that can run, and returns the pipes that still hold work."""
    while sum(pipe.advance() for pipe in pipes):
        pass
    return [pipe for pipe in pipes if pipe.queue]
