"""Small sound kernels, each with the NumPy formula of its last argument.

A comment at the end of a line labels it for `machine_faults`. Two shorthands keep the text short,
and keep each label on one line: `order A, B, id` is a notify and its wait, and
`alloc TYPE in SPACE` is an allocation.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from reading import read_module

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.interpreter.simulation import run_kernel


class Sound(NamedTuple):
    text: str
    formula: Callable


def kernel(parameters, body, core="aic", blocks=1):
    numbers = "".join(f"%c{each} = arith.constant {each} : index " for each in (0, 1, 2, 4, 16))
    return (
        f"func.func @kernel({parameters}) attributes "
        f"{{ascend.core = #ascend.core<{core}>, ascend.blocks = {blocks}}} {{  // launch\n"
        f"  {numbers}\n"
        f"  ascend.init  // init{body}"
        "  ascend.sync_pipe ALL  // end\n"
        "  func.return\n"
        "}\n"
    )


def expand(text):
    text = re.sub(r"order (\w+, \w+, %?\w+)", r"ascend.sync_notify \1  ascend.sync_wait \1", text)
    allocation = r"memref.alloc() \3 : memref<\1, #ascend.space<\2>>"
    return re.sub(r"alloc (\w+) in (\w+)( \{.*\})?", allocation, text)


def run(text):
    """Runs IR on seeded data with no static check. Gives the machine's report and the arrays."""
    (function,) = kernels_of(read_module(text, Report()))
    rng = np.random.default_rng(0)
    arrays = []
    for each in function.parameters:
        element = each.pointer.element
        array = rng.integers(-3, 4, each.shape).astype(
            element.dtype_name if element.bits > 4 else "u1"
        )
        if each.name == "words":
            array[:] = SIGNED | column_scales(array.size).view(np.uint32).astype(np.int64)
        arrays.append(array * (not each.is_written))
    report = Report(sources={"<text>": text})
    run_kernel(function, [each.reshape(-1).view(np.uint8) for each in arrays], {}, report)
    return report, arrays


SIGNED = 1 << 46


def column_scales(count):
    return np.arange(1, count + 1, dtype=np.float32) / 32


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64).T


def to_int8(values):
    return np.clip(np.rint(values), -128, 127)


_INT8 = "%a: memref<16x64xi8>, %b: memref<32x64xi8>"
_INT8_OPERANDS = """
  %a_l1 = alloc 16x64xi8 in l1  // a_l1
  %b_l1 = alloc 32x64xi8 in l1
  %a_l0 = alloc 16x64xi8 in l0a  // a_l0
  %b_l0 = alloc 32x64xi8 in l0b  // b_l0
  %acc = alloc 64x32xi32 in l0c  // acc
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16  // a_geometry
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 64, n_value = 16, d_value = 64  // load_a
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 64, n_value = 32, d_value = 64  // load_b
  order MTE2, MTE1, 0  // loaded
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 2, src_stride = 1, dst_stride = 1  // move_a
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 2  // move_b
  order MTE1, M, 0  // moved
  ascend.set_l0c_copy_nz_para  // nd_geometry
"""
_MMAD = "%a_l0, %b_l0, m = 16, k = 64, n = 32"
_INT8_PRODUCT = f"""{_INT8_OPERANDS}\
  ascend.mmad %acc, {_MMAD}, c_matrix_init_val = true  // mmad
  order M, FIX, 0  // summed
"""
_ND = "n_size = 32, m_size = 16, dst_stride = 32, src_stride = 16, enable_nz2nd = true"

ONE_TILE = Sound(
    kernel(
        f"{_INT8}, %out: memref<16x32xi8>",
        f"""{_INT8_PRODUCT}\
  ascend.set_prequant scale = 0.5  // scale
  ascend.copy_l0c %out, %acc, {_ND}, quant_pre_mode = REQ8  // store
""",
    ),
    lambda a, b: to_int8(product(a, b) / 2),
)

TWO_SCALES = Sound(
    kernel(
        f"{_INT8}, %out: memref<64x32xi8>",
        f"""{_INT8_PRODUCT}\
  %tile = arith.constant 512 : index
  scf.for %row = %c0 to %c4 step %c2 {{
    %at = arith.muli %row, %tile : index  // at
    %next = arith.addi %at, %tile : index
    ascend.set_prequant scale = 2.0  // scale
    ascend.copy_l0c %out[%at], %acc, {_ND}, quant_pre_mode = REQ8  // store
    ascend.set_prequant scale = 0.5
    ascend.copy_l0c %out[%next], %acc, {_ND}, quant_pre_mode = REQ8  // store_next
  }}
""",
    ),
    lambda a, b: np.vstack([to_int8(product(a, b) * scale) for scale in (2, 0.5, 2, 0.5)]),
)

