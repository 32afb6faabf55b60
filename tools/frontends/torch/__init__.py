"""The backend of `torch.compile(model, backend="xdsl_ascend")`."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ....dialect.diagnostics import Location, choose_from
from ....dialect.target.hardware import SOCS
from ...api.options import Options, one_of
from ..iree import require_extra
from .placements import Placement, Placements

if TYPE_CHECKING:
    from torch.fx import GraphModule

__all__ = ["Placement", "Placements", "backend"]

_DEFAULTS: dict[str, Any] = {
    "scales": "exact",
    "soc": None,
    "api": "portable",
    "tune": False,
    "allow_unproved": False,
}


def backend(
    module: "GraphModule",
    inputs: Sequence[object],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """Compiles one graph of TorchDynamo. `options` are `xa.compile`'s, and `placements`."""
    require_extra("torch", Location("<torch>"))
    from torch._dynamo.backends.common import aot_autograd
    from torch._functorch._aot_autograd.utils import make_boxed_func

    from .decompositions import decompositions
    from .graphs import offload
    from .names import Names

    if mode is not None:
        raise ValueError(
            f"xdsl_ascend has no mode {mode!r}; to tune, pass options={{'tune': True}}"
        )
    checked, placements = _checked(options or {})
    names = Names(module.graph, inputs)

    def compile_graph(graph: "GraphModule", _: object) -> Any:
        return make_boxed_func(offload(graph, names, checked, placements))

    # AOTAutograd hands over graphs without mutation, tensor subclasses or autograd.
    return aot_autograd(fw_compiler=compile_graph, decompositions=decompositions())(module, inputs)


def _checked(options: Mapping[str, Any]) -> tuple[Options, Placements]:
    """A wrong option must be an error here, or it would send every part back to PyTorch."""
    known = [*_DEFAULTS, "placements"]
    for name in options:
        if name not in known:
            raise ValueError(f"xdsl_ascend has no option {name!r}; {choose_from(name, known)}")
    given = _DEFAULTS | dict(options)
    if not isinstance(placements := given.pop("placements", Placements()), Placements):
        raise TypeError(f"placements must be a Placements(), got {placements!r}")
    checked = Options.checked(schedule=None, **given)
    if checked.soc is not None:
        one_of("soc", checked.soc, SOCS)
    return checked, placements
