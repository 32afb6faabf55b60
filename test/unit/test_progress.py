"""The line that a long run shows on a terminal."""

import io
import sys
import threading

import machine_kernels as sound
import pytest

import xdsl_ascend as xa
from xdsl_ascend.interpreter import progress
from xdsl_ascend.interpreter.machine import Core
from xdsl_ascend.interpreter.progress import showing_progress, stage
from xdsl_ascend.passes.schedule.search import Search


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self._changed = threading.Condition()

    def isatty(self):
        return True

    def write(self, text):
        with self._changed:
            self._changed.notify_all()
            return super().write(text)

    def wait_for(self, text):
        with self._changed:
            assert self._changed.wait_for(lambda: text in self.getvalue(), 30), self.getvalue()

    @property
    def line(self):
        """What is left to see."""
        shown = ""
        for each in self.getvalue().split("\r"):
            shown = each + shown[len(each) :]
        return shown.strip()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)


def test_a_long_kernel_shows_its_blocks_and_leaves_nothing_behind(monkeypatch, impatient):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(Core, "finish", lambda _: terminal.wait_for("0/1 blocks, 6 copies and"))
    sound.run(sound.expand(sound.ONE_TILE.text))
    assert "simulating" in terminal.getvalue() and not terminal.line


def test_long_tuning_shows_its_best_so_far(monkeypatch, impatient):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    settle = Search.settle

    def settle_once_shown(search, plan):
        terminal.wait_for("tried, the best at an estimated")
        return settle(search, plan)

    monkeypatch.setattr(Search, "settle", settle_once_shown)
    xa.matmul(16, 32, 16, tune=True)
    assert "tuning: " in terminal.getvalue() and not terminal.line


def test_stages_nest_and_the_line_is_blank_between_them(monkeypatch, impatient):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with showing_progress():
        with stage("comparing"), showing_progress(), stage("simulating", 4) as launch:
            launch.blocks_done = 3
            terminal.wait_for("3/4 blocks")
            assert "comparing: simulating" in terminal.getvalue()
        assert not terminal.line


def test_an_interrupted_run_clears_the_line_and_ends_the_thread(monkeypatch, impatient):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt), showing_progress(), stage("building"):
        terminal.wait_for("building")
        raise KeyboardInterrupt
    assert not terminal.line and threading.active_count() == before


def test_a_short_run_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 3600)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    sound.run(sound.expand(sound.ONE_TILE.text))
    xa.matmul(16, 32, 16, tune=True)
    assert not terminal.getvalue()


@pytest.mark.parametrize("stream", [io.StringIO(), None])
def test_nothing_watches_without_a_terminal(monkeypatch, impatient, stream):
    monkeypatch.setattr(sys, "stderr", stream)
    before = threading.active_count()
    with showing_progress(), stage("building"):
        assert threading.active_count() == before
