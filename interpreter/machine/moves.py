"""What copies and fills do to the data, and to the marks of undefined bytes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dialect import faults
from ...dialect.diagnostics import Location, Note, Problem
from ...dialect.target import hazards
from ...dialect.target.effects import Copy, Fill, TransposeNibbles, Widen
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from ...dialect.target.registers import ATOMIC_TYPES
from ..numerics import code_dtype, decode, encode, transpose_nibbles
from ..numerics.formats import Codes
from .findings import Findings
from .memory import Bytes
from .plan import CallPlan
from .sums import Accumulators
from .views import View

_FEW_ITEMS = 1024


class Site(NamedTuple):
    """A call at one place in a running kernel."""

    plan: CallPlan
    location: Location
    findings: Findings
    accumulators: Accumulators

    def report(self, problem: Problem) -> None:
        self.findings.add(self.location, problem)

    def stale(self, view: View) -> Bytes:
        marks = view.stale(self.findings, self.location)
        return np.zeros_like(marks) if self.location in self.findings.misreaders else marks

    def undefined(self, what: str) -> int:
        """The mark for bytes that this call writes, but with no promised value."""
        return self.findings.mark_for(Note(self.location, f"{self.plan.call.name} leaves {what}"))

    def depended_on_saturation_bit(self) -> None:
        self.report(
            faults.NO_INIT(
                "a result overflows or is NaN, so it depends on CTRL[48], which was never set",
                "set the bit with set_ctrl",
                note="1 keeps inf and NaN, as assumed here, and 0 saturates",
            )
        )


def store(site: Site, dst: View, codes: NDArray[Any], stale: Bytes | None) -> None:
    """Write items, or add them under an atomic mode. `stale` is nothing if all are defined."""
    if dst.manner.atomic:
        if not dst.is_defined:
            stale = site.stale(dst)
        _add(site, dst, codes, atomic_type(site))
    else:
        dst.items[...] = codes
    if stale is not None and dst.array.space is not Space.GM:
        dst.set_stale(stale)
        return
    dst.set_defined()
    if stale is not None and (mark := int(stale.max())):
        origin = site.findings.origin_of(mark)
        site.report(hazards.unwritten(site.plan.call, str(dst.array), origin))


def atomic_type(site: Site) -> Element:
    return ATOMIC_TYPES[vars(site.plan.call)["atomic"]]


def atomic_sum(held: Codes, added: Codes, element: Element) -> tuple[Codes, bool]:
    """The codes that an atomic add leaves, and whether an integer overflowed."""
    if element.is_float:
        with np.errstate(all="ignore"):
            return encode(decode(held, element) + decode(added, element), element), False
    total = held + added
    signed = [each.view(element.dtype_name) for each in (held, added, total)]
    return total, bool(((signed[0] ^ signed[2]) & (signed[1] ^ signed[2]) < 0).any())


def _add(site: Site, dst: View, codes: NDArray[Any], element: Element) -> None:
    held, added = (
        np.array(each).reshape(-1).view(code_dtype(element)) for each in (dst.items, codes)
    )
    total, overflows = atomic_sum(held, added, element)
    if overflows:
        message = "an atomic add overflows; the simulator wraps, but what the chip does is unknown"
        site.report(faults.UNCONFIRMED(message, "add in a wider type"))
    dst.items[...] = total.view(dst.items.dtype).reshape(dst.items.shape)


def copy(site: Site, _: Copy, dst: View, src: View) -> None:
    # NumPy follows the order of `dst`. Far-apart rows come in faster if they are fetched whole.
    is_far = src.array.memory and src.items.size > _FEW_ITEMS
    items = src.items.copy("K") if is_far or src.memory is dst.memory else src.items
    store(site, dst, items, None if src.is_defined else site.stale(src))


def widen(site: Site, effect: Widen, dst: View, src: View) -> None:
    stale = None if src.is_defined else site.stale(src).max(-1, keepdims=True)
    store(site, dst, decode(src.items, effect.element).view(np.uint32), stale)


def transpose(site: Site, _: TransposeNibbles, dst: View, src: View) -> None:
    dst.bytes_in(dst.memory.data)[...] = transpose_nibbles(src.bytes_in(src.memory.data))
    if src.is_defined:
        dst.set_defined()
    else:
        marks = site.stale(src)
        pairs = np.maximum(marks[..., 0::2, :], marks[..., 1::2, :])
        dst.set_stale(pairs.swapaxes(-1, -2).repeat(2, axis=-2))


def fill(site: Site, effect: Fill, dst: View) -> None:
    if effect.value is None:
        dst.set_stale(site.undefined("filler here"))
        return
    pattern = effect.value.to_bytes(8, "little")[: effect.width]
    dst.items[...] = np.frombuffer(pattern * (effect.dst.item // effect.width), dst.items.dtype)[0]
    dst.set_defined()
