"""Tile programs with work for the vector cores, as IR text. A size is a number or a name."""

import re


def array(name, element, *shape):
    sizes = "x".join("?" if isinstance(each, str) else str(each) for each in shape)
    names = ", ".join(f'"{each}"' for each in shape if isinstance(each, str))
    return name, f"memref<{sizes}x{element}>", f" {{ascend.dims = [{names}]}}" if names else ""


def kernel(arrays, body, blocks=2):
    """In `body`, `%x.0` is the size of the first axis of `%x`, and `%c7` is the index 7."""
    types = {name: type_ for name, type_, _ in arrays}
    sizes = sorted(set(re.findall(r"%(\w+)\.(\d)", body)))
    numbers = {*re.findall(r"%c(\d+)\b", body), "0", "1"}
    lines = [f"%c{each} = arith.constant {each} : index" for each in sorted(numbers)]
    lines += [f"%{x}.{axis} = memref.dim %{x}, %c{axis} : {types[x]}" for x, axis in sizes]
    signature = ", ".join(f"%{name}: {type_}{names}" for name, type_, names in arrays)
    start = "\n".join(lines)
    return f"""
    func.func @vector_work({signature})
        attributes {{ascend.core = #ascend.core<aic>, ascend.blocks = {blocks}}} {{
      {start}
      %block = ascend.block_idx
      {body}
      func.return
    }}"""


def over_rows(size, rows, body, blocks=2):
    """Deals the tiles of `rows` rows to the blocks. `%i` is a tile's first row."""
    tag = len(body)
    return f"""
      %first_{tag} = arith.muli %block, %c{rows} : index
      scf.for %i = %first_{tag} to {size} step %c{rows * blocks} {{
        {body}
      }}"""


def tile(name, rows, columns, element, space="ub", buffers=1):
    type_ = f"!ascend.tile<{rows}x{columns}x{element}, {space}>"
    return f"%{name} = ascend.tile.alloc buffers = {buffers} : {type_}\n"


def loaded(name, source, *shape, **options):
    return f"{tile(name, *shape, **options)}ascend.tile.load %{name}, {source}\n"


def matmul(rows, columns, b="%w[%j, %k]", before=""):
    """`%acc` of the rows `%i` of `%x` and `%j` of `%w`, in steps of 64 along K."""
    return f"""
      {tile("acc", rows, columns, "i32", "l0c")}
      scf.for %k = %c0 to %x.1 step %c64 {{
        {before}
        {loaded("a", "%x[%i, %k]", rows, 64, "i8", "l0a", buffers=2)}
        {loaded("b", f"{b}, transposed = true", 64, columns, "i8", "l0b", buffers=2)}
        %starts = arith.cmpi eq, %k, %c0 : index
        ascend.tile.mmad %acc, %a, %b, first = %starts
      }}"""


GELU = """
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %root = arith.constant 0.707106769 : f32
  %t = arith.mulf %v, %root : f32
  %e = math.erf %t : f32
  %p = arith.addf %e, %one : f32
  %h = arith.mulf %v, %half : f32
  %g = arith.mulf %h, %p : f32"""
IDENTITY = "%g = math.absf %v : f32"


def dequantised(rows, columns, activation, buffers=1, store=""):
    """A tile of `%out`, from `%x`, `%w`, `%row_scales`, `%scales` and `%bias`."""
    return f"""
      scf.for %j = %c0 to %w.0 step %c{columns} {{
        {matmul(rows, columns)}
        {tile("sums", rows, columns, "i32", buffers=buffers)}
        ascend.tile.store %sums, %acc {store}
        {loaded("by_column", "%scales[%j]", 1, columns, "f32")}
        {loaded("by_row", "%row_scales[%i], transposed = true", rows, 1, "f32")}
        {loaded("offsets", "%bias[%j]", 1, columns, "f32")}
        {tile("y", rows, columns, "bf16", buffers=buffers)}
        ascend.tile.map ins(%s: i32 = %sums, %c: f32 = %by_column, %r: f32 = %by_row,
                            %o: f32 = %offsets) outs(%y) {{
          %f = arith.sitofp %s : i32 to f32
          %fc = arith.mulf %f, %c : f32
          %fr = arith.mulf %fc, %r : f32
          %v = arith.addf %fr, %o : f32
          {activation}
          %n = arith.truncf %g : f32 to bf16
          ascend.yield %n : bf16
        }}
        ascend.tile.store %out[%i, %j], %y
      }}"""


def _layer_arrays(m, k, n):
    return [
        array("x", "i8", m, k),
        array("w", "i8", n, k),
        array("row_scales", "f32", m),
        array("scales", "f32", n),
        array("bias", "f32", n),
        array("out", "bf16", m, n),
    ]


