"""Each instruction runs on a kind of core that has it, and on no other."""

from collections.abc import Generator
from dataclasses import dataclass

from xdsl.dialects import func, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.analysis.cores import arms_on, core_kinds
from ...dialect.analysis.slicing import callee_of
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.kernel import CORE, KernelFunction, kernels_of
from ...dialect.ops import InstructionOp
from ...dialect.target.hardware import CoreKind
from .check import Check, Findings
from .ops import note

NO_KERNEL = Kind("no-kernel", Severity.ERROR, "No kernel runs a function, or the file has none.")

_MAKE_A_KERNEL = f"add 'attributes {{{CORE} = #ascend.core<aic>}}' to make a kernel"

Chain = tuple[func.CallOp, ...]


def no_kernel() -> Problem:
    return NO_KERNEL("the file has no kernel", _MAKE_A_KERNEL)


@dataclass(frozen=True)
class PlacementPass(Check):
    """Check which cores reach each instruction, through branches and calls."""

    name = "ascend-verify-placement"

    def findings(self, module: ModuleOp) -> Findings:
        kernels = kernels_of(module)
        reached: set[InstructionOp] = set()
        for kernel in kernels:
            for core in core_kinds(kernel):
                for op, chain in _instructions(kernel.function, core, (), set()):
                    reached.add(op)
                    for problem in _problems(op, core, kernel):
                        yield op, problem._replace(notes=_path(chain, kernel, core))
        called = {function for kernel in kernels for function in kernel.functions}
        for function in (op for op in module.ops if isinstance(op, func.FuncOp)):
            idle = [o for o in function.walk() if isinstance(o, InstructionOp) and o not in reached]
            if function in called:
                fix = (
                    "make the kernel #ascend.core<mix>, or move it out of the is_aic or is_aiv arm"
                )
                yield from ((op, faults.WRONG_CORE(f"no core runs {op.name}", fix)) for op in idle)
            elif idle:
                message = f"no kernel calls @{function.sym_name.data}, so no core runs it"
                first = note(idle[0], f"it holds {idle[0].name}")
                fix = f"call it, remove it, or {_MAKE_A_KERNEL}" if kernels else _MAKE_A_KERNEL
                yield function, NO_KERNEL(message, fix, first)


def _instructions(
    holder: Operation, core: CoreKind, chain: Chain, seen: set[func.FuncOp]
) -> Generator[tuple[InstructionOp, Chain]]:
    """Each instruction that the core reaches, with the first chain of calls that leads there."""
    regions = arms_on(core, holder) if isinstance(holder, scf.IfOp) else holder.regions
    for op in (op for region in regions for block in region.blocks for op in block.ops):
        if isinstance(op, InstructionOp):
            yield op, chain
        elif isinstance(op, func.CallOp) and (callee := callee_of(op)) not in seen:
            seen.add(callee)
            yield from _instructions(callee, core, (op, *chain), seen)
        elif op.regions:
            yield from _instructions(op, core, chain, seen)


def _problems(op: InstructionOp, core: CoreKind, kernel: KernelFunction) -> list[Problem]:
    if core in op.instruction.runs_on:
        call = op.known_call()
        problems = list(call.issued(core, kernel.cores, {}).problems())
        # The op's own verifier has reported those that need no core.
        own = list(call.problems()) if problems else []
        return [each for each in problems if each not in own]
    (home,) = op.instruction.runs_on
    keyword = home.name.lower()
    fix = f"put it under an scf.if on ascend.is_{keyword}"
    if home not in core_kinds(kernel):
        fix = f"make the kernel #ascend.core<{keyword}>, or make it <mix> and {fix}"
    message = f"{op.name} needs a {home.value}, but a {core.value} reaches it and does nothing"
    return [faults.WRONG_CORE(message, fix)]


def _path(chain: Chain, kernel: KernelFunction, core: CoreKind) -> tuple[Note, ...]:
    calls = (note(call, f"{call.callee} is called here") for call in chain)
    return *calls, note(kernel.function, f"@{kernel.name} runs on a {core.value}")
