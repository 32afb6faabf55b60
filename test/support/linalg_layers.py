"""The layers of bench/schedules.py, as linalg text."""


def linalg_layer(m, k, n, a, out, b_layout, batch=None, bias=False, scale=None):
    """Takes the options of `xa.matmul` that those layers use. A batch of "?" is dynamic."""
    sums = "i32" if a == "i8" else "f32"
    bias = sums if bias is True else bias
    outer = ["b"] * bool(batch)

    def tensor(axes, element):
        sizes = {"b": batch, "m": m, "k": k, "n": n}
        return f"tensor<{''.join(f'{sizes[each]}x' for each in axes)}{element}>"

    def maps(loops, *operands):
        return ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(e)})>" for e in operands)

    left, right, result = [*outer, "m", "k"], [*outer, *b_layout], [*outer, "m", "n"]
    rows = {"%bias": bias} if bias else {}
    rows |= {"%scale": "f32"} if scale == "column" else {}
    steps = []
    if bias and bias != sums:
        steps.append(f"%wide = arith.extf %bias_j : {bias} to f32")
    value = "%sum"

    def then(text):
        nonlocal value
        steps.append(f"%v{len(steps)} = {text}")
        value = f"%v{len(steps) - 1}"

    if bias:
        then(f"arith.add{sums[0]} {value}, {'%bias_j' if bias == sums else '%wide'} : {sums}")
    if sums == "i32" and out != sums:
        then(f"arith.sitofp {value} : i32 to f32")
    if isinstance(scale, float):
        steps.append(f"%scale_j = arith.constant {scale} : f32")
    if scale:
        then(f"arith.mulf {value}, %scale_j : f32")
    if out != sums:
        then(f"arith.truncf {value} : f32 to {out}")
    x, w, c, y = tensor(left, a), tensor(right, a), tensor(result, sums), tensor(result, out)
    size = "%size" if batch == "?" else ""
    vectors = {name: tensor("n", element) for name, element in rows.items()}
    more = "".join(f", {name}: {type_}" for name, type_ in vectors.items())
    return f"""
    func.func @layer(%x: {x}, %w: {w}{more}) -> {y} {{
      %first = arith.constant 0 : index
      %size = tensor.dim %x, %first : {x}
      %zero = arith.constant {"0" if sums == "i32" else "0.0"} : {sums}
      %room = tensor.empty({size}) : {c}
      %zeros = linalg.fill ins(%zero : {sums}) outs(%room : {c}) -> {c}
      %sums = linalg.{"batch_" * bool(batch)}matmul
        indexing_maps = [{maps([*result, "k"], left, right, result)}]
        ins(%x, %w : {x}, {w}) outs(%zeros : {c}) -> {c}
      %result = tensor.empty({size}) : {y}
      %y = linalg.generic {{
          indexing_maps = [{maps(result, result, *"n" * len(rows), result)}],
          iterator_types = [{", ".join(['"parallel"'] * len(result))}]}}
        ins({", ".join(["%sums", *rows])} : {", ".join([c, *vectors.values()])})
        outs(%result : {y}) {{
      ^bb0(%sum: {sums}, {"".join(f"{e}_j: {t}, " for e, t in rows.items())}%unused: {out}):
        {" ".join(steps)}
        linalg.yield {value} : {out}
      }} -> {y}
      return %y : {y}
    }}"""
