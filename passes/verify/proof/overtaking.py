"""Lets signals on other pipes overtake a wait, which holds up only its own pipe."""

from collections import deque
from collections.abc import Callable, Container, Hashable, Iterable

from xdsl.ir import Operation

from ....dialect.target.hardware import Pipe
from ....dialect.target.instructions import sync
from .recorder import Event, Issued

Signal = sync.Event | sync.CrossCore


def signal_of(event: Event) -> Signal | None:
    if isinstance(event, Issued) and isinstance(call := event.call.issued, Signal):
        return None if event.call.is_faulty else call
    return None


def overtake(
    queue: deque[Event],
    channels: Callable[[Signal], Iterable[Hashable]],
    awaited: Container[Hashable],
) -> tuple[Hashable, Operation] | None:
    """Move to the front a signal on an awaited channel that the first event, a wait, lets pass.

    All else that may iteration before it moves too. Returns the channel and the op that signals.
    """
    held, late = set[Pipe](), set[Hashable]()
    ahead, behind = list[Event](), list[Event]()
    for event in queue:
        if Pipe.S in held or Pipe.ALL in held:
            break
        if not isinstance(event, Issued) or not (event.call.issued.pointers or _is_sync(event)):
            ahead.append(event)
            continue
        call, signal = event.call.issued, signal_of(event)
        pipe: Pipe = getattr(call, "on", call.pipe)
        uses = set(channels(signal)) if signal else _other_ties(event)
        released = [each for each in uses if each in awaited and signal and not signal.waits]
        is_tied = not released and not late.isdisjoint(uses)
        if not behind or pipe in held or pipe is Pipe.ALL or is_tied:
            held.add(pipe)
            late |= uses
            behind.append(event)
            continue
        ahead.append(event)
        if released:
            for _ in range(len(ahead) + len(behind)):
                queue.popleft()
            queue.extendleft(reversed([*ahead, *behind]))
            return released[0], event.call.template.op
    return None


def _is_sync(event: Issued) -> bool:
    return isinstance(event.call.issued, sync.Synchronisation)


def _other_ties(event: Issued) -> set[Hashable]:
    known = vars(event.call.issued)
    if "mutex_id" in known:
        return {("mutex", known["mutex_id"])}
    return {"unit flags"} if known.get("unit_flag_mode") else set()