def per_token_w8a8(m, k, n, shape=(32, 48), activation=IDENTITY, **options):
    body = over_rows("%x.0", shape[0], dequantised(*shape, activation, **options))
    return kernel(_layer_arrays(m, k, n), body)


def _quantised_rows(rows, columns):
    """The rows `%i` of `%floats` to `%x` and `%row_scales`."""
    return f"""
      {loaded("v", "%floats[%i, 0]", rows, columns, "f32", buffers=2)}
      {tile("peaks", rows, 1, "f32")}
      ascend.tile.map ins(%e: f32 = %v) outs(%peaks reduce max) {{
        %a = math.absf %e : f32
        ascend.yield %a : f32
      }}
      {tile("steps", rows, 1, "f32")}
      ascend.tile.map ins(%p: f32 = %peaks) outs(%steps) {{
        %levels = arith.constant 127.0 : f32
        %s = arith.divf %p, %levels : f32
        ascend.yield %s : f32
      }}
      ascend.tile.store %row_scales[%i], %steps, transposed = true
      {tile("q", rows, columns, "i8", buffers=2)}
      ascend.tile.map ins(%e: f32 = %v, %s: f32 = %steps) outs(%q) {{
        %d = arith.divf %e, %s : f32
        %r = math.roundeven %d : f32
        %n = arith.fptosi %r : f32 to i8
        ascend.yield %n : i8
      }}
      ascend.tile.store %x[%i, 0], %q"""


def row_quantisation(m, k, rows):
    arrays = [array("floats", "f32", m, k), array("x", "i8", m, k), array("row_scales", "f32", m)]
    return kernel(arrays, over_rows("%x.0", rows, _quantised_rows(rows, k)))


def dynamic_w8a8(m, k, n, barrier="ascend.tile.barrier"):
    quantise = over_rows("%x.0", 6, _quantised_rows(6, k))
    multiply = over_rows("%x.0", 32, dequantised(32, 48, IDENTITY))
    arrays = [array("floats", "f32", m, k), *_layer_arrays(m, k, n)]
    return kernel(arrays, f"{quantise}\n{barrier}\n{multiply}")


def softmax(m, n, rows, columns):
    """In place, in one tile."""
    body = f"""
      {loaded("v", "%x[%i, 0]", rows, columns, "f32", buffers=2)}
      {tile("peaks", rows, 1, "f32")}
      ascend.tile.map ins(%e: f32 = %v) outs(%peaks reduce max) {{
        ascend.yield %e : f32
      }}
      {tile("totals", rows, 1, "f32")}
      ascend.tile.map ins(%e: f32 = %v, %p: f32 = %peaks) outs(%v, %totals reduce sum) {{
        %d = arith.subf %e, %p : f32
        %r = math.exp %d : f32
        ascend.yield %r, %r : f32, f32
      }}
      ascend.tile.map ins(%e: f32 = %v, %t: f32 = %totals) outs(%v) {{
        %r = arith.divf %e, %t : f32
        ascend.yield %r : f32
      }}
      ascend.tile.store %out[%i, 0], %v"""
    arrays = [array("x", "f32", m, n), array("out", "f32", m, n)]
    return kernel(arrays, over_rows("%x.0", rows, body))


def rms_norm(m, n, rows, columns):
    """A row is longer than a tile, so its squares are summed in a loop."""
    body = f"""
      {tile("totals", rows, 1, "f32")}
      ascend.tile.map outs(%totals) {{
        %zero = arith.constant 0.0 : f32
        ascend.yield %zero : f32
      }}
      scf.for %j = %c0 to %x.1 step %c{columns} {{
        {loaded("v", "%x[%i, %j]", rows, columns, "f32", buffers=2)}
        {tile("part", rows, 1, "f32")}
        ascend.tile.map ins(%e: f32 = %v) outs(%part reduce sum) {{
          %s = arith.mulf %e, %e : f32
          ascend.yield %s : f32
        }}
        ascend.tile.map ins(%t: f32 = %totals, %p: f32 = %part) outs(%totals) {{
          %s = arith.addf %t, %p : f32
          ascend.yield %s : f32
        }}
      }}
      ascend.tile.map ins(%t: f32 = %totals, %tiny: f32 = %epsilon) outs(%totals) {{
        %count = arith.constant {n}.0 : f32
        %mean = arith.divf %t, %count : f32
        %s = arith.addf %mean, %tiny : f32
        %r = math.rsqrt %s : f32
        ascend.yield %r : f32
      }}
      scf.for %j = %c0 to %x.1 step %c{columns} {{
        {loaded("v", "%x[%i, %j]", rows, columns, "f32", buffers=2)}
        {loaded("g", "%gains[%j]", 1, columns, "f32", buffers=2)}
        {tile("y", rows, columns, "f32", buffers=2)}
        ascend.tile.map ins(%e: f32 = %v, %t: f32 = %totals, %w: f32 = %g) outs(%y) {{
          %s = arith.mulf %e, %t : f32
          %r = arith.mulf %s, %w : f32
          ascend.yield %r : f32
        }}
        ascend.tile.store %out[%i, %j], %y
      }}"""
    arrays = [array("x", "f32", m, n), array("gains", "f32", n), ("epsilon", "f32", "")]
    return kernel([*arrays, array("out", "f32", m, n)], over_rows("%x.0", rows, body))


