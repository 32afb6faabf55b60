"""Hand-written launchers: in the interpreter, through the commands, and as emitted C++."""

import pickle
import random
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import check as ascend_check
from xdsl_ascend.tools.cli import compile as ascend_compile
from xdsl_ascend.tools.cli import run as ascend_run

FFN = Path(__file__).parents[2] / "examples" / "ffn_launcher.mlir"
KERNEL = "attributes {ascend.core = #ascend.core<aic>}"
LAUNCHER = "attributes {ascend.launcher}"
ROWS = 'memref<?x32xi8> {ascend.dims = ["m"]}'
RESULT = 'memref<?x32xi8> {ascend.result, ascend.dims = ["m"]}'
READ_M = "%c0 = arith.constant 0 : index\n%m = memref.dim %x, %c0 : memref<?x32xi8>"


def layer(name="layer", before=""):
    return f"""func.func private @{name}(%x: {ROWS}, %w: memref<32x32xi8>, %y: {ROWS}) {KERNEL} {{
      {before}
      ascend.matmul %x, %w into %y epilogue(%sum: i32) {{
        %q = ascend.convert %sum, scale = 0.0625 : i32 to i8
        ascend.yield %q : i8
      }}
      func.return
    }}
    """


def requantised(x, w):
    return np.rint(x.astype(np.int64) @ w / 16).clip(-128, 127).astype(np.int8)


def integers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(-8, 8, shape, np.int8)


@cache
def ffn():
    return xa.compile(FFN)


def ffn_data(batch, m):
    x, up, down = integers(batch, m, 64), integers(96, 64), integers(32, 96)
    hidden = requantised(x, up.T).clip(0)
    out = (hidden.astype(np.int64) @ down.T / 64).astype(np.float16)
    return (x, up, down), hidden, out.reshape(batch * m, 32)


def run_main(call, kernel, statements):
    """Runs the emitted source with a `main` of these statements, and gives the printed numbers."""
    Path("main.asc").write_text(f"""{kernel.source}
    #include <cstdio>
    static void show(long long number) {{ std::printf("%lld\\n", number); }}
    int main() {{
        aclrtStream stream;
        aclInit(nullptr); aclrtSetDevice(0); aclrtCreateStream(&stream);
        {statements}
        aclrtSynchronizeStream(stream); aclrtDestroyStream(stream);
        aclrtResetDevice(0); aclFinalize();
    }}""")
    status, out, err = call(ascend_run, "main.asc")
    assert status == 0, err
    return [int(each) for each in out.split()]


@pytest.mark.parametrize(("batch", "m"), [(3, 7), (1, 1), (0, 5), (2, 0)])
def test_a_launcher_runs_its_kernels_in_order_and_shows_its_temporaries(batch, m):
    arguments, hidden, out = ffn_data(batch, m)
    np.testing.assert_array_equal(ffn()(*arguments), out, strict=True)
    (result,), ((allocation, held),) = ffn().trace(*arguments)
    np.testing.assert_array_equal(result, out, strict=True)
    np.testing.assert_array_equal(held, hidden, strict=True)
    assert allocation.memref.name_hint == "hidden"


def test_only_the_launcher_is_offered_unless_a_kernel_is_public():
    assert ffn().names == ["ffn"]
    with pytest.raises(xa.CompileError, match="there is no kernel @ffn_up"):
        ffn().select("ffn_up")
    both = xa.compile(ffn().ir.replace("private @ffn_up", "@ffn_up"))
    (x, up, _), hidden, _ = ffn_data(1, 5)
    both.select("ffn_up")(x[0], up, y := np.zeros((5, 96), np.int8))
    assert both.names == ["ffn", "ffn_up"] and np.array_equal(y, hidden[0])
    assert both.source.count("void ffn_up_kernel(") == 1 and "launch_ffn_up(" in both.source


def test_a_launcher_survives_storage():
    arguments, _, out = ffn_data(2, 3)
    for each in xa.compile(ffn().ir), pickle.loads(pickle.dumps(ffn())):
        assert np.array_equal(each(*arguments), out)
        assert each.workspace_size(batch=2, m=3) == 1024


def test_a_bool_array_is_taken_as_zeros_and_ones():
    (x, up, down), _, _ = ffn_data(1, 9)
    assert np.array_equal(ffn()(x > 0, up, down), ffn()((x > 0).astype(np.int8), up, down))
    assert ffn()(x > 0, up, down).any()


