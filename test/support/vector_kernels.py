"""Sound kernels with work on the vector cores, for any number of rows, and their faulty twins.

They are written in the shorthand of `machine_kernels`. Each function takes the rows, or `None` for
a size that only the launch knows, and the number of blocks.
"""

import re
from typing import NamedTuple

from machine_kernels import expand, kernel


def _kernel(parameters, body, core, rows, blocks):
    """`%N` is the constant N, `%m` the rows of the first array, and `?` in a type their number."""
    first, kind = re.match(r"(%\w+): (memref<.*?>)", parameters).groups()
    size = f"memref.dim {first}, %0 : {kind}" if rows is None else f"arith.constant {rows} : index"
    numbers = sorted({0, blocks, *map(int, re.findall(r"%(\d+)\b", body))})
    constants = " ".join(f"%{each} = arith.constant {each} : index" for each in numbers)
    head = f"\n  {constants}\n  %m = {size}\n  %block = ascend.block_idx"
    body = body.replace("%blocks", f"%{blocks}")
    body = re.sub(r"= (addi|subi|muli|divsi|remsi|minsi|maxsi|cmpi) (.*?)(  //|\n)", _arith, body)
    if rows is None:
        parameters = re.sub(r"(memref<\?.*?>)", r'\1 {ascend.dims = ["m"]}', parameters)
    return expand(kernel(parameters.replace("?", str(rows or "?")), head + body, core, blocks))


def _arith(match):
    return f"= arith.{match[1]} {match[2]} : index{match[3]}"


def row_quantisation(rows, blocks):
    """Vector cores alone: the peak of each row, then the row over it. Two slots, with mutexes."""
    return _kernel(
        "%x: memref<?x100xf16>, %scales: memref<?xf32>, %out: memref<?x100xi8>",
        """
  %x_ub = alloc 2x16x112xf16 in ub
  %peaks = alloc 2x16xf32 in ub
  %y_ub = alloc 2x16x128xi8 in ub
  %padded = addi %m, %15
  %tiles = divsi %padded, %16
  %ahead = subi %tiles, %block
  %rounded = addi %ahead, %blocks
  %late = subi %rounded, %1
  %count = divsi %late, %blocks
  scf.for %i = %0 to %count step %1 {
    %round = muli %i, %blocks
    %tile = addi %round, %block
    %row = muli %tile, %16
    %left = subi %m, %row
    %rows = minsi %left, %16  // rows
    %at = muli %row, %100
    %slot = remsi %i, %2
    %other = addi %slot, %2
    %x_at = muli %slot, %1792
    %p_at = muli %slot, %16
    %y_at = muli %slot, %2048
    %bytes = muli %rows, %4
    ascend.lock MTE2, %slot
    ascend.copy_gm2ub %x_ub[%x_at], %x[%at], burst_count = %rows, burst_len = 200, \
src_stride = 200, dst_stride = 224  // load
    ascend.unlock MTE2, %slot
    ascend.lock V, %slot  // loaded
    ascend.lock V, %other  // stored
    ascend.vector rows = %rows, columns = 100 ins(%e: f16 = %x_ub[%x_at] along mn pitch 112) \
outs(%peaks[%p_at] along m reduce max) {  // reduce
      %wide = arith.extf %e : f16 to f32
      %size = math.absf %wide : f32
      ascend.yield %size : f32
    }
    ascend.vector rows = %rows, columns = 100 ins(%e: f16 = %x_ub[%x_at] along mn pitch 112, \
%peak: f32 = %peaks[%p_at] along m) outs(%y_ub[%y_at] along mn pitch 128) {  // scale
      %wide = arith.extf %e : f16 to f32
      %share = arith.divf %wide, %peak : f32
      %q = arith.fptosi %share : f32 to i8
      ascend.yield %q : i8
    }
    ascend.unlock V, %slot  // read
    ascend.unlock V, %other
    ascend.lock MTE3, %other
    ascend.copy_ub2gm %scales[%row], %peaks[%p_at], burst_len = %bytes  // store_peaks
    ascend.copy_ub2gm %out[%at], %y_ub[%y_at], burst_count = %rows, burst_len = 100, \
src_stride = 128, dst_stride = 100  // store
    ascend.unlock MTE3, %other
  }
""",
        "aiv",
        rows,
        blocks,
    )


_TILES = """
  %a_l1 = alloc 32x64xi8 in l1
  %b_l1 = alloc 48x64xi8 in l1
  %a_l0 = alloc 32x64xi8 in l0a
  %b_l0 = alloc 48x64xi8 in l0b
  %acc = alloc 32x48xi32 in l0c
  %first = muli %block, %32
  %stride = muli %blocks, %32
  %cube = ascend.is_aic"""
_LOAD_B = """
    ascend.set_gm2l1_nz_para dst_nz_c0_stride = 48
    ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = 64, n_value = 44, d_value = 64
    order MTE2, MTE1, 1
    ascend.copy_l12l0b %b_l0, %b_l1, m_step = 3, k_step = 2, src_stride = 3, dst_stride = 3
    ascend.set_l0c_copy_nz_para"""
