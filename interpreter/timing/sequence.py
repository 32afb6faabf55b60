"""The estimate for a launcher: its launches, one after another."""

from collections.abc import Sequence

from ...dialect.target.hardware import Soc
from .profile import Profile


class LauncherProfile:
    """The sum of the launches' estimates. Each pays a launch's fixed cost, and finds L2 empty."""

    def __init__(self, name: str, launches: Sequence[Profile]) -> None:
        self.name, self.launches = name, list(launches)
        self.soc: Soc = launches[0].soc
        self.cycles: float = sum(each.cycles for each in launches)
        self.microseconds: float = self.cycles / self.soc.mhz
        self.loaded_bytes: int = sum(each.loaded_bytes for each in launches)
        self.missed_bytes: int = sum(each.missed_bytes for each in launches)
        self.hbm_bytes: int = sum(each.hbm_bytes for each in launches)
        self.share_of_peak: float = sum(e.share_of_peak * e.cycles for e in launches) / self.cycles

    def __str__(self) -> str:
        width = max(len(each.name) for each in self.launches)
        rows = (
            f"  {each.name:{width}} {each.microseconds:9.2f} us {each.cycles / self.cycles:6.1%}  "
            f"{each.bottleneck}"
            for each in self.launches
        )
        heading = (
            f"{self.name}: an estimated {self.microseconds:.2f} us on {self.soc.name}, "
            f"{self.share_of_peak:.1%} of the cube's peak"
        )
        return "\n".join([heading, *rows])

    def __repr__(self) -> str:
        return f"<Profile of {self.name}: an estimated {self.microseconds:.2f} us>"
