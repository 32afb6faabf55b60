"""What to say about a fault in a vector function. vector_runtime/ notices each."""

from ...dialect import faults
from ...dialect.diagnostics import Kind, Location, Note, Problem, Severity
from ..machine import Array

MISSING_BARRIER = Kind(
    "missing-barrier", Severity.ERROR, "Nothing orders two accesses in one vector function."
)

_BARRIER_NAMES = ("VLD", "VST")
_VERBS = ("reads", "writes")
_CTRL_BITS = {
    48: "set bit 48 to keep inf and NaN, or clear it to saturate",
    50: "set bit 50 to keep an fp8 NaN, or clear it to get 0",
    53: "set bit 53 to saturate integer arithmetic, or clear it to wrap",
    59: "set bit 59 to wrap casts to integers, or clear it to saturate",
    60: "clear bit 60 to let each cast's _sat suffix decide",
}


def missing_barrier(
    array: Array,
    later: tuple[str, int],
    earlier: tuple[str, int],
    earlier_at: Location,
    *,
    same_register: bool,
) -> Problem:
    """Each access is its call, and whether it writes."""
    (call, writes), (other, other_writes) = later, earlier
    message = (
        f"{call} {_VERBS[writes]} bytes of {array} that an earlier {other} "
        f"{_VERBS[other_writes]}, and a vector function runs out of order"
    )
    fix = f"put asc_mem_bar({_BARRIER_NAMES[other_writes]}_{_BARRIER_NAMES[writes]}) between them"
    note = Note(earlier_at, "the earlier access is here")
    if not same_register:
        return MISSING_BARRIER(message, fix, note)
    # The manual exempts these, but which variables share a register is the compiler's choice.
    return faults.UNCONFIRMED(f"{message}; only their use of one register orders them", fix, note)


def depends_on_ctrl(call: str, bits: int) -> Problem:
    unset = [bit for bit in _CTRL_BITS if bits >> bit & 1]
    names = " and ".join(f"CTRL[{bit}]" for bit in unset)
    return faults.NO_INIT(
        f"a result of {call} overflows or is NaN, so it depends on {names}, "
        "which the kernel never set",
        f"call asc_set_ctrl before the function: {'; '.join(_CTRL_BITS[bit] for bit in unset)}",
    )


def undefined_reduction(call: str, origin: Note | None) -> Problem:
    return faults.UNWRITTEN(
        f"{call} reduces lanes that are undefined",
        "switch them off in the mask, or replace them with asc_select",
        *([origin] if origin else []),
    )


def outside_function(call: str) -> Problem:
    return faults.WRONG_CORE(
        f"{call} is a register call, but no vector function is running",
        "move it into a __simd_vf__ function, or a __simd_callee__ helper of one",
    )


def inside_function(call: str) -> Problem:
    return faults.WRONG_CORE(
        f"a vector function calls {call}",
        "call it from the kernel",
        note="a vector function may use only register calls and __simd_callee__ helpers",
    )


def on_cube_core(name: str) -> Problem:
    return faults.WRONG_CORE(
        f"the vector function {name} is called on a cube core",
        "call it in a __vector__ kernel, or in a mixed kernel under ASC_IS_AIV",
    )