_TILE_LOOP = """scf.for %row = %first to %m step %stride {
      %left = subi %m, %row
      %rows = minsi %left, %32"""
_MOVE_A = (
    "ascend.copy_l12l0a %a_l0, %a_l1, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 2  // a"
)
_MULTIPLY = """order MTE1, M, 0
      order FIX, M, 0
      ascend.mmad %acc, %a_l0, %b_l0, m = 32, k = 64, n = 48, c_matrix_init_val = true
      order M, MTE1, 0
      order M, FIX, 0"""
_SHARE = """%odd = addi %rows, %1
      %half = divsi %odd, %2
      %skipped = muli %id, %half  // skipped
      %rest = subi %rows, %skipped
      %mine = minsi %half, %rest  // mine
      %top = addi %row, %skipped
      %has_rows = cmpi sgt, %mine, %0  // has_rows"""


def cube_to_vector(rows, blocks):
    """W8A8 with a scale for each row and column. Each vector core takes half of a tile's rows."""
    return _kernel(
        "%a: memref<?x64xi8>, %b: memref<44x64xi8>, %by_row: memref<?xf32>, "
        "%by_column: memref<44xf32>, %out: memref<?x44xf16>",
        f"""{_TILES}
  %sums = alloc 16x48xi32 in ub
  %row_ub = alloc 16xf32 in ub
  %column_ub = alloc 48xf32 in ub
  %y = alloc 16x48xf16 in ub
  scf.if %cube {{{_LOAD_B}
    ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
    {_TILE_LOOP}
      %at = muli %row, %64
      %odd = addi %rows, %1
      %half = divsi %odd, %2
      %even = muli %half, %2
      ascend.copy_gm2l1_nd2nz %a_l1, %a[%at], loop1_src_stride = 64, n_value = %rows, d_value = 64
      order MTE2, MTE1, 0
      {_MOVE_A}
      order MTE1, MTE2, 0
      {_MULTIPLY}
      ascend.sync_intra_wait FIX, 1
      ascend.sync_intra_wait FIX, 17
      ascend.copy_l0c %sums, %acc, n_size = 48, m_size = %even, dst_stride = 48, src_stride = 32, \
enable_nz2nd = true, dual_dst_ctrl = DUAL_DST_SPLIT_M  // split
      ascend.sync_intra_arrive FIX, 0
      ascend.sync_intra_arrive FIX, 16  // second_full
    }}
    ascend.sync_intra_wait FIX, 1
    ascend.sync_intra_wait FIX, 17  // drain
  }} else {{
    %id = ascend.get_sub_block_id
    ascend.copy_gm2ub_align %column_ub, %by_column, burst_len = 176  // columns
    ascend.sync_intra_arrive V, 1
    {_TILE_LOOP}
      {_SHARE}
      %bytes = muli %mine, %4
      %at = muli %top, %44
      scf.if %has_rows {{
        ascend.copy_gm2ub %row_ub, %by_row[%top], burst_len = %bytes  // row_scales
      }}
      order MTE2, V, 0  // loaded
      order MTE3, V, 0  // stored
      ascend.sync_intra_wait V, 0  // full
      ascend.vector rows = %mine, columns = 44 ins(%sum: i32 = %sums along mn pitch 48, \
%c: f32 = %column_ub along n, %r: f32 = %row_ub along m) outs(%y along mn pitch 48) {{  // scale
        %f = arith.sitofp %sum : i32 to f32
        %g = arith.mulf %f, %c : f32
        %h = arith.mulf %g, %r : f32
        %narrow = arith.truncf %h : f32 to f16
        ascend.yield %narrow : f16
      }}
      ascend.sync_intra_arrive V, 1  // free
      order V, MTE2, 0  // read
      order V, MTE3, 0  // computed
      scf.if %has_rows {{
        ascend.copy_ub2gm_align %out[%at], %y, burst_count = %mine, burst_len = 88, \
src_stride = 96, dst_stride = 88  // store
      }}
    }}
  }}
""",
        "mix",
        rows,
        blocks,
    )