def weight_only(m, k, n, element="i8", buffers=2):
    """The vector cores take each weight's zero point off, on its way to L1."""
    widen = "arith.extsi %e : i4 to i8" if element == "i4" else "arith.ori %e, %e : i8"
    prepare = f"""
      {loaded("packed", "%w[%j, %k]", 48, 64, element, buffers=2)}
      {loaded("zero", "%zeros[%j], transposed = true", 48, 1, "i8", buffers=2)}
      {tile("plain", 48, 64, "i8", buffers=2)}
      ascend.tile.map ins(%e: {element} = %packed, %z: i8 = %zero) outs(%plain) {{
        %wide = {widen}
        %d = arith.subi %wide, %z : i8
        ascend.yield %d : i8
      }}
      {tile("w_l1", 48, 64, "i8", "l1", buffers)}
      ascend.tile.store %w_l1, %plain"""
    body = f"""
      scf.for %j = %c0 to %w.0 step %c48 {{
        {matmul(32, 48, "%w_l1", prepare)}
        ascend.tile.store %out[%i, %j], %acc
      }}"""
    arrays = [array("x", "i8", m, k), array("w", element, n, k), array("zeros", "i8", n)]
    return kernel([*arrays, array("out", "i32", m, n)], over_rows("%x.0", 32, body))


def _negated(source, target):
    return f"""
      ascend.tile.map ins(%e: i32 = %{source}) outs(%{target}) {{
        %zero = arith.constant 0 : i32
        %r = arith.subi %zero, %e : i32
        ascend.yield %r : i32
      }}"""


def negated_in_place(m, k, n):
    """The tile in UB is allocated once, outside the loops, and is stored from where it arrives."""
    body = f"""
      scf.for %j = %c0 to %w.0 step %c48 {{
        {matmul(32, 48)}
        ascend.tile.store %sums, %acc
        {_negated("sums", "sums")}
        ascend.tile.store %out[%i, %j], %sums
      }}"""
    arrays = [array("x", "i8", m, k), array("w", "i8", n, k), array("out", "i32", m, n)]
    return kernel(arrays, tile("sums", 32, 48, "i32") + over_rows("%x.0", 32, body))


def chained(m):
    """The sums of one matmul are clipped on the vector cores, and go on to another through L1."""
    body = f"""
      {tile("total", 32, 40, "i32", "l0c")}
      scf.for %j = %c0 to %w.0 step %c64 {{
        {matmul(32, 64)}
        {tile("sums", 32, 64, "i32")}
        ascend.tile.store %sums, %acc
        {tile("clipped", 32, 64, "i8")}
        ascend.tile.map ins(%e: i32 = %sums) outs(%clipped) {{
          %mask = arith.constant 63 : i32
          %low = arith.andi %e, %mask : i32
          %r = arith.trunci %low : i32 to i8
          ascend.yield %r : i8
        }}
        {tile("hidden", 32, 64, "i8", "l1", 2)}
        ascend.tile.store %hidden, %clipped
        {loaded("p", "%hidden", 32, 64, "i8", "l0a")}
        {loaded("q", "%v[0, %j], transposed = true", 64, 40, "i8", "l0b")}
        %begins = arith.cmpi eq, %j, %c0 : index
        ascend.tile.mmad %total, %p, %q, first = %begins
      }}
      ascend.tile.store %out[%i, 0], %total"""
    arrays = [array("x", "i8", m, 100), array("w", "i8", 150, 100), array("v", "i8", 40, 150)]
    return kernel([*arrays, array("out", "i32", m, 40)], over_rows("%x.0", 32, body))


def negated_in_steps(m, rows, columns, steps):
    """Each step has a tile of its own, so that large ones have to share UB."""
    body = loaded("t0", "%x[%i, 0]", rows, columns, "i32")
    for step in range(steps):
        body += tile(f"t{step + 1}", rows, columns, "i32") + _negated(f"t{step}", f"t{step + 1}")
    body += f"\nascend.tile.store %x[%i, 0], %t{steps}"
    return kernel([array("x", "i32", m, columns)], over_rows("%x.0", rows, body))


def negated_column():
    """A column of an array passes through a tile of one row."""
    body = f"""
      {loaded("row", "%x[0, 2], transposed = true", 1, 20, "i32")}
      {_negated("row", "row")}
      ascend.tile.store %x[0, 3], %row, transposed = true"""
    return kernel([array("x", "i32", 19, 5)], body, blocks=1)