SCALE_OUTSIDE_THE_LOOP = Sound(
    TWO_SCALES.text.replace("    ascend.set_prequant scale = 2.0  // scale\n", "").replace(
        "  scf.for", "  ascend.set_prequant scale = 2.0\n  scf.for"
    ),
    lambda a, b: np.vstack([to_int8(product(a, b) * scale) for scale in (2, 0.5, 0.5, 0.5)]),
)

PER_COLUMN = Sound(
    kernel(
        f"{_INT8}, %words: memref<32xi64>, %out: memref<32x32xi8>",
        f"""{_INT8_PRODUCT}\
  %words_l1 = alloc 32xi64 in l1
  %table = alloc 32xi64 in fb
  ascend.copy_gm2l1 %words_l1, %words, len_burst = 8  // load_words
  order MTE2, FIX, 0  // words_loaded
  ascend.copy_l12fb %table, %words_l1, len_burst = 4  // move_words
  ascend.sync_pipe FIX  // words_moved
  ascend.set_l0c_copy_config  // tables
  ascend.copy_l0c %out, %acc, {_ND}, quant_pre_mode = VREQ8  // store
  ascend.copy_l0c %out[512], %acc, {_ND}, quant_pre_mode = VREQ8  // store_next
""",
    ),
    lambda a, b, _: np.vstack([to_int8(product(a, b) * column_scales(32))] * 2),
)

TWO_ACCUMULATORS = Sound(
    kernel(
        f"{_INT8}, %out: memref<32x32xi32>",
        f"""{_INT8_OPERANDS}\
  %other = alloc 16x32xi32 in l0c  // other
  scf.for %pass = %c0 to %c4 step %c1 {{
    %first = arith.cmpi eq, %pass, %c0 : index
    ascend.mmad %acc, {_MMAD}, c_matrix_init_val = %first  // mmad
    ascend.mmad %other, {_MMAD}, c_matrix_init_val = %first  // mmad_other
    ascend.sync_pipe M  // barrier
  }}
  order M, FIX, 0
  ascend.copy_l0c %out, %acc, {_ND}  // store
  ascend.copy_l0c %out[512], %other, {_ND}  // store_next
""",
    ),
    lambda a, b: np.vstack([4 * product(a, b)] * 2),
)

REUSED_ADDRESS = Sound(
    kernel(
        f"{_INT8}, %out: memref<32x32xi32>",
        f"""{_INT8_PRODUCT.replace("in l0c", "in l0c {ascend.address = 0}")}\
  ascend.copy_l0c %out, %acc, {_ND}  // store
  order FIX, M, 0  // stored
  %other = alloc 16x32xi32 in l0c {{ascend.address = 0}}
  ascend.mmad %other, {_MMAD}, c_matrix_init_val = true  // mmad_other
  order M, FIX, 1
  ascend.copy_l0c %out[512], %other, {_ND}  // store_next
""",
    ),
    lambda a, b: np.vstack([product(a, b)] * 2),
)

UNIT_FLAG = Sound(
    kernel(
        f"{_INT8}, %out: memref<32x32xi32>",
        f"""{_INT8_OPERANDS}\
  ascend.mmad %acc, {_MMAD}, c_matrix_init_val = true, unit_flag_mode = ENABLE_KEEP  // mmad
  ascend.sync_pipe M  // barrier
  ascend.mmad %acc, {_MMAD}, unit_flag_mode = ENABLE_UPDATE  // mmad_last
  ascend.copy_l0c %out, %acc, {_ND}, unit_flag_mode = ENABLE_UPDATE  // store
  ascend.mmad %acc, {_MMAD}, c_matrix_init_val = true, unit_flag_mode = ENABLE_UPDATE  // mmad_next
  ascend.copy_l0c %out[512], %acc, {_ND}, unit_flag_mode = ENABLE_UPDATE  // store_next
""",
    ),
    lambda a, b: np.vstack([2 * product(a, b), product(a, b)]),
)

_OVER_A = "n_size = 32, m_size = 16, dst_stride = 512, src_stride = 16, quant_pre_mode = REQ8"