def test_a_line_of_a_later_kernel_can_be_inspected():
    lines = FFN.read_text().split("\n")
    line = max(at for at, text in enumerate(lines, 1) if "ascend.convert" in text) - 1
    assert ffn().inspect(*ffn_data(1, 4)[0], line=line)


def test_a_profile_is_the_sum_of_the_launches():
    public = xa.compile(ffn().ir.replace("private ", ""))
    parts = [public.select(each).profile(m=600).microseconds for each in ("ffn_up", "ffn_down")]
    profile = ffn().profile(batch=3, m=200)
    assert [each.microseconds for each in profile.launches] == parts
    assert profile.microseconds == pytest.approx(sum(parts))
    assert [row.split()[0] for row in str(profile).split("\n")] == ["ffn:", "ffn_up", "ffn_down"]
    with pytest.raises(xa.CompileError, match="the time of @ffn depends on batch"):
        ffn().profile(m=200)


def test_the_workspace_size_needs_every_size_in_range():
    assert [ffn().workspace_size(batch=2, m=m) for m in (0, 1, 8, 9)] == [0, 512, 1536, 2048]
    for sizes, message in (
        ({"m": 1}, "needs the size batch"),
        ({"batch": 1, "m": -1}, "m cannot be -1"),
        ({"batch": 1, "n": 1}, "has no size or integer argument 'n'"),
        ({"batch": 2**16, "m": 2**15}, "the size batch.m is 2147483648"),
    ):
        with pytest.raises(xa.CompileError, match=message):
            ffn().workspace_size(**sizes)
    assert xa.compile(layer()).workspace_size(m=5) == 0


def test_the_commands_run_and_profile_a_launcher(call):
    arguments, _, out = ffn_data(2, 5)
    for at, each in enumerate(arguments):
        np.save(f"{at}.npy", each)
    words = ["-i", "0.npy", "1.npy", "2.npy", "-o", "out.npy", "--profile", "--trace", "t.json"]
    status, shown, err = call(ascend_run, FFN, *words)
    assert status == 0 and "  ffn_down " in shown, err
    assert np.array_equal(np.load("out.npy"), out) and "ffn_up" in Path("t.json").read_text()


def test_the_self_checking_program_runs_a_launcher(call):
    assert call(ascend_compile, FFN, "--emit", "program", "-o", "test.asc")[0] == 0
    status, out, err = call(ascend_run, "test.asc")
    assert status == 0 and out.endswith(" elements match\n[Success]\n"), err


def graph(seed):
    """A launcher in which each layer reads some earlier array, and the sources of its layers."""
    draw = random.Random(seed)
    sources = [draw.randint(max(0, at - 3), at) for at in range(7)]
    names = ["%x", *(f"%t{at}" for at in range(1, 7)), "%y"]
    lines = [f"{each} = memref.alloc(%m) : memref<?x32xi8>" for each in names[1:-1]]
    lines += [
        f"ascend.launch @layer({names[source]}, %w, {target}) sizes(%m)"
        for source, target in zip(sources, names[1:], strict=True)
    ]
    signature = f"@f(%x: {ROWS}, %w: memref<32x32xi8>, %y: {RESULT}) {LAUNCHER}"
    return "\n".join([f"func.func {signature} {{", READ_M, *lines, "func.return }"]), sources


@cache
def lowered_layer():
    return xa.compile(layer()).ir.strip().removeprefix("builtin.module {").removesuffix("}")


@pytest.mark.parametrize("seed", range(6))
def test_temporaries_share_bytes_only_if_their_lives_do_not_overlap(seed):
    text, sources = graph(seed)
    kernel = xa.compile(text + lowered_layer())
    arrays, w = [integers(16, 32)], integers(32, 32)
    for source in sources:
        arrays.append(requantised(arrays[source], w))
    assert np.array_equal(kernel(arrays[0], w), arrays[-1])
    lives = {
        f"t{at}": {
            *range(at - 1, 1 + max([at - 1, *(i for i, e in enumerate(sources) if e == at)]))
        }
        for at in range(1, 7)
    }
    for slot in kernel.function.slots:
        assert all(lives[a.name].isdisjoint(lives[b.name]) for a, b in combinations(slot, 2))
    most_alive = max(sum(at in life for life in lives.values()) for at in range(7))
    assert kernel.workspace_size(m=16) == 512 * most_alive


def test_the_emitted_source_agrees_where_temporaries_share_bytes(call):
    Path("graph.mlir").write_text(graph(1)[0] + lowered_layer())
    status, out, err = call(ascend_check, "graph.mlir")
    assert status == 0 and "agrees with the emitted source" in out, err


