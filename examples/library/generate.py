"""Writes the library `layers`: two quantised layers, each for any number of rows."""

import sys

import xdsl_ascend as xa

kernels = {
    "up": xa.matmul(None, 64, 96, b_layout="nk", out="i8", scale=2**-4, relu=True),
    "down": xa.matmul(None, 96, 32, b_layout="nk"),
}
xa.write_library(kernels, sys.argv[1] if sys.argv[1:] else "generated", "layers")
