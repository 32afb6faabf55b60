"""Signals that program order does not deliver: flags between cores, and events waited for early."""

from collections import Counter
from collections.abc import Generator, Hashable, Iterable

Signal = tuple[Hashable, int]
"""A channel, and a place in its sequence."""


class Mailbox:
    """When every core waits for a call that is not issued yet, one goes on with a guess.

    The guess is the time from the attempt before. An attempt stands if all its guesses come true.
    """

    def __init__(self, earlier: dict[Signal, int]) -> None:
        self._earlier = earlier
        self.sent: dict[Signal, int] = {}
        self.guesses: dict[Signal, int] = {}
        self._sends: Counter[Hashable] = Counter()
        self._takes: Counter[Hashable] = Counter()
        self._must_guess = False
        self.uses = 0
        self.owed = 0
        """How many guesses have not been sent yet."""

    def is_owed(self, channel: Hashable) -> bool:
        return self._takes[channel] > self._sends[channel]

    def send(self, channel: Hashable, time: int) -> None:
        signal = channel, self._sends[channel]
        self.sent[signal] = time
        self.owed -= signal in self.guesses
        self._sends[channel] += 1
        self.uses += 1

    def take(self, channel: Hashable) -> Generator[None, None, int]:
        signal = channel, self._takes[channel]
        while signal not in self.sent and not self._must_guess:
            yield
        self._takes[channel] += 1
        self.uses += 1
        if signal in self.sent:
            return self.sent[signal]
        self._must_guess = False
        self.owed += 1
        return self.guesses.setdefault(signal, self._earlier.get(signal, 0))

    def run(self, cores: Iterable[Generator[None]]) -> None:
        """Runs each core until it has to wait, in turn, until all have ended."""
        running = list(cores)
        while running:
            uses = self.uses
            running = [each for each in running if next(each, True) is None]
            self._must_guess = self.uses == uses

    @property
    def guessed_right(self) -> bool:
        return self.guesses.items() <= self.sent.items()
