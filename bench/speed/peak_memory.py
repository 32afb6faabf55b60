"""`peak_memory ELEMENT M K N` prints three sizes in MiB: the peak resident memory after a tiny run,
the peak after this one, and its arrays."""

import re
import sys
from pathlib import Path

import numpy as np

from .programs import DTYPES, matrix, operands
from .simulating import matmul_kernel


def peak():
    # getrusage would count the parent's memory too, since its maximum survives exec.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**10


def row_by_row(element, rows, columns):
    """Drawing it whole would take a float32 copy, which would count."""
    array = np.empty((rows, columns), DTYPES[element])
    for row in array:
        row[:] = matrix(element, 1, columns)
    return array


def main(element, m, k, n):
    kernel = matmul_kernel(element, m, k, n)
    matmul_kernel(element, 16, 32, 16)(*operands(element, 16, 32, 16))
    constant = peak()
    a, b = row_by_row(element, m, k), row_by_row(element, k, n)
    out = kernel(a, b)
    print(constant, peak(), (a.nbytes + b.nbytes + out.nbytes) / 2**20)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
