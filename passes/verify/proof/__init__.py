"""Proves a kernel's settings, synchronisation and memory accesses on every path.

The prover runs the kernel symbolically, and leaves an obligation for each fault that it cannot rule
out. The witness then runs it on concrete numbers, which may settle an obligation or find a real
fault. Start at `verdict`, which puts the two together. Neither uses the simulator.

- Both runs: `evaluator` (scalars), `walker` (control flow), `calls` (one instruction call),
  `ordering` (pipes and their signals) and `traits` (how a loop's iterations differ).
- The symbolic run: `attempts` starts `prover`, which builds on `symbolic` and `issuing`, carries a
  `state` along each path, and collects `obligations`.
  - Loops: `loops`, `lockstep`, `recurrences`, `summaries` and `liveness`.
  - One call's faults and accesses: `analysis`, cached by `analyses` with the help of `general`.
  - Defined bytes on chip: `tiles` and `flow`.
  - Overlaps in global memory: `boxes` and `barriers`.
- The concrete run: `witness` has `recorder` list each core's calls, and `replay` interleave them,
  with `contents` (defined bytes), `passages` (barriers) and `overtaking` (waits).
"""
