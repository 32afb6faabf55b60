"""Rows for the compiler, the verifier and the estimate, in a process that has loaded them."""

import sys

import xdsl_ascend as xa

from .measure import calling
from .programs import EXAMPLES, fresh_scale, pipelined_by_hand, w8a8_linalg


def from_nothing(function, draw):
    """No call finds what an earlier one has proved or worked out."""

    def forget_and_draw():
        argument = draw()
        for name, module in list(sys.modules.items()):
            if name.startswith("xdsl_ascend."):
                for each in vars(module).values():
                    if hasattr(each, "cache_clear"):
                        each.cache_clear()
        return (argument,)

    return calling(function, forget_and_draw)


def _to_source(draw):
    return from_nothing(lambda program: xa.compile(program).source, draw)


def compile(timer, peers):
    for size, target in ((128, None), (1024, 0.2)):
        with peers.warm_cannbot(size) as theirs:
            ours = _to_source(lambda size=size: w8a8_linalg(size))
            work = f"`compile(linalg).source`, W8A8 {size}^3"
            yield timer.row(work, ours, "cannbot-dsl, warm", theirs, target)
    with peers.warm_cannbot(1024) as theirs:
        ours = from_nothing(
            lambda scale: xa.matmul(1024, 1024, 1024, out="i8", scale=scale).source, fresh_scale
        )
        yield timer.row("`matmul(...).source`, W8A8 1024^3", ours, "cannbot-dsl, warm", theirs)
    ours = _to_source(lambda: EXAMPLES / "w8a8_tiles.py")
    yield timer.row("`compile(tile program).source`, ragged W8A8 with a run-time M", ours)


def verify(timer, _peers):
    def lowered(size):
        return from_nothing(xa.compile, lambda: xa.compile(w8a8_linalg(size)).ir)

    yield timer.row(
        "Parse and verify instructions, W8A8 8192^3", lowered(8192), "512^3", lowered(512)
    )
    long, short = pipelined_by_hand(100), pipelined_by_hand(10)
    if findings := str(xa.compile(long).report):
        sys.exit(f"the hand-pipelined kernel is not proved:\n{findings}")
    yield timer.row(
        f"Parse and verify a hand-pipelined kernel of {len(long.splitlines()):,} lines",
        from_nothing(xa.compile, lambda: long),
        "a tenth of its steps",
        from_nothing(xa.compile, lambda: short),
        12,
    )


def estimate(timer, _peers):
    def profiling(size):
        return from_nothing(
            lambda kernel: kernel.profile().microseconds, lambda: xa.compile(w8a8_linalg(size))
        )

    yield timer.row("`kernel.profile()`, W8A8 8192^3", profiling(8192), "512^3", profiling(512))
