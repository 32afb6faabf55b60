"""The host functions that size the workspace, and that check a call and queue its kernels."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ..dialect.assertions import RequireOp
from ..dialect.diagnostics import Report
from ..dialect.kernel import MAX_SIZE, Launch, Parameter, Size
from ..dialect.launch_plan import refuses_overflow
from ..dialect.launcher import LauncherFunction
from ..dialect.scalars import width_of
from ..dialect.size_formulas import parse_formula
from ..dialect.target.instruction import Api
from .arithmetic import may_wrap, scalar_expression
from .body import Body, Unit
from .expressions import INT64, Expression, IntegerRange, Precedence, binary, number
from .launcher import WORKSPACE, WORKSPACE_BYTES, Launcher, declarations, host_type
from .names import Names
from .pointers import host_element
from .writer import Writer

SIZES = IntegerRange(0, MAX_SIZE)
WORKSPACE_ADDRESS_MULTIPLE = 8
"""The bytes of the widest element."""

_LAST_ERROR = "aclrtGetLastError(ACL_RT_THREAD_LEVEL)"
_OVERFLOW_TESTS: dict[type[Operation], str] = {
    arith.AddiOp: "__builtin_add_overflow",
    arith.SubiOp: "__builtin_sub_overflow",
    arith.MuliOp: "__builtin_mul_overflow",
}


def write_launch_function(launcher: Launcher, namespace: str, out: Writer) -> None:
    if isinstance(launcher.function, LauncherFunction):
        _write_workspace_functions(launcher, launcher.function, out)
    declared = declarations(launcher.parameters)
    out.listing(f'extern "C" aclError {launcher.name}(', ["aclrtStream stream", *declared], ")")
    with out.braces():
        _LaunchBody(launcher, out).write(namespace)
    out.blank()


def _write_workspace_functions(launcher: Launcher, function: LauncherFunction, out: Writer) -> None:
    declared = declarations(launcher.size_parameters)
    body = _HostBody(launcher, "return -1;", out)
    offsets, end = map(body.names.fresh, ("offsets", "end"))
    out.comment("Gives the workspace's size, or -1, and the offset of each of its parts.")
    out.listing(f"static int64_t {launcher.layout}(", [*declared, f"int64_t* {offsets}"], ")")
    with out.braces():
        body.enter()
        body.write_ops(function.layout_ops)
        out.line(f"int64_t {end} = 0;")
        for position, slot in enumerate(function.slots):
            out.comment(", then ".join(e.name for e in sorted(slot, key=lambda e: e.life.start)))
            out.line(f"{offsets}[{position}] = {end};")
            for each in slot:
                given = [end, f"{offsets}[{position}]", body.count(each.shape), each.element.bits]
                out.listing(f"{end} = extend_workspace(", [*map(str, given)], ");")
        if not function.slots:
            out.line(f"(void){offsets};")
        out.line(f"return {end};")
    out.blank()
    out.listing(f'extern "C" int64_t {launcher.workspace_size}(', declared, ")")
    with out.braces():
        out.line(f"int64_t {offsets}[{max(1, len(function.slots))}];")
        out.listing(f"return ::{launcher.layout}(", [*launcher.sizes.values(), offsets], ");")
    out.blank()


class _HostBody:
    """Prints scalar ops and checks in a host function. A failed check executes `refusal`."""

    def __init__(self, launcher: Launcher, refusal: str, out: Writer) -> None:
        self.launcher, self._refusal, self.out = launcher, refusal, out
        own = (each.name for each in launcher.parameters)
        self.names = Names(["stream", *launcher.names, *own])
        self._sizes: dict[Size, Expression] = {
            size: Expression(name, "int64_t", SIZES) for size, name in launcher.sizes.items()
        }
        """The sizes that are known to be in range."""
        self._body = self._new_body()

    def _new_body(self) -> Body:
        return Body(Unit({}, Api.PORTABLE, {}, Report()), self.names, self.out)

    def refuse_if(self, condition: str) -> None:
        self.out.line(f"if ({condition}) {self._refusal}")

    def enter(self) -> None:
        """Checks the sizes, and makes them and the scalar parameters known."""
        function = self.launcher.function
        for size in self.launcher.sizes.values():
            self.refuse_if(f"{size} < 0 || {size} > {MAX_SIZE:#x}")
        for text in function.derived_sizes:
            terms = [self.count(each) for each in parse_formula(text)]
            self._admit(text, reduce(_sum, terms), "result_size")
        for parameter in function.parameters:
            self._body.shapes[parameter.value] = [*map(self.size, parameter.shape)]
            if not parameter.pointer:
                self._body.values[parameter.value] = self.scalar(parameter)

    def scalar(self, source: Parameter | SSAValue) -> Expression:
        if not isinstance(source, Parameter):
            return self.size(source)
        bounds = IntegerRange.of_width(width_of(source.value.type))
        return Expression(self.launcher.name_of(source), host_type(source), bounds)

    def size(self, size: Size) -> Expression:
        if isinstance(size, SSAValue):
            return self._sizes.get(size, self._body.values[size])
        return number(size) if isinstance(size, int) else self._sizes[size]

    def count(self, shape: Sequence[Size]) -> Expression:
        """The product of sizes. It is negative if one of them is, and it saturates."""
        return reduce(_product, map(self.size, shape)) if shape else number(1)

    def _admit(self, size: Size, value: Expression, hint: str) -> None:
        """Refuses a run-time size that is out of range."""
        if not value.bounds.within(SIZES):
            if not value.text.isidentifier():
                self.out.line(f"const int64_t {(name := self.names.fresh(hint))} = {value};")
                value = Expression(name, "int64_t", value.bounds)
            tests = [f"{value} < 0"] * (value.bounds.low < 0) + [f"{value} > {MAX_SIZE:#x}"]
            self.refuse_if(" || ".join(tests))
            value = value._replace(bounds=SIZES)
        self._sizes[size] = value

    def write_ops(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if refuses_overflow(self.launcher.function, op):
                self._write_exact(op)
            else:
                self._write_op(op, self._body)

    def _write_op(self, op: Operation, body: Body) -> None:
        if isinstance(op, RequireOp):
            self.refuse_if(f"!{body.values[op.condition].operand(Precedence.ATOM)}")
        else:
            body.statement(op)

    def _write_exact(self, op: Operation) -> None:
        body, result = self._body, op.results[0]
        operands = [body.values[each] for each in op.operands]
        if not may_wrap(op, operands):
            body.statement(op)
        elif test := _OVERFLOW_TESTS.get(type(op)):
            self.out.line(f"int64_t {(variable := body.variable(result))};")
            self.refuse_if(f"{test}({operands[0]}, {operands[1]}, &{variable})")
        else:
            body.define(result, scalar_expression(op, operands))
            self.refuse_if(f"{body.values[result]} != {operands[0].operand(Precedence.SUM)}")

    def check_launch(self, launch: Launch) -> None:
        """Checks the sizes that a kernel is given, and then its requirements."""
        for name, size in launch.sizes.items():
            if isinstance(size, SSAValue) and size not in self._sizes:
                self._admit(size, self.size(size), size.name_hint or name)
        body = self._new_body()
        for parameter, source in zip(launch.kernel.parameters, launch.arguments, strict=True):
            body.shapes[parameter.value] = [*map(self.size, launch.shape_of(parameter))]
            if not parameter.pointer:
                body.values[parameter.value] = self.scalar(source)
        for op in launch.kernel.launch_checks:
            self._write_op(op, body)


class _LaunchBody(_HostBody):
    def __init__(self, launcher: Launcher, out: Writer) -> None:
        super().__init__(launcher, "return ACL_ERROR_INVALID_PARAM;", out)

    def write(self, namespace: str) -> None:
        function, out = self.launcher.function, self.out
        self.enter()
        if isinstance(function, LauncherFunction):
            self.write_ops(function.launch_checks)
        for launch in function.launches:
            self.check_launch(launch)
        if vector_cores := [e.cores.vector * e.blocks for e in function.kernels if e.cores.mixed]:
            self.refuse_if(f"lacks_vector_cores({max(vector_cores)})")
        temporaries: Mapping[SSAValue, Expression] = {}
        if isinstance(function, LauncherFunction):
            self._check_counts(function)
            temporaries = self._divide_workspace(function)
        out.line(f"(void){_LAST_ERROR}; // Clears the error of any earlier call.")
        if any(each.pointer and not each.is_written for each in self.launcher.passed):
            subject = "The kernels do" if len(function.kernels) > 1 else "The kernel does"
            out.comment(f"The C API takes no pointers to const. {subject} not write to these.")
        status = self.names.fresh("status")
        for position, launch in enumerate(function.launches):
            if position:
                out.line(f"if (aclError {status} = {_LAST_ERROR}) return {status};")
            kernel = launch.kernel
            pairs = zip(kernel.parameters, launch.arguments, strict=True)
            given = [self._argument(*each, temporaries) for each in pairs if each[0].is_on_device]
            sizes = (self.size(each).text for each in launch.sizes.values())
            entry = f"{namespace}::{self.launcher.launcher_of(kernel).entry}"
            out.listing(f"{entry}<<<{kernel.blocks}, 0, stream>>>(", [*given, *sizes], ");")
        out.line(f"return {_LAST_ERROR};")

    def _check_counts(self, function: LauncherFunction) -> None:
        counts = ((self.count(e.given), self.count(e.taken)) for e in function.count_checks)
        for condition in dict.fromkeys(f"{given} != {taken}" for given, taken in counts):
            self.refuse_if(condition)

    def _divide_workspace(self, function: LauncherFunction) -> dict[SSAValue, Expression]:
        """Checks the workspace, and gives a pointer to each temporary."""
        out, launcher = self.out, self.launcher
        offsets, needed = map(self.names.fresh, ("offsets", "needed"))
        out.blank()
        out.line(f"int64_t {offsets}[{max(1, len(function.slots))}];")
        opening = f"const int64_t {needed} = ::{launcher.layout}("
        out.listing(opening, [*launcher.sizes.values(), offsets], ");")
        self.refuse_if(
            f"{needed} < 0 || {WORKSPACE_BYTES} < {needed} || ({needed} && !{WORKSPACE})"
        )
        self.refuse_if(f"reinterpret_cast<uint64_t>({WORKSPACE}) % {WORKSPACE_ADDRESS_MULTIPLE}")
        slots = {each.op: at for at, slot in enumerate(function.slots) for each in slot}
        pointers: dict[SSAValue, Expression] = {}
        for value, each in function.temporaries.items():
            name, c_type = self.names.fresh(each.name), f"{host_element(each.element)}*"
            address = f"static_cast<char*>({WORKSPACE}) + {offsets}[{slots[each.op]}]"
            out.line(f"{c_type} {name} = reinterpret_cast<{c_type}>({address});")
            pointers[value] = Expression(name, c_type)
        out.blank()
        return pointers

    def _argument(
        self,
        parameter: Parameter,
        source: Parameter | SSAValue,
        temporaries: Mapping[SSAValue, Expression],
    ) -> str:
        if not parameter.pointer:
            return self.scalar(source).text
        if isinstance(source, Parameter):
            text, c_type = self.launcher.name_of(source), host_type(source)
            text = text if source.is_written else f"const_cast<{c_type}>({text})"
        else:
            text, c_type = temporaries[source][:2]
        wanted = host_type(parameter)
        return text if c_type == wanted else f"reinterpret_cast<{wanted}>({text})"


def _product(left: Expression, right: Expression) -> Expression:
    bounds = IntegerRange(left.bounds.low * right.bounds.low, left.bounds.high * right.bounds.high)
    return _saturating(left, "*", right, "size_product", bounds)


def _sum(left: Expression, right: Expression) -> Expression:
    bounds = IntegerRange(left.bounds.low + right.bounds.low, left.bounds.high + right.bounds.high)
    return _saturating(left, "+", right, "size_sum", bounds)


def _saturating(
    left: Expression, symbol: str, right: Expression, function: str, bounds: IntegerRange
) -> Expression:
    """The plain operator if the result's `bounds` allow it, and else the support function."""
    is_natural = min(left.bounds.low, right.bounds.low) >= 0
    if is_natural and bounds.within(INT64):
        if bounds.low == bounds.high:
            return number(bounds.low)
        if "int64_t" in (left.c_type, right.c_type):
            return binary(left, symbol, right, "int64_t", bounds)
    bounds = IntegerRange(0 if is_natural else -1, INT64.high)
    return Expression(f"{function}({left}, {right})", "int64_t", bounds)