def scaled(name, w):
    """A kernel with constant weights and a run-time scale."""
    k, n = w.shape
    return f"""func.func private @{name}(%x: memref<4x{k}xi8>, %s: f32, %y: memref<4x{n}xi8>,
        %w: memref<{k}x{n}xi8> {{ascend.constant = "{w.tobytes().hex()}"}}) {KERNEL} {{
      ascend.matmul %x, %w into %y epilogue(%sum: i32, %scale: f32 = %s) {{
        %q = ascend.convert %sum, scale = %scale : i32 to i8
        ascend.yield %q : i8
      }}
      func.return
    }}"""


def test_one_preparer_and_one_data_file_serve_all_kernels(call):
    first, second = integers(32, 20000), integers(20000, 32)
    Path("k.mlir").write_text(f"""
    func.func @f(%s: f32, %t: f32, %x: memref<4x32xi8>, %y: memref<4x32xi8> {{ascend.result}},
                 %z: memref<4x32xi8> {{ascend.result}}) {LAUNCHER} {{
      %hidden = memref.alloc() : memref<4x20000xi8>
      ascend.launch @up(%x, %s, %hidden)
      ascend.launch @down(%hidden, %t, %y)
      ascend.launch @down(%hidden, %s, %z)
      func.return
    }}
    {scaled("up", first)}
    {scaled("down", second)}""")
    kernel, x = xa.compile(Path("k.mlir"), scales="nearest"), integers(4, 32)
    hidden = requantised(x, first)
    y, z = kernel(2**-4, 2**-10, x)
    assert np.array_equal(y, requantised(hidden, second / 64))
    assert np.array_equal(z, requantised(hidden, second))
    assert kernel.data_files()["f.asc.data"][64:] == first.tobytes() + second.tobytes()
    assert kernel.source.count('extern "C" int prepare_') == 1
    status, out, err = call(ascend_check, "k.mlir", "--scales", "nearest")
    assert status == 0 and "agrees with the emitted source" in out, err


def test_a_factor_goes_to_the_device_only_if_a_kernel_takes_it_there():
    def source(other):
        return xa.compile(f"""
        func.func @f(%s: memref<4xf32>) {LAUNCHER} {{
          ascend.launch @scaled(%s)
          ascend.launch @{other}(%s)
          func.return
        }}
        func.func private @scaled(%s: memref<4xf32>,
            %words: memref<4xi64> {{ascend.prepared = {{times = [0]}}}}) {KERNEL} {{ func.return }}
        func.func private @plain(%s: memref<4xf32>) {KERNEL} {{ func.return }}""").source

    assert "launch_f(aclrtStream stream, const int64_t* scaled_words, void*" in source("scaled")
    assert "launch_f(aclrtStream stream, const float* s, const int64_t*" in source("plain")


@cache
def guarded():
    """The second kernel takes up to 8 rows. The launcher's `n` must be `m`, unless `k` is 0."""
    limit = f"""{READ_M}
      %c8 = arith.constant 8 : index
      %few = arith.cmpi sle, %m, %c8 : index
      ascend.require %few, "at most 8 rows" """
    return xa.compile(f"""
    func.func @f(%x: {ROWS}, %w: memref<32x32xi8>, %t: {ROWS},
                 %y: memref<?x32xi8> {{ascend.dims = ["n"]}}, %k: index) {LAUNCHER} {{
      {READ_M}
      %n = memref.dim %y, %c0 : memref<?x32xi8>
      %gap = arith.subi %m, %n : index
      %scaled = arith.muli %gap, %k : index
      %same = arith.cmpi eq, %scaled, %c0 : index
      ascend.require %same, "the rows agree"
      ascend.launch @layer(%x, %w, %t) sizes(%m)
      ascend.launch @short(%t, %w, %y) sizes(%m)
      func.return
    }}
    {layer()}{layer("short", limit)}""")


CALLS = {
    (8, 8, 1): None,
    (9, 9, 1): "(?s)with m = 9 breaks this requirement: at most 8 rows.*@short is launched here",
    (8, 4, 1): "breaks this requirement: the rows agree",
    (8, 4, 0): r"an array of shape \(4, 32\) is passed for %y of @short",
    (8, 4, 2**62): "arith.muli gives 18446744073709551616, which is no index",
}


@pytest.mark.parametrize(("m", "n", "k"), CALLS)
def test_a_call_is_checked_before_its_first_launch(m, n, k):
    x, w = integers(m, 32), integers(32, 32)
    t, y = np.zeros((m, 32), np.int8), np.zeros((n, 32), np.int8)
    if message := CALLS[m, n, k]:
        with pytest.raises(xa.CompileError, match=message):
            guarded()(x, w, t, y, k)
    else:
        guarded()(x, w, t, y, k)
        assert np.array_equal(y, requantised(requantised(x, w), w))


