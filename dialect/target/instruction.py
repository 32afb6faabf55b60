"""The one description of an instruction, which every other layer reads.

A subclass of `Instruction` describes one call of the C API, and an instance is one such call.
An instance may lack values that are not known yet; asking for one raises `Undecided`.
"""

import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast, dataclass_transform

from .. import faults
from ..diagnostics import Problem
from . import operands as fields
from .effects import Effect, Matrices
from .hardware import CoreKind, Cores, Pipe
from .operands import REQUIRED, Captured, Field, Operand, PointerOperand, Undecided
from .registers import Register

AIC_ONLY = (CoreKind.AIC,)
AIV_ONLY = (CoreKind.AIV,)
ANY_CORE = (CoreKind.AIC, CoreKind.AIV)


class Api(StrEnum):
    """The generations of the C API that the printer writes."""

    PORTABLE = "portable"
    INTEGER = "integer"
    TYPED = "typed"

    @property
    def toolkits(self) -> str:
        """The CANN releases whose headers have every call of this form."""
        return "CANN 9.1.0 and later" if self is Api.PORTABLE else "CANN newer than 9.2.0-beta.1"

    def lacks(self, what: str, instead: "Api") -> Problem:
        fix = f"compile with --api {instead}, which needs {instead.toolkits}"
        return faults.NOT_MODELLED(f"the {self} API lacks {what}", fix)


class Implied(NamedTuple):
    """An argument whose C text the description works out from the literal operands."""

    name: str
    text: str


class Spelling(NamedTuple):
    """A C function and its parameters. A `Real` whose `c_type` is an integer passes its bits."""

    function: str
    parameters: Sequence[Operand | Implied]
    union: tuple[str, Sequence[Operand]] | None = None
    """A last argument that is a union: its type, and the operands that are its bit fields."""
    exact: tuple[str, ...] = ()
    """The parameters whose type alone tells this call from another overload."""
    packer: str | None = None
    """A support function of the emitted file that packs the parameters into the only argument."""
    followed_by: str | None = None
    """A support function that does what the call leaves undone in some toolkits."""


Rule = TypeVar("Rule", bound=Callable[[Any], Problem | None])


def rule(method: Rule) -> Rule:
    """Marks a check. Each runs alone, so an unknown operand holds up only those that use it."""
    vars(method)["is_rule"] = True
    return method


@dataclass_transform(
    kw_only_default=True,
    field_specifiers=(
        fields.pointer,
        fields.integer,
        fields.u16,
        fields.reserved,
        fields.flag,
        fields.real,
        fields.choice,
        fields.captured,
    ),
)
class Described:
    """Lets type checkers read the fields of subclasses."""