def vector_to_cube(rows, blocks):
    """Each vector core narrows its share of A, and copies it to L1 in Nz order, slab by slab."""
    return _kernel(
        "%a: memref<?x64xf16>, %b: memref<44x64xi8>, %out: memref<?x44xi32>",
        f"""{_TILES}
  %x = alloc 16x64xf16 in ub
  %q = alloc 2x17x32xi8 in ub
  scf.if %cube {{{_LOAD_B}
    ascend.sync_intra_arrive MTE1, 1
    ascend.sync_intra_arrive MTE1, 17
    {_TILE_LOOP}
      %at = muli %row, %44
      ascend.sync_intra_wait MTE1, 0
      ascend.sync_intra_wait MTE1, 16  // second_full
      {_MOVE_A}
      ascend.sync_intra_arrive MTE1, 1  // free
      ascend.sync_intra_arrive MTE1, 17
      {_MULTIPLY}
      ascend.copy_l0c %out[%at], %acc, n_size = 44, m_size = %rows, dst_stride = 44, \
src_stride = 32, enable_nz2nd = true
    }}
  }} else {{
    %id = ascend.get_sub_block_id
    {_TILE_LOOP}
      {_SHARE}
      %at = muli %top, %64
      %l1_at = muli %skipped, %32  // l1_at
      %spare = subi %17, %mine
      %gap = subi %32, %mine  // gap
      ascend.sync_intra_wait MTE3, 1
      scf.if %has_rows {{
        ascend.copy_gm2ub %x, %a[%at], burst_count = %mine, burst_len = 128, src_stride = 128, \
dst_stride = 128
        order MTE2, V, 0
        order MTE3, V, 0  // stored
        scf.for %slab = %0 to %2 step %1 {{  // slabs
          %from = muli %slab, %32
          %to = muli %slab, %544
          ascend.vector rows = %mine, columns = 32 ins(%e: f16 = %x[%from] along mn pitch 64) \
outs(%q[%to] along mn pitch 32) {{  // narrow
            %narrow = arith.fptosi %e : f16 to i8
            ascend.yield %narrow : i8
          }}
        }}
        order V, MTE2, 0
        order V, MTE3, 0  // computed
        ascend.copy_ub2l1 %a_l1[%l1_at], %q, burst_count = 2, burst_len = %mine, \
src_gap = %spare, dst_gap = %gap  // to_l1
      }}
      ascend.sync_intra_arrive MTE3, 0  // full
    }}
    ascend.sync_intra_wait MTE3, 1
  }}
""",
        "mix",
        rows,
        blocks,
    )


SOUND = [row_quantisation, cube_to_vector, vector_to_cube]


class Twin(NamedTuple):
    """A sound kernel with `old` changed to `new` on one line. With no `old`, the line is gone."""

    sound: object
    fault: str
    label: str
    old: str = ""
    new: str = ""

    def text(self, rows, blocks):
        text = self.sound(rows, blocks)
        (line,) = re.findall(rf".*// {self.label}\n", text)
        assert self.old in line
        return text.replace(line, line.replace(self.old, self.new, 1) if self.old else "")

    def __str__(self):
        return f"{self.sound.__name__}-{self.label}-{self.new or 'gone'}"


TWINS = [
    Twin(row_quantisation, "race", "loaded", "%slot", "%slot, mode = NON_BLOCK"),
    Twin(row_quantisation, "unwritten", "reduce", "columns = 100", "columns = 101"),
    Twin(row_quantisation, "unwritten", "scale", "columns = 100", "columns = 99"),
    Twin(row_quantisation, "unwritten", "scale", "rows = %rows", "rows = 1"),
    Twin(row_quantisation, "unwritten", "store", "src_stride = 128", "src_stride = 96"),
    Twin(row_quantisation, "misaligned", "scale", "pitch 112", "pitch 104"),
    Twin(row_quantisation, "misaligned", "reduce", "%x_ub[%x_at]", "%x_ub[8]"),
    Twin(row_quantisation, "out-of-bounds", "scale", "pitch 128", "pitch 160"),
    Twin(row_quantisation, "out-of-bounds", "rows", "%left", "%16"),
    Twin(cube_to_vector, "race", "loaded"),
    Twin(cube_to_vector, "race", "stored"),
    Twin(cube_to_vector, "race", "read"),
    Twin(cube_to_vector, "race", "computed"),
    Twin(cube_to_vector, "race", "full", "V", "MTE3"),
    Twin(cube_to_vector, "race", "free", "V", "MTE2"),
    Twin(cube_to_vector, "race", "skipped", "%id", "%0"),
    Twin(cube_to_vector, "hang", "second_full"),
    Twin(cube_to_vector, "left-set", "drain"),
    Twin(cube_to_vector, "out-of-bounds", "mine", "%rest", "%half"),
    Twin(cube_to_vector, "out-of-range", "has_rows", "sgt", "sge"),
    Twin(cube_to_vector, "unwritten", "columns", "176", "160"),
    Twin(cube_to_vector, "unwritten", "row_scales", "%bytes", "4"),
    Twin(cube_to_vector, "unwritten", "split", "n_size = 48", "n_size = 40"),
    Twin(cube_to_vector, "unwritten", "split", "%even", "2"),
    Twin(vector_to_cube, "race", "stored"),
    Twin(vector_to_cube, "race", "computed"),
    Twin(vector_to_cube, "race", "full", "MTE3", "V"),
    Twin(vector_to_cube, "race", "second_full", "MTE1", "FIX"),
    Twin(vector_to_cube, "race", "free", "MTE1", "MTE2"),
    Twin(vector_to_cube, "race", "l1_at", "%32", "%0"),
    Twin(vector_to_cube, "unwritten", "slabs", "%2", "%1"),
    Twin(vector_to_cube, "unwritten", "narrow", "columns = 32", "columns = 31"),
    Twin(vector_to_cube, "unwritten", "to_l1", "burst_count = 2", "burst_count = 1"),
]
