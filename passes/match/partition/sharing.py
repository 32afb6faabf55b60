"""Lets the stages that differ only in the arrays which they are given run one kernel."""

from collections.abc import Hashable, Iterable
from io import StringIO

from xdsl.dialects import func

from ....dialect.upstream.printer import UpstreamPrinter
from .views import Launch


def with_shared_kernels(launches: Iterable[Launch]) -> list[Launch]:
    """Each launch with the first kernel that equals its own, so that one is lowered and proved."""
    firsts: dict[Hashable, func.FuncOp] = {}
    return [e._replace(kernel=firsts.setdefault(_likeness(e.kernel), e.kernel)) for e in launches]


def _likeness(kernel: func.FuncOp) -> Hashable:
    """All of a kernel but its name and its locations.

    The body is compared as text, since attributes take 0.0 and -0.0 for equal. That also keeps
    apart kernels whose arguments have other names, which messages and the emitted source show.
    """
    UpstreamPrinter(text := StringIO()).print_block(kernel.body.block)
    return text.getvalue(), kernel.arg_attrs
