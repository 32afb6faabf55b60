"""Turns names from the IR into C++ identifiers that cannot collide."""

import re
from collections.abc import Iterable
from itertools import count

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
