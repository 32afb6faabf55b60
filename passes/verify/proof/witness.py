"""Checks the calls of one launch on numbers. A fault that it finds is real.

Where it gets through every block, and no input steers the kernel, it has also seen every path.
"""

import itertools

from ....dialect.kernel import KernelFunction
from .evaluator import CoreId
from .ordering import Access, conflict
from .recorder import Recorder, Trace
from .replay import MAX_PAIRS, Findings, Replay


class Witness(Findings):
    def __init__(self, kernel: KernelFunction, recorder: Recorder, steps: int) -> None:
        super().__init__()
        self.recorder = recorder
        shared: list[tuple[int, Access]] = []
        last = kernel.blocks - 1
        for block in dict.fromkeys([0, last, *range(last)]):
            share = steps if last == 0 else steps // 2
            if share < 100:
                self.is_whole = False
                break
            traces: dict[CoreId, Trace] = {}
            for core in kernel.cores.members:
                traces[core] = self.recorder.record(block, core, share)
                steps -= share - max(self.recorder.steps_left, 0)
            shared += ((block, each) for each in Replay(recorder, traces, self).shared)
        if self.joins_blocks and last:
            self.is_whole = False
        elif last:
            self._compare_blocks(shared)

    def _compare_blocks(self, shared: list[tuple[int, Access]]) -> None:
        shared.sort(key=lambda each: each[1].low)
        pairs = 0
        for place, (block, first) in enumerate(shared):
            for other, second in itertools.islice(shared, place + 1, None):
                if second.low >= first.high:
                    break
                if (pairs := pairs + 1) > MAX_PAIRS:
                    self.is_whole = False
                    return
                if other != block and first.memory is second.memory and first.may_overlap(second):
                    ordered = (first, second) if block < other else (second, first)
                    if found := conflict(*ordered, same_block=False):
                        self.add(found[0], [found[1]])
