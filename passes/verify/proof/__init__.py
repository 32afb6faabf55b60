"""Proves a kernel's settings, synchronisation and memory accesses on every path.

`prover` runs the kernel on unknowns. What it cannot prove, `witness` tries on numbers, which either
settles it or finds a real fault. `verdict` puts the two together. Neither uses the machine.
"""
