"""Checks the calls of one launch in a concrete run. A fault that it finds is real.

Where it gets through every block, and no input steers the kernel, it has also seen every path.
"""

import itertools

from ....dialect.kernel import KernelFunction
from ....dialect.target import hazards
from ....dialect.target.hardware import Pipe
from .evaluator import CoreId
from .ordering import conflict
from .passages import LaunchPassages, Passages
from .recorder import CallTrace, Recorder
from .replay import MAX_PAIRS, Replay, WitnessFindings


class Witness(WitnessFindings):
    def __init__(self, kernel: KernelFunction, recorder: Recorder, steps: int) -> None:
        super().__init__()
        self.recorder = recorder
        replays: dict[int, Replay] = {}
        last = kernel.blocks - 1
        for block in dict.fromkeys([0, last, *range(last)]):
            share = steps if last == 0 else steps // 2
            if share < 100:
                self.is_whole = False
                break
            traces: dict[CoreId, CallTrace] = {}
            for core in kernel.cores.members:
                traces[core] = self.recorder.record(block, core, share)
                steps -= share - max(self.recorder.steps_left, 0)
            replays[block] = Replay(recorder, traces, self)
        if not last:
            return
        launch = LaunchPassages([each.passages for each in replays.values()])
        self.is_whole &= launch.is_sure_to_pass
        # Barriers are told apart by their counts, which a walk that skips iterations gets wrong.
        if not (recorder.may_skip and launch.has_barriers):
            self._find_missed_barrier({b: e.passages for b, e in replays.items() if e.is_whole})
            self._compare_blocks(replays, launch)

    def _find_missed_barrier(self, blocks: dict[int, Passages]) -> None:
        for own, (block, other) in itertools.product(blocks.values(), blocks.items()):
            for barrier, (op, wait) in own.waits.items():
                if barrier not in other.finished:
                    problem = hazards.hang(wait)
                    message = f"{problem.message}, as block {block} does not arrive"
                    self.add(op, [problem._replace(message=message)])
                    return

    def _compare_blocks(self, replays: dict[int, Replay], launch: LaunchPassages) -> None:
        shared = [(block, *each) for block, replay in replays.items() for each in replay.shared]
        shared.sort(key=lambda each: each[2].low)
        pairs = 0
        for place, (block, bit, first) in enumerate(shared):
            for other, other_bit, second in itertools.islice(shared, place + 1, None):
                if second.low >= first.high:
                    break
                if (pairs := pairs + 1) > MAX_PAIRS:
                    self.is_whole = False
                    return
                if other != block and first.memory is second.memory and first.may_overlap(second):
                    ordered = (first, second) if block < other else (second, first)
                    sides = (replays[block].passages, bit), (replays[other].passages, other_bit)
                    # No barrier makes the scalar cache coherent.
                    is_cached = Pipe.S in (first.manner.pipe, second.manner.pipe)
                    found = conflict(*ordered, same_block=False)
                    if found and (is_cached or launch.may_meet(*sides)):
                        self.add(found[0], [found[1]])
