"""Turns names from the IR into C++ identifiers that cannot collide."""

import re
from collections.abc import Iterable
from itertools import count

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from ..dialect.ops import OFFSET, InstructionOp
from ..dialect.scalars import INDEX
from ..dialect.target.elements import Element
from .support import DEFINITIONS, HOST_DEFINITIONS

_LONGEST = 32

_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return
co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert
decltype default delete do double dynamic_cast else enum explicit export extern false float for
friend goto if import inline int long module mutable namespace new noexcept not not_eq nullptr
operator or or_eq private protected public register reinterpret_cast requires restrict return short
signed sizeof static static_assert static_cast struct switch template this thread_local throw true
try typedef typeid typename typeof union unsigned using virtual void volatile while xor xor_eq
"""
_MACROS = "errno h_errno stdin stdout stderr linux unix i386 math_errhandling sched_priority"
# The vendor's sync calls are macros that expand to the last six.
_API = """
block_idx block_num event_t pipe_t std
set_flag wait_flag pipe_barrier ffts_cross_core_sync get_buf rls_buf
"""
_RESERVED = {
    *f"{_KEYWORDS} {_MACROS} {_API}".split(),
    *(each.c_name for each in Element),
    *DEFINITIONS,
    *HOST_DEFINITIONS,
}
# The API's own prefixes, and those under which POSIX headers define macros in lower case.
_RESERVED_START = re.compile(r"\d|asc[_A-Z]|acl[A-Zr]|(sa|si|sigev|st)_|char\d+_t|wchar_t")


def identifier(hint: str) -> str:
    """A C++ name that starts in lower case, unlike macros, with no doubled or outer underscore."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", hint)[:_LONGEST].strip("_") or "value"
    if name[0].isupper():
        name = name.lower()
    return f"v_{name}" if name in _RESERVED or _RESERVED_START.match(name) else name


def role_of(value: SSAValue) -> str:
    """A hint for a value that has none: what all of its users take it as, or else its kind."""
    roles: set[str] = set()
    for user in (use.operation for use in value.uses):
        if isinstance(user, InstructionOp):
            names = (name for name, each in user.arguments.items() if each is value)
            roles.update("offset" if name.endswith(OFFSET) else name for name in names)
        elif isinstance(user, arith.AddiOp) and user.result.name_hint:
            roles.add(f"{user.result.name_hint}_base")
        else:
            roles.add("end" if isinstance(user, scf.ForOp) and user.ub is value else "")
    if len(roles) > 1 and all("offset" in each for each in roles):
        return "offset"
    kind = "condition" if value.type == i1 else "index" if value.type == INDEX else "value"
    return (roles.pop() if len(roles) == 1 else "") or kind


class Names:
    """The identifiers in use in one C++ scope, with those of the scopes around it."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def inner(self) -> "Names":
        return Names(self._taken)

    def fresh(self, hint: str, suffix: str = "") -> str:
        stem = identifier(hint) + suffix
        candidates = (f"{stem}_{each}" if each > 1 else stem for each in count(1))
        name = next(each for each in candidates if each not in self._taken)
        self._taken.add(name)
        return name