class Instruction(Described):
    by_name: ClassVar[dict[str, type["Instruction"]]] = {}

    name: ClassVar[str]
    """The op's name after `ascend.`: the class's name in snake case."""
    older_c_name: ClassVar[str | None] = None
    """The C function's name in the portable and integer APIs, where that differs."""
    pipe: ClassVar[Pipe] = Pipe.S
    runs_on: ClassVar[tuple[CoreKind, ...]] = AIC_ONLY
    sets: ClassVar[tuple[Register, ...]] = ()
    reads_tables: ClassVar[bool] = False
    """Whether the call may read the bias table or FB, for which it has no pointer operand."""
    has_layout: ClassVar[bool] = False
    """Whether its pitches must agree with those of the calls before and after it."""
    scale_pointers: ClassVar[Mapping[str, str]] = {}
    """The names by which its effects refer to hidden MX scales, each with the pointer to the
    operand whose scales they are."""
    loop_setter: ClassVar[str | None] = None
    """The C function that sets how often the hardware repeats this copy. The previous kernel may
    have left any counts, so an emitted kernel starts by setting them to 1."""

    operands: ClassVar[dict[str, Operand]] = {}
    pointers: ClassVar[tuple[PointerOperand, ...]] = ()
    captures: ClassVar[tuple[Captured, ...]] = ()
    _defaults: ClassVar[dict[str, Any]] = {}
    _rules: ClassVar[tuple[Callable[[Any], Problem | None], ...]] = ()

    core: ClassVar[CoreKind] = cast(Any, Field())
    kernel: ClassVar[Cores] = cast(Any, Field())
    """The core that issues the call, and the cores of its block. Known once it is `issued`."""

    def __init_subclass__(cls, *, family: bool = False) -> None:
        """A `family` only holds what several instructions share."""
        members = {
            name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()
        }
        cls.operands = {name: each for name, each in members.items() if isinstance(each, Operand)}
        operands = cls.operands.values()
        cls.pointers = tuple(each for each in operands if isinstance(each, PointerOperand))
        cls.captures = tuple(each for each in members.values() if isinstance(each, Captured))
        cls._defaults = {
            each.name: each.default for each in operands if each.default is not REQUIRED
        }
        cls._rules = tuple(each for each in members.values() if _is_rule(each))
        if not family:
            cls.name = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
            Instruction.by_name[cls.name] = cls

    def __init__(self, **values: Any) -> None:
        self.__dict__ = self._defaults | values

    @classmethod
    def partly_known(cls, values: Mapping[str, Any], unknown: Iterable[str] = ()) -> Self:
        call = cls.__new__(cls)
        call.__dict__ = {**cls._defaults, **values}
        for name in unknown:
            call.__dict__.pop(name, None)
        return call

    def issued(self, core: CoreKind, kernel: Cores, registers: Mapping[Register, object]) -> Self:
        """This call with its core, and with those of the registers it reads that are set."""
        call = self.__new__(type(self))
        call.__dict__ = self.__dict__ | {"core": core, "kernel": kernel}
        for each in self.captures:
            if each.register in registers and call.may_read(each):
                call.__dict__[each.name] = registers[each.register]
        return call

    def may_read(self, capture: Captured) -> bool:
        with suppress(Undecided):
            return bool(capture.when(self))
        return True

    @property
    def destination(self) -> str:
        """The name under which the call's effects write its first result."""
        first = self.pointers[0].name
        return next((name for name, each in self.scale_pointers.items() if each == first), first)

    def reads(self) -> list[Register]:
        """The registers that the call reads, or may read for some value that is unknown."""
        return [each.register for each in self.captures if self.may_read(each)]

    def settings(self) -> Mapping[Register, object]:
        """The new value of each register in `sets`: a number in CTRL, else the call itself."""
        return dict.fromkeys(self.sets, self)

    def effects(self) -> Iterable[Effect]:
        """What the call does to memory, in order. Some may be empty; see `nonempty_effects`."""
        return ()

    def nonempty_effects(self) -> list[Effect]:
        return [effect for effect in self.effects() if not effect.dst.is_empty]

    def address_problems(self, addresses: Mapping[str, int]) -> Iterable[Problem]:
        """What is wrong, besides alignment and bounds, with a call that has effects.

        `addresses` has the byte of its memory that each pointer is at.
        """
        return ()

    def matrices(self) -> Matrices:
        """The matrix that the call reads or writes at each on-chip pointer where it has one.

        The prover calls this with unknown sizes, so it may not branch on how two sizes are ordered.
        """
        return {}

    def pitches(self) -> dict[str, int]:
        """The bytes from slab to slab that the call assumes at each pointer with several slabs."""
        matrices = self.matrices() if self.has_layout else {}
        return {name: each.pitch for name, each in matrices.items() if each.width > each.row}

    def spelling(self, api: Api) -> Spelling | Problem:
        """The C call, or why this API has none. Needs only pointer types and literal operands."""
        name = None if api is Api.TYPED else self.older_c_name
        return Spelling(name or f"asc_{self.name}", tuple(self.operands.values()))

    def spelled(self, function: str, names: str) -> Spelling:
        return Spelling(function, [self.operands[name] for name in names.split()])

    def packed(self, function: str, packer: str, names: str) -> Spelling:
        return self.spelled(function, names)._replace(packer=packer)

    def problems(self) -> Generator[Problem]:
        """What is wrong with the call, as far as its known values show."""
        sound = dict(self.__dict__)
        for name, operand in self.operands.items():
            if sound.get(name) is not None and (problem := operand.problem(sound[name])):
                del sound[name]
                yield problem
        # The rules see a rejected operand as unknown, so one fault gives one error.
        call = self.partly_known(sound, unknown=self.operands.keys() - sound.keys())
        for check in self._rules:
            with suppress(Undecided):
                if problem := check(call):
                    yield problem


def _is_rule(member: object) -> bool:
    return getattr(member, "__dict__", {}).get("is_rule", False)