UNIT_FLAG_ORDERS_EARLIER_WORK = Sound(
    kernel(
        f"{_INT8}, %out: memref<16x32xi32>",
        f"""{_INT8_OPERANDS}\
  ascend.set_prequant scale = 0.5
  ascend.mmad %acc, {_MMAD}, c_matrix_init_val = true, unit_flag_mode = ENABLE_UPDATE  // mmad
  ascend.copy_l0c %a_l1, %acc, {_OVER_A}, unit_flag_mode = ENABLE_KEEP  // keep
  ascend.copy_l0c %out, %acc, {_ND}, unit_flag_mode = ENABLE_UPDATE  // store
""",
    ),
    product,
)

INT4_VIEW = Sound(
    kernel(
        f"{_INT8}, %packed: memref<1024xi4>, %out: memref<16x32xi32>",
        f"""{_INT8_PRODUCT}\
  %block = ascend.block_idx
  %start = arith.addi %block, %c2 : index  // start
  %view = memref.subview %packed[%start] [514] [1] : memref<1024xi4> \
to memref<514xi4, strided<[1], offset: ?>>  // view
  ascend.set_prequant scale = 0.5
  ascend.copy_l0c %view, %acc, {_ND}, quant_pre_mode = REQ4  // pack
  ascend.copy_l0c %out, %acc, {_ND}
""",
    ),
    lambda a, b, _: product(a, b),
)

BLOCKS = Sound(
    kernel(
        f"{_INT8}, %out: memref<48x32xi32>",
        f"""{_INT8_PRODUCT}\
  %block = ascend.block_idx
  %tile = arith.constant 512 : index  // tile
  %at = arith.muli %block, %tile : index
  ascend.copy_l0c %out[%at], %acc, {_ND}  // store
""",
        blocks=3,
    ),
    lambda a, b: np.vstack([product(a, b)] * 3),
)

ATOMIC = Sound(
    kernel(
        f"{_INT8}, %out: memref<16x32xi32>",
        f"""{_INT8_PRODUCT}\
  ascend.set_atomic_add_int32  // atomic_on
  ascend.copy_l0c %out, %acc, {_ND}  // store
  ascend.disable_dma_atomic  // atomic_off
""",
        blocks=3,
    ),
    lambda a, b: 3 * product(a, b),
)

_HALF_LOOP = """
  %a_l1 = alloc 64x64xf16 in l1
  %b_l1 = alloc 64x64xf16 in l1
  %a_l0 = alloc 64x64xf16 in l0a
  %b_l0 = alloc 64x64xf16 in l0b
  %acc = alloc 64x64xf32 in l0c
  %slice = arith.constant 64 : index
  %depth = arith.constant 256 : index
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  ascend.set_l0c_copy_nz_para"""
_FOR = """scf.for %k = %c0 to %depth step %slice {
    %first = arith.cmpi eq, %k, %c0 : index  // first"""
_SLICE = "loop1_src_stride = 512, n_value = 64, d_value = 64"
_LOAD = f"""ascend.copy_gm2l1_nd2nz %a_l1, %a[%k], {_SLICE}  // load_a
    ascend.copy_gm2l1_nd2nz %b_l1, %b[%k], {_SLICE}  // load_b"""
_SQUARE = "m_step = 4, k_step = 4, src_stride = 4, dst_stride = 4"
_MOVE = f"""ascend.copy_l12l0a %a_l0, %a_l1, {_SQUARE}  // move_a
    ascend.copy_l12l0b %b_l0, %b_l1, {_SQUARE}  // move_b"""
_SUM = "ascend.mmad %acc, %a_l0, %b_l0, m = 64, k = 64, n = 64, c_matrix_init_val = %first  // mmad"
_STORE = (
    "ascend.copy_l0c %out, %acc, n_size = 64, m_size = 64, dst_stride = 64, src_stride = 64, "
    "enable_nz2nd = true  // store"
)
_HALF = "%a: memref<64x256xf16>, %b: memref<64x256xf16>, %out: memref<64x64xf32>"