def test_the_emitted_launcher_refuses_the_same_calls_and_queues_nothing(call):
    # A launch with these null pointers would fault.
    refused = [
        f"show(launch_f(stream, 0, 0, 0, 0, {k}, {m}, {n}, 0, 0) == ACL_ERROR_INVALID_PARAM);"
        for (m, n, k), message in CALLS.items()
        if message
    ]
    assert run_main(call, guarded(), "\n".join(refused)) == [1] * 4
    assert "in v_short: at most 8 rows" in guarded().source


def test_the_emitted_workspace_has_the_same_size_and_is_checked(call):
    sizes = [(3, 7), (0, 9), (2**15, 2**15)]
    launch = "show(launch_ffn(stream, 0, 0, 0, 0, 3, 7, {}) == ACL_ERROR_INVALID_PARAM);"
    statements = [
        *(f"show(workspace_size_ffn({batch}, {m}));" for batch, m in [*sizes, (-1, 1), (2**30, 2)]),
        "void* memory; aclrtMalloc(&memory, 4096, ACL_MEM_MALLOC_HUGE_FIRST);",
        *map(launch.format, ["memory, 2047", "nullptr, 2048", "(char*)memory + 4, 2048"]),
        "aclrtFree(memory);",
    ]
    expected = [ffn().workspace_size(batch=batch, m=m) for batch, m in sizes]
    assert run_main(call, ffn(), "\n".join(statements)) == [*expected, -1, -1, 1, 1, 1]


def test_a_temporary_whose_size_overflows_is_refused(call):
    kernel = xa.compile(f"""
    func.func @f(%x: {ROWS}) {LAUNCHER} {{
      {READ_M}
      %c1 = arith.constant 1 : index
      %less = arith.subi %m, %c1 : index
      %t = memref.alloc(%m, %m, %less) : memref<?x?x?x16xi4>
      ascend.launch @idle(%t) sizes(%m, %less)
      func.return
    }}
    func.func private @idle(%t: memref<?x?x?x16xi4> {{ascend.dims = ["m", "m", "n"]}}) {KERNEL} {{
      func.return
    }}""")
    for m in 0, 2**18, 2**30:
        with pytest.raises(xa.CompileError, match="which no workspace can hold"):
            kernel.workspace_size(m=m)
    assert kernel.workspace_size(m=1024) == 1024 * 1024 * 1023 * 8
    shown = "".join(f"show(workspace_size_f({m}));" for m in (0, 2**18, 2**30, 1024))
    assert run_main(call, kernel, shown) == [-1, -1, -1, 1024 * 1024 * 1023 * 8]


def halves(*firsts):
    """Each of `firsts` has a launch that writes 16 rows of a temporary from there on."""
    part = "memref<16x32xi8, strided<[32, 1], offset: {}>>"
    kernels = (
        f"""func.func private @from{first}(%x: memref<16x32xi8>, %w: memref<32x32xi8>,
                                          %y: memref<32x32xi8>) {KERNEL} {{
          %part = memref.subview %y[{first}, 0] [16, 32] [1, 1]
              : memref<32x32xi8> to {part.format(32 * first)}
          ascend.matmul %x, %w into %part epilogue(%sum: i32) {{
            %q = ascend.convert %sum, scale = 0.0625 : i32 to i8
            ascend.yield %q : i8
          }}
          func.return
        }}"""
        for first in firsts
    )
    return xa.compile(f"""
    func.func @f(%x: memref<16x32xi8>, %w: memref<32x32xi8>, %y: memref<32x32xi8> {{ascend.result}})
        {LAUNCHER} {{
      %c32 = arith.constant 32 : index
      %t = memref.alloc() : memref<32x32xi8>
      {" ".join(f"ascend.launch @from{first}(%x, %w, %t)" for first in firsts)}
      ascend.launch @layer(%t, %w, %y) sizes(%c32)
      func.return
    }}
    {"".join(kernels)}{layer()}""")


def test_launches_may_each_write_a_part_but_a_gap_is_a_fault():
    x, w = integers(16, 32), integers(32, 32)
    assert np.array_equal(halves(0, 16)(x, w), np.tile(requantised(requantised(x, w), w), (2, 1)))
    with pytest.raises(xa.CompileError, match="bytes that nothing wrote"):
        halves(0)(x, w)
