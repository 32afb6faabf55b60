"""Prints an `ascend.vector` as one `__simd_vf__` function, and the call of that function."""

from collections.abc import Callable
from contextlib import nullcontext

from ..dialect.arguments import Argument, constant_of
from ..dialect.target.elements import Element
from ..dialect.target.hardware import Space, ceil_div
from ..dialect.target.instruction import Api
from ..dialect.target.instructions.vector import Port
from ..dialect.target.lanes import LANES, REDUCTIONS, Primitive, Stage
from ..dialect.target.operands import Pointer
from ..dialect.vector.op import VectorOp
from .expressions import Expression, Precedence, cast
from .names import Names
from .pointers import advanced, pointer_c_type
from .vector_registers import ALL, RegisterPrinter, takes_scalar
from .writer import Writer

_SIZE_TYPES = {"rows": "uint16_t", "columns": "uint32_t"}
_OWN_NAMES = (ALL, *_SIZE_TYPES, "row", "part", "parts", "left", "tail", "pairs", "pair_tail")


def _run_time_sizes(op: VectorOp) -> dict[str, Argument]:
    sizes = {name: op.arguments[name] for name in _SIZE_TYPES}
    return {name: size for name, size in sizes.items() if constant_of(size) is None}


def _ports(op: VectorOp) -> list[Port]:
    return [*op.instruction.outputs, *op.instruction.inputs]


def _c_type(port: Port) -> str:
    if port.axes is None:
        return "float" if port.element is Element.F32 else "int32_t"
    return pointer_c_type(Pointer(Space.UB, port.element))


def write_vector_call(
    op: VectorOp, name: str, value_of: Callable[[Argument], Expression], names: Names, out: Writer
) -> None:
    arguments: list[Expression] = []
    operands, sizes = op.ports, _run_time_sizes(op)
    if 0 in (constant_of(op.rows), constant_of(op.columns)):
        return
    for port in _ports(op):
        operand = operands[port.name]
        value = value_of(operand.value)
        if port.axes is not None:
            value = advanced(value, Pointer(Space.UB, port.element), value_of(operand.offset))
        arguments.append(cast(value, _c_type(port)))
    arguments += (cast(value_of(size), _SIZE_TYPES[each]) for each, size in sizes.items())
    # An empty function would still load its broadcasts, and store its reductions.
    tests = " && ".join(f"{value_of(each).operand(Precedence.SUM)} > 0" for each in sizes.values())
    with out.braces(f"if ({tests})") if tests else nullcontext():
        saved = names.fresh("saved_ctrl")
        out.line(f"const uint64_t {saved} = set_vector_modes();")
        out.listing(f"{name}(", [each.text for each in arguments], ");")
        out.line(f"asc_set_ctrl({saved});")


class VectorFunctionPrinter:
    """Both loops are in the form that becomes a hardware loop: a `uint16_t` counter from 0."""

    def __init__(self, op: VectorOp, api: Api, out: Writer) -> None:
        self._op, self._out, self._description = op, out, op.instruction
        self._program = op.instruction.program()
        names = Names(_OWN_NAMES)
        self._parameters = {
            name: names.fresh(each.value.name_hint or name) for name, each in op.ports.items()
        }
        self._registers = RegisterPrinter(api, names, out)
        steps = self._program.steps
        self._reductions = [each for each in steps if each.primitive in REDUCTIONS]
        self._in_registers = {
            *self._program.results,
            *(
                each
                for step in steps
                for each in step.operands[: 1 if takes_scalar(step) else None]
            ),
        }

    def write(self, name: str) -> None:
        op, out = self._op, self._out
        declared = [f"{_c_type(each)} {self._parameters[each.name]}" for each in _ports(op)]
        declared += (f"{_SIZE_TYPES[each]} {each}" for each in _run_time_sizes(op))
        out.listing(f"__simd_vf__ inline void {name}(", declared, ")")
        with out.braces():
            self._write_sizes()
            out.line(f"vector_bool {ALL} = asc_create_mask_b32(PAT_ALL);")
            self._write_stage(Stage.ONCE)
            with out.braces("for (uint16_t row = 0; row < rows; ++row)"):
                self._write_stage(Stage.ROW_START)
                for each in self._reductions:
                    self._registers.start_gathering(each)
                out.line("uint32_t left = columns;")
                with out.braces("for (uint16_t part = 0; part < parts; ++part)"):
                    self._write_masks()
                    self._write_stage(Stage.REGISTER)
                    for each in self._reductions:
                        self._registers.gather(each, "tail")
                self._write_stage(Stage.ROW_END)
        out.blank()

    def _write_sizes(self) -> None:
        for name, c_type in _SIZE_TYPES.items():
            if (size := constant_of(self._op.arguments[name])) is not None:
                self._out.line(f"const {c_type} {name} = {size};")
        parts: object = f"(columns + {LANES - 1}) / {LANES}"
        if isinstance(columns := constant_of(self._op.columns), int):
            parts = ceil_div(columns, LANES)
        self._out.line(f"const uint16_t parts = {parts}; // The registers of a row.")

    def _write_masks(self) -> None:
        out = self._out
        if any(each.element is Element.INT4 for each in self._description.outputs):
            # A lane of a packed store of int4 is a pair, so a register fills half of them.
            out.line("uint32_t pairs = left >> 1;")
            out.line("vector_bool pair_tail = asc_update_mask_b32(pairs);")
            self._registers.call("and", "pair_tail", "pair_tail", "asc_create_mask_b32(PAT_H)", ALL)
        out.line("vector_bool tail = asc_update_mask_b32(left);")

    def _write_stage(self, stage: Stage) -> None:
        """The steps of a stage, and then its stores, so that an output may replace an input."""
        for step in self._program.steps:
            if step.stage is not stage or step not in self._in_registers:
                continue
            if step.primitive in (Primitive.LOAD, Primitive.SCALAR):
                port = self._description.inputs[step.literal]
                hint = self._op.body.block.args[step.literal].name_hint or "input"
                self._registers.load(step, port, hint, self._address(port))
            else:
                self._registers.compute(step)
        for port, result in zip(self._description.outputs, self._program.results, strict=True):
            if stage is (Stage.REGISTER if port.spans_columns else Stage.ROW_END):
                mask = "pair_tail" if port.element is Element.INT4 else "tail"
                self._registers.store(result, port, self._address(port), mask)

    def _address(self, port: Port) -> str:
        per_unit = 2 if port.element is Element.INT4 else 1  # C++ counts int4 in bytes.
        steps = {"row": port.pitch * port.spans_rows, "part": LANES * port.spans_columns}
        terms = [
            counter if step == per_unit else f"{counter} * {step // per_unit}"
            for counter, step in steps.items()
            if step
        ]
        return " + ".join([self._parameters[port.name], *terms])