K_LOOP = Sound(
    kernel(
        _HALF,
        f"""{_HALF_LOOP}
  ascend.sync_notify MTE1, MTE2, 0  // l1_prime
  ascend.sync_notify M, MTE1, 0  // l0_prime
  {_FOR}
    ascend.sync_wait MTE1, MTE2, 0  // l1_wait
    {_LOAD}
    order MTE2, MTE1, 0  // loaded
    ascend.sync_wait M, MTE1, 0  // l0_wait
    {_MOVE}
    ascend.sync_notify MTE1, MTE2, 0  // l1_free
    order MTE1, M, 0  // moved
    {_SUM}
    ascend.sync_notify M, MTE1, 0  // l0_free
  }}
  ascend.sync_wait MTE1, MTE2, 0  // l1_drain
  ascend.sync_wait M, MTE1, 0  // l0_drain
  order M, FIX, 0  // summed
  {_STORE}
""",
    ),
    product,
)

LOCKS = Sound(
    kernel(
        _HALF,
        f"""{_HALF_LOOP}
  {_FOR}
    ascend.lock MTE2, 0  // load_lock
    {_LOAD}
    ascend.unlock MTE2, 0  // load_unlock
    ascend.lock MTE1, 0  // move_lock
    ascend.lock MTE1, 1
    {_MOVE}
    ascend.unlock MTE1, 1
    ascend.unlock MTE1, 0  // move_unlock
    ascend.lock M, 1
    {_SUM}
    ascend.unlock M, 1
  }}
  ascend.lock M, 2, mode = NON_BLOCK
  ascend.unlock M, 2, mode = NON_BLOCK
  ascend.lock FIX, 2  // store_lock
  {_STORE}
  ascend.unlock FIX, 2  // store_unlock
""",
    ),
    product,
)


