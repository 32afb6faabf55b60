"""Compile a kernel, run it in every form that it has, and compare the results.

The interpreter and the emitted source must give the same bytes, and those must agree with linalg or
a tile program evaluated as written. The data is seeded: random values that fit the scale, and edge
values. The emitted source is built by the host's C++ compiler: $CXX, else c++.
Every function of the file is checked, unless --function names one.

examples:
  ascend-check kernel.mlir
  ascend-check tiles.py --api typed --seed 7 --size m=4096 --npu
"""

from argparse import Namespace
from collections.abc import Sequence

from ...dialect.diagnostics import Report
from .command import kernel_arguments, kernel_from, new_parser, run_command, size_argument


def main(arguments: Sequence[str] | None = None) -> int:
    parser = new_parser("ascend-check", __doc__)
    kernel_arguments(parser)
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="chooses the data (default: 0)")
    size_argument(parser, "for the runs on each kind of data")
    add("--npu", action="store_true", help="also build with bisheng, and run on device 0")

    def check_file(options: Namespace, report: Report) -> None:
        from ..crosscheck import check  # Loads NumPy, which --help does without.

        if options.seed < 0:
            parser.error(f"--seed must not be negative, got {options.seed}")
        kernel = kernel_from(options, report)
        sizes = dict(options.sizes)
        for name in kernel.names:
            summary = check(kernel.select(name), options.seed, sizes=sizes, npu=options.npu)
            print(summary, flush=True)

    return run_command(parser, check_file, arguments)
