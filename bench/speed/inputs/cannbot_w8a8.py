"""W8A8 for cannbot-dsl 0.7.1, on one core, with double-buffered tiles of 128^3.

`cannbot_w8a8.py SIZE` compiles once. With `warm` after it, it compiles for each line of standard
input, and answers with the wall and CPU seconds.
"""

import sys
import time

import cannbotdsl as cb

SIZE, TILE = int(sys.argv[1]), 128
STEPS = SIZE // TILE
SCALE = 2.0**-10
I8, I32 = cb.dtypes.int8, cb.dtypes.int32


@cb.kernel
def w8a8_kernel(x, w, out):
    tile = (TILE, TILE)
    x_l1 = cb.Channel(cb.MemLoc.L1, tile, I8, depth=2)
    w_l1 = cb.Channel(cb.MemLoc.L1, tile, I8, depth=2)
    x_l0 = cb.Channel(cb.MemLoc.L0A, tile, I8, depth=2)
    w_l0 = cb.Channel(cb.MemLoc.L0B, tile, I8, depth=2)
    acc = cb.Buffer(cb.MemLoc.L0C, tile, I32)
    for i in range(STEPS):
        for j in range(STEPS):
            for k in range(STEPS):
                cb.mem_copy(x_l1.produce(), cb.tile_slice(x, tile, (i, k)))
                cb.mem_copy(w_l1.produce(), cb.tile_slice(w, tile, (j, k)))
                cb.mem_copy(x_l0.produce(), x_l1.consume())
                cb.mem_copy(w_l0.produce(), w_l1.consume())
                cb.matmul(acc, x_l0.consume(), w_l0.consume(), init=(k == 0))
            cb.mem_copy(cb.tile_slice(out, tile, (i, j)), acc, deq_scale=SCALE)


@cb.host
def w8a8(x, w, out):
    w8a8_kernel[1](x, w, out)


def build():
    array = cb.TensorSpec((SIZE, SIZE), I8)
    cb.compile(w8a8, array, array, array)


if "warm" in sys.argv:
    for _ in sys.stdin:
        wall, cpu = time.perf_counter(), time.process_time()
        build()
        print("seconds", time.perf_counter() - wall, time.process_time() - cpu, flush=True)
else:
    build()