def _in_two_slices(element, size, m, k, n, first, accumulator):
    """All of K goes to L1 at once. The first multiply takes `first` of it, the second the rest."""
    c0 = 32 // size
    depth, rows, columns = -(-k // c0) * c0, -(-m // 16) * 16, -(-n // 16) * 16
    body = f"""
  %a_l1 = alloc {rows}x{depth}x{element} in l1  // a_l1
  %b_l1 = alloc {columns}x{depth}x{element} in l1
  %a_l0 = alloc {rows}x{first}x{element} in l0a  // a_l0
  %b_l0 = alloc {columns}x{first}x{element} in l0b  // b_l0
  %acc = alloc {rows}x{columns}x{accumulator} in l0c
"""
    operands = ("a", m, rows), ("b", n, columns)
    for name, count, pitch in operands:
        body += f"""\
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = {pitch}
  ascend.copy_gm2l1_nd2nz %{name}_l1, %{name}, loop1_src_stride = {k * size}, \
n_value = {count}, d_value = {k}  // load_{name}
"""
    for step, (start, extent) in enumerate([(0, first), (first, k - first)]):
        body += "  ascend.sync_pipe ALL\n"
        for name, _, pitch in operands:
            body += f"""\
  ascend.copy_l12l0{name} %{name}_l0, %{name}_l1, k_start_position = {start // c0}, \
m_step = {pitch // 16}, k_step = {-(-extent // c0)}, src_stride = {pitch // 16}, \
dst_stride = {pitch // 16}  // move_{name}{step}
"""
        body += f"""\
  order MTE1, M, 0
  ascend.mmad %acc, %a_l0, %b_l0, m = {m}, k = {extent}, n = {n}, \
c_matrix_init_val = {str(not step).lower()}  // mmad{step}
"""
    body += f"""\
  order M, FIX, 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = {n}, m_size = {m}, dst_stride = {n}, \
src_stride = {rows}, enable_nz2nd = true  // store
"""
    inputs = f"%a: memref<{m}x{k}x{element}>, %b: memref<{n}x{k}x{element}>"
    return Sound(kernel(f"{inputs}, %out: memref<{m}x{n}x{accumulator}>", body), product)


INT8_SLICES = _in_two_slices("i8", 1, 128, 256, 256, 128, "i32")
FLOAT_SLICES = _in_two_slices("f32", 4, 32, 64, 48, 32, "f32")
K_TAIL = _in_two_slices("f16", 2, 64, 200, 128, 128, "f32")
RAGGED = _in_two_slices("f16", 2, 17, 40, 21, 32, "f32")
DEEP = _in_two_slices("i8", 1, 16, 4096, 16, 2048, "i32")
FULL_L0B = _in_two_slices("f16", 2, 64, 128, 512, 64, "f32")
ONE_ROW = _in_two_slices("f16", 2, 1, 256, 64, 128, "f32")


def _padded_k(element, size, k, accumulator):
    """Past the 40 elements of K, the load fills A with zeros, and nothing writes B."""
    body = f"""
  %a_l1 = alloc 16x64x{element} in l1
  %b_l1 = alloc 64x32x{element} in l1
  %a_l0 = alloc 16x64x{element} in l0a
  %b_l0 = alloc 32x64x{element} in l0b
  %acc = alloc 16x32x{accumulator} in l0c
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 16
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = {40 * size}, n_value = 16, \
d_value = 40  // load_a
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = {32 * size}, n_value = 40, \
d_value = 32  // load_b
  order MTE2, MTE1, 0
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = {2 * size}, src_stride = 1, dst_stride = 1
  ascend.copy_l12l0b_transpose %b_l0, %b_l1, m_step = 4, k_step = {size}, src_stride = 4, \
dst_stride = 2  // move_b
  order MTE1, M, 0
  ascend.mmad %acc, %a_l0, %b_l0, m = 16, k = {k}, n = 32, c_matrix_init_val = true  // mmad
  order M, FIX, 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, {_ND}  // store
"""
    inputs = f"%a: memref<16x40x{element}>, %b: memref<40x32x{element}>"
    text = kernel(f"{inputs}, %out: memref<16x32x{accumulator}>", body)
    return Sound(text, lambda a, b: product(a, b.T))


INT8_K_ROUNDED_UP = _padded_k("i8", 1, 64, "i32")
FLOAT_K_EXACT = _padded_k("f16", 2, 40, "f32")

GEMV = Sound(
    kernel(
        "%a: memref<1x256xf16>, %b: memref<64x256xf16>, %out: memref<1x64xf32>",
        """
  %a_l1 = alloc 256xf16 in l1
  %b_l1 = alloc 64x256xf16 in l1
  %a_l0 = alloc 16x256xf16 in l0a
  %b_l0 = alloc 64x256xf16 in l0b
  %acc = alloc 16x64xf32 in l0c
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 1
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = 512, n_value = 1, d_value = 256
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 512, n_value = 64, d_value = 256
  order MTE2, MTE1, 0
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 1, k_step = 1, src_stride = 1, dst_stride = 1  // move_a
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 4, k_step = 16, src_stride = 4, dst_stride = 4
  order MTE1, M, 0
  ascend.mmad %acc, %a_l0, %b_l0, m = 1, k = 256, n = 64, disable_gemv = false, \
c_matrix_init_val = true  // mmad
  order M, FIX, 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = 64, m_size = 1, dst_stride = 64, src_stride = 16, \
enable_nz2nd = true
""",
    ),
    product,
)


def _mixed(cube, vector):
    """The cube sends eight rows of the product to each UB. `%at` is a vector core's place in GM."""
    body = f"""
  %rows = alloc 8x32xi32 in ub
  %is_cube = ascend.is_aic
  scf.if %is_cube {{{_INT8_PRODUCT}\
    ascend.copy_l0c %rows, %acc, {_ND}, dual_dst_ctrl = DUAL_DST_SPLIT_M  // send
    {cube}
  }} else {{
    %half = arith.constant 256 : index  // half
    %id = ascend.get_sub_block_id
    %at = arith.muli %id, %half : index
    {vector}
    ascend.copy_ub2gm %out[%at], %rows, burst_len = 1024  // store
  }}
"""
    return Sound(kernel(f"{_INT8}, %out: memref<16x32xi32>", body, "mix"), product)


BLOCK_FLAG = _mixed(
    "ascend.sync_block_arrive FIX, 0  // arrive", "ascend.sync_block_wait MTE3, 0  // wait"
)
INTRA_FLAG = _mixed(
    "ascend.sync_intra_arrive FIX, 0  // arrive\n"
    "    ascend.sync_intra_arrive FIX, 16  // arrive_second",
    "ascend.sync_intra_wait MTE3, 0  // wait",
)

BOTH_WAYS = Sound(
    kernel(
        "%a: memref<2x32xi8>, %out: memref<2x32xi8>",
        """
  %shared = alloc 2x32xi8 in l1
  %row = alloc 32xi8 in ub
  %back = alloc 32xi8 in ub
  %passes = arith.constant 20 : index
  %is_cube = ascend.is_aic
  scf.if %is_cube {
    scf.for %pass = %c0 to %passes step %c1 {
      ascend.sync_block_wait MTE1, 0  // cube_wait
      ascend.copy_l12ub %back, %shared[32], burst_len = 1  // send
      ascend.copy_l12ub %back, %shared, burst_len = 1, sub_blockid = 1  // send_second
      ascend.sync_block_arrive MTE1, 1  // cube_arrive
    }
  } else {
    %width = arith.constant 32 : index
    %id = ascend.get_sub_block_id
    %at = arith.muli %id, %width : index
    ascend.copy_gm2ub %row, %a[%at], burst_len = 32
    order MTE2, MTE3, 0
    scf.for %pass = %c0 to %passes step %c1 {
      ascend.copy_ub2l1 %shared[%at], %row, burst_len = 1  // share
      ascend.sync_block_arrive MTE3, 0  // arrive
      ascend.sync_block_wait MTE3, 1  // wait
      ascend.copy_ub2gm %out[%at], %back, burst_len = 32  // store
    }
  }
""",
        "mix",
    ),
    lambda a: a[::-1],
)


def _exchange(scope, blocks):
    """Each vector core passes its row through GM to the one at the opposite end."""
    rows = f"memref<{2 * blocks}x32xi8>"
    body = f"""
  %row = alloc 32xi8 in ub
  %other = alloc 32xi8 in ub
  %is_vector = ascend.is_aiv
  scf.if %is_vector {{
    %width = arith.constant 32 : index
    %last = arith.constant {32 * (2 * blocks - 1)} : index
    %block = ascend.block_idx
    %id = ascend.get_sub_block_id
    %pair = arith.muli %block, %c2 : index
    %core = arith.addi %pair, %id : index
    %at = arith.muli %core, %width : index
    %opposite = arith.subi %last, %at : index
    ascend.copy_gm2ub %row, %a[%at], burst_len = 32
    order MTE2, MTE3, 0
    ascend.copy_ub2gm %work[%at], %row, burst_len = 32  // share
    ascend.sync_{scope}_arrive MTE3, 0  // arrive
    ascend.sync_{scope}_wait MTE2, 0  // wait
    ascend.copy_gm2ub %other, %work[%opposite], burst_len = 32  // fetch
    order MTE2, MTE3, 1
    ascend.copy_ub2gm %out[%at], %other, burst_len = 32
  }}
"""
    text = kernel(f"%a: {rows}, %work: {rows}, %out: {rows}", body, "mix", blocks)
    return Sound(text, lambda a, _: a[::-1])


SUBBLOCK_FLAG = _exchange("subblock", 1)
INTER_FLAG = _exchange("inter", 2)

INTER_FLAGS_IN_A_LOOP = Sound(
    kernel(
        "%a: memref<6x32xi8>, %work: memref<6x32xi8>, %out: memref<6x32xi8>",
        """
  %row = alloc 32xi8 in ub
  %is_vector = ascend.is_aiv
  scf.if %is_vector {
    %width = arith.constant 32 : index
    %last = arith.constant 160 : index
    %rounds = arith.constant 3 : index  // rounds
    %block = ascend.block_idx
    %id = ascend.get_sub_block_id
    %pair = arith.muli %block, %c2 : index
    %core = arith.addi %pair, %id : index
    %at = arith.muli %core, %width : index
    %opposite = arith.subi %last, %at : index
    ascend.copy_gm2ub %row, %a[%at], burst_len = 32
    order MTE2, MTE3, 0
    scf.for %round = %c0 to %rounds step %c1 {
      ascend.copy_ub2gm %work[%at], %row, burst_len = 32  // share
      ascend.sync_inter_arrive MTE3, 0  // arrive
      ascend.sync_inter_wait MTE2, 0  // wait
      ascend.copy_gm2ub %row, %work[%opposite], burst_len = 32  // fetch
      ascend.sync_inter_arrive MTE2, 1  // arrive_again
      ascend.sync_inter_wait MTE3, 1  // wait_again
    }
    ascend.copy_ub2gm %out[%at], %row, burst_len = 32
  }
""",
        "mix",
        3,
    ),
    lambda a, _: a[::-1],
)

VECTOR = Sound(
    kernel(
        "%a: memref<64xi8>, %out: memref<64xi8>",
        """
  %row = alloc 64xi8 in ub
  ascend.copy_gm2ub %row, %a, burst_len = 64  // load
  order MTE2, MTE3, 0  // loaded
  ascend.copy_ub2gm %out, %row, burst_len = 64  // store
""",
        "aiv",
    ),
    lambda a: a,
)

SOUND = {name: each for name, each in vars().copy().items() if isinstance(each, Sound)}
