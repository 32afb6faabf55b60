"""What a user can choose about compiling."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...dialect.diagnostics import choose_from
from ...dialect.kernel import SOC
from ...dialect.schedule import Schedule
from ...dialect.target.hardware import canonical_part
from ...dialect.target.instruction import Api
from ...dialect.target.quant import Scales

Meaning = TypeVar("Meaning")


class Options(NamedTuple):
    """The options of `xa.compile` and of the commands, checked."""

    scales: Scales
    soc: str | None
    api: Api
    schedule: Schedule | None
    tune: bool
    allow_unproved: bool

    @classmethod
    def checked(
        cls,
        scales: str,
        soc: str | None,
        api: str,
        schedule: Schedule | None,
        tune: bool,
        allow_unproved: bool,
    ) -> "Options":
        if not isinstance(cast(object, schedule), Schedule | None):
            fix = "for the command line's form, use xa.Schedule.parse"
            raise TypeError(f"schedule must be an xa.Schedule, got {schedule!r}; {fix}")
        policy = one_of("scales", scales, {each.value: each for each in Scales})
        generation = one_of("api", api, {each.value: each for each in Api})
        part = None if soc is None else canonical_part(soc)
        return cls(policy, part, generation, schedule, tune, allow_unproved)

    def targeted(self, module: ModuleOp) -> ModuleOp:
        """Sets the module's part, if the options name one, and returns the module."""
        if self.soc is not None:
            module.attributes[SOC] = StringAttr(self.soc)
        return module


def one_of(option: str, given: str, meanings: Mapping[str, Meaning]) -> Meaning:
    if not isinstance(cast(object, given), str) or given not in meanings:
        raise ValueError(f"{option} cannot be {given!r}; {choose_from(str(given), meanings)}")
    return meanings[given]
