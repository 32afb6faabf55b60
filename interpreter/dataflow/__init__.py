"""A launch as a graph of array operations, recorded by a run of the machine that moves no bytes.

That run makes every check of addresses and order. Its copies only note where each byte comes from,
so the graph multiplies and converts views of GM, with nothing staged through L1 and L0. The graph
serves every launch with the same sizes and scalars.

The graph reports nothing. Wherever the machine might, it raises `NeedsBytes`, and the launch runs
again on bytes.
"""

from .graph import NeedsBytes
from .recorder import Recorder
from .schedule import Schedule

__all__ = ["NeedsBytes", "Recorder", "Schedule"]
