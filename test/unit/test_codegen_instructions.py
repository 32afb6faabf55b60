"""Every described instruction prints a call that the hand-written host headers accept.

The portable calls are also held against the list of what each CANN release declares.
"""

import csv
import re
from pathlib import Path

import pytest
from xdsl.dialects import func, memref
from xdsl.dialects.builtin import ModuleOp, f32, i1, i64

from xdsl_ascend.codegen import kernel_source
from xdsl_ascend.dialect.attributes import CoreAttr, memref_type
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import CORE
from xdsl_ascend.dialect.ops import OPS, QueryOp
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import MIXED_KERNEL, Space
from xdsl_ascend.dialect.target.instruction import Api
from xdsl_ascend.dialect.target.instructions.loads_to_l1 import SetGm2l1Padding
from xdsl_ascend.dialect.target.operands import REQUIRED, Choice, Flag, PointerOperand, Real
from xdsl_ascend.interpreter.host import run_program

ROOT = Path(__file__).resolve().parents[2]
CALLS_BY_RELEASE = ROOT.parent / "shared/reference/calls-by-release.csv"

# Any one of these run-time values picks a form that only the typed API has.
TYPED_ONLY = {"bias", "enable_nz2dn"}


def kernel_of_every_call(api):
    """Each with literals and with run-time values, for each memory of its first pointer."""
    scalars = [f32, i1, i64]
    elements = [Element.F16, Element.F32]
    types = [*scalars, *(memref_type(Space.GM, each, 512) for each in elements)]
    function = func.FuncOp("every_call", (types, []))
    function.attributes[CORE] = CoreAttr(MIXED_KERNEL)
    block = function.body.block
    real, flag, integer, *arrays = block.args

    def pointer(space, element):
        if space is Space.GM:
            return arrays[elements.index(element)]
        block.add_op(op := memref.AllocOp([], [], memref_type(space, element, 16)))
        return op.memref

    def argument(operand, space, element, run_time):
        match operand:
            case PointerOperand():
                return pointer(space if space in operand.spaces else operand.spaces[0], element)
            case Choice():
                return integer if run_time and not operand.static else next(iter(operand.enum))
            case Real():
                return real if run_time else 0.5
            case Flag():
                return flag if run_time else True
        return integer if run_time else operand.low

    for instruction, op in OPS.items():
        if api is Api.PORTABLE and instruction is SetGm2l1Padding:
            continue
        for space in instruction.pointers[0].spaces if instruction.pointers else [None]:
            for run_time in (False, True):
                arguments = {}
                for name, each in instruction.operands.items():
                    is_optional = each.default not in (REQUIRED, None)
                    if not each.reserved and name not in TYPED_ONLY and run_time >= is_optional:
                        is_sum = Space.L0C in getattr(each, "spaces", ())
                        arguments[name] = argument(each, space, elements[is_sum], run_time)
                block.add_op(op.of(arguments))
    block.add_op(func.ReturnOp())
    return ModuleOp([function])


@pytest.mark.parametrize("api", Api)
def test_every_instruction_builds(api, tmp_path):
    source = kernel_source(kernel_of_every_call(api), api)
    assert source.count("\n    asc_") >= 2 * len(OPS)
    assert max(map(len, source.splitlines())) <= 120
    (tmp_path / "all.asc").write_text(source + "int main() {}\n")
    report = Report()
    assert run_program(tmp_path / "all.asc", report, portable=api is Api.PORTABLE) == 0, str(report)


def calls_in(source):
    """The name and the count of arguments of each call of the C API."""
    code = re.sub(r"//.*|/\*.*?\*/", "", source)
    for call in re.finditer(r"\b(asc_\w+)\(", code):
        depth, commas, end = 1, 0, call.end()
        while depth:
            depth += (code[end] == "(") - (code[end] == ")")
            commas += depth == 1 and code[end] == ","
            end += 1
        yield call[1], commas + (end > call.end() + 1)


def calls_missing_from(release, source):
    with CALLS_BY_RELEASE.open() as file:
        declared = {row["call"]: row[release].split() for row in csv.DictReader(file)}
    return {name for name, count in calls_in(source) if str(count) not in declared.get(name, ())}


@pytest.mark.skipif(not CALLS_BY_RELEASE.exists(), reason="needs the list of each release's calls")
@pytest.mark.parametrize("release", ["9.1.0", "9.2.0-beta.1", "july-2026"])
def test_every_release_declares_the_portable_calls(release):
    portable, integer = (
        kernel_source(kernel_of_every_call(api), api) for api in (Api.PORTABLE, Api.INTEGER)
    )
    queries = " ".join(each.c_expression for each in QueryOp.__subclasses__())
    probe = (ROOT / "examples/probe/probe.asc").read_text()
    assert len(list(calls_in(portable))) >= 2 * len(OPS)
    assert calls_missing_from(release, portable + queries + probe) == set()
    # The first lacks only the count of arguments, and the second the name.
    newer = {"asc_set_gm2l1_nz_para", "asc_set_l0c_copy_nz_para"}
    assert newer <= calls_missing_from(release, integer)
