"""Runs the blocks of a recording on the cores of its part."""

from collections import defaultdict
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from ...dialect import faults
from ...dialect.diagnostics import refuse
from ...dialect.target import rates
from ...dialect.target.hardware import CoreKind, Pipe
from ...dialect.target.instructions.sync import Scope
from .mailbox import Mailbox, Signal
from .pipes import BusyInterval, CoreClock, Outcomes
from .recording import Recording, Round
from .steps import Action
from .traffic import Prices, Wave, waves_of

_MAX_ATTEMPTS = 256

Lane = tuple[CoreKind, int, Pipe]
"""A pipe of one of a block's cores."""


class CoreGroup(NamedTuple):
    """A cube core with its vector cores, or a vector core, and the blocks that it runs in turn."""

    blocks: range
    end: int
    busy: dict[Lane, int]


class Chip:
    """A recorded launch on the chip. Blocks go to the core groups round-robin."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        cores, blocks = recording.cores, recording.blocks
        self.capacity = recording.soc.count_cores(cube=cores.cube > 0)
        self._turns = [range(first, len(blocks), self.capacity) for first in range(self.capacity)]
        del self._turns[len(blocks) :]
        self._first_wave: dict[int, int] = {}
        rounds: dict[int, list[Round]] = defaultdict(list)
        for turn in self._turns:
            wave = 0
            for block in turn:
                self._first_wave[block] = wave
                for together in zip_longest(*(each.rounds for each in blocks[block])):
                    rounds[wave] += filter(None, together)
                    wave += 1
        self.waves: list[Wave] = list(waves_of(list(rounds.values()), recording.soc.l2_bytes))

    @cached_property
    def _joins_blocks(self) -> bool:
        if not self.recording.cores.mixed:
            return False
        streams = (stream for block in self.recording.blocks for stream in block)
        runs = {each.run for stream in streams for each in stream.rounds}
        steps = (step for run in runs for step in run.steps)
        return any(
            action is Action.AWAIT and call.scope is Scope.INTER for action, _, call in steps
        )

    def core_groups(self, fitted: rates.Fitted) -> list[CoreGroup]:
        timer = _Timer(self, fitted)
        return [timer.core_group(turn) for turn in self._turns]

    def spans(self, blocks: range, fitted: rates.Fitted, limit: int) -> list[BusyInterval]:
        """The calls of a core group, up to the round in which each core has made `limit`."""
        timer = _Timer(self, fitted)
        spans: list[BusyInterval] = []
        start = 0
        for block in blocks:
            clocks = timer.block(block, start, limit - len(spans))
            spans += (span for clock in clocks for span in clock.spans)
            start = max(each.end for each in clocks)
        return spans

    def together(self, block: int) -> range:
        """The blocks that must be timed together with `block`."""
        return range(len(self.recording.blocks)) if self._joins_blocks else range(block, block + 1)

    def first_wave(self, block: int) -> int:
        return self._first_wave[block]


class _Timer:
    def __init__(self, chip: Chip, fitted: rates.Fitted) -> None:
        self._chip, self._fitted = chip, fitted
        self._prices: list[Prices] = [
            each.prices(chip.recording.soc, fitted) for each in chip.waves
        ]
        self._outcomes: Outcomes = {}
        self._clocks: dict[range, list[CoreClock]] = {}

    def core_group(self, blocks: range) -> CoreGroup:
        end = 0
        busy: dict[Lane, int] = defaultdict(int)
        for block in blocks:
            clocks = self.block(block, end)
            end = max(each.end for each in clocks)
            for clock in clocks:
                for pipe in Pipe:
                    busy[*clock.core[1:], pipe] += clock.busy[pipe]
        return CoreGroup(blocks, end, busy)

    def block(self, block: int, start: int, span_limit: int = 0) -> list[CoreClock]:
        blocks = self._chip.together(block)
        if blocks not in self._clocks:
            self._clocks = {blocks: self._settled(blocks, start, span_limit)}
        return [each for each in self._clocks[blocks] if each.core[0] == block]

    def _settled(self, blocks: range, start: int, span_limit: int) -> list[CoreClock]:
        recording = self._chip.recording
        start += round(self._fitted.block_start)
        latency = round(self._fitted.signal_latency)
        sent: dict[Signal, int] = {}
        for _ in range(_MAX_ATTEMPTS):
            mailbox = Mailbox(sent)
            clocks = {
                CoreClock((block, kind, sub_block), start, latency, mailbox, blocks, span_limit): [
                    (each.run, self._prices[wave])
                    for wave, each in enumerate(rounds, self._chip.first_wave(block))
                ]
                for block in blocks
                for kind, sub_block, rounds in recording.blocks[block]
            }
            mailbox.run(clock.run(rounds, self._outcomes) for clock, rounds in clocks.items())
            if mailbox.guessed_right:
                return list(clocks)
            if mailbox.owed:
                break
            sent = mailbox.sent
        message = "the kernel has no estimate: its waits do not settle, so it may hang"
        fix = "run it to find the hang, and issue each signal before the wait for it"
        raise refuse(recording.location, faults.NOT_MODELLED(message, fix))
