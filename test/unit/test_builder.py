"""Mistakes in Python kernels are reported at the user's line, which a comment marks here."""

import inspect
import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import compile as compile_command

X, OUT = xa.i8[64, 64], xa.i32[64, 64]


def operands(x):
    return xa.load(x, "l0a"), xa.load(x, "l0b")


def enumerates_a_kernel_loop(x: X):
    for _ in enumerate(xa.range(4)):  # leave out enumerate
        pass


def changes_a_list_in_a_loop(x: X):
    seen = []
    for k in xa.range(4):
        seen.append(k)  # changes a Python list


SEEN = 0


def changes_an_attribute_in_a_branch(x: X, n: xa.i32):
    state = SimpleNamespace(count=0)
    if n > 0:
        state.count += 1  # changes a Python SimpleNamespace


def advances_an_iterator_in_a_loop(x: X):
    counter = itertools.count()
    for _ in xa.range(4):
        next(counter)  # changes a Python count


def assigns_a_global_in_a_loop(x: X):
    global SEEN
    for k in xa.range(4):
        SEEN = k  # lives outside the kernel


def new_list():
    state = [0]
    return lambda: state


def changes_a_closure_s_list(x: X):
    get = new_list()
    for _ in xa.range(4):
        get().append(1)  # changes a Python list


def changes_a_list_through_its_method(x: X):
    push = [].append
    for k in xa.range(4):
        push(k)  # changes a Python list


def matches_a_run_time_value(x: X, n: xa.i32):
    match n == 0:  # match cannot take a run-time value
        case True:
            pass


def asks_numpy(x: X, n: xa.i32):
    np.isscalar(n)  # NumPy cannot take


def shifts_by_a_run_time_count(x: X, n: xa.i32):
    return 1 << n  # 'int' and 'run-time value'


def carries_a_tile(x: X):
    tile = xa.load(x, "l1")
    for _ in xa.range(4):
        xa.load(tile, "l0a")  # 'tile' would be carried
        tile = xa.load(x, "l1")


def reads_an_earlier_iteration_s_value(x: X):
    for k in xa.range(4):
        if k == 0:
            row = k + 3
        xa.load(x[row : row + 16], "l1")  # 'row' would be carried


def chooses_a_float(x: X, n: xa.i32, out: OUT):
    return 0.5 if n else 0.25  # depends on a branch


def inverts_a_bool(x: X, n: xa.i32):
    if ~(n > 0):  # write not for ~
        pass


def loops_while(x: X, n: xa.i32):
    while n > 0:  # no while loop
        n -= 1


def indexes_a_list(x: X, n: xa.i32):
    return [1, 2][n]  # a Python list cannot take an index


def divides_exactly(x: X, n: xa.i32):
    return n / 2  # divide with //


def raises_on_some_paths(x: X, n: xa.i32):
    try:
        if n:
            raise ValueError("too large")  # ValueError: too large
    except ValueError:
        pass


def ends_a_grid(x: X):
    for i in xa.grid(64, 16):
        if i > 16:
            break  # one tile cannot end the grid


def carries_a_sum_through_a_grid(x: X):
    row = 0
    for i in xa.grid(4, 1):  # 'row' would pass from one tile
        xa.load(x[row : row + 16], "l1")
        row = (row + i) % 7


def asserts_in_a_loop(x: X):
    for k in xa.range(4):
        assert k < 4  # checked before the launch


def uses_an_index_after_its_loop(x: X):
    for k in xa.range(0, 64, 32):
        xa.load(x[:, k : k + 32], "l1")
    xa.load(x[:, k : k + 32], "l1")  # outside the loop


def slices_by_a_varying_size(x: X):
    for k in xa.range(1, 4):
        xa.load(x[:, :k], "l1")  # a constant, positive size


def slices_with_a_step(x: X):
    xa.load(x[::2], "l1")  # cannot have a step


def misspells_a_memory(x: X):
    xa.load(x, "L0A")  # did you mean 'l0a'


def passes_an_array(x: X):
    xa.load(np.zeros((16, 16)), "l1")  # cannot be a ndarray


def stores_to_another_size(x: X, out: OUT):
    xa.store(out[:32], xa.alloc((64, 64), xa.i32))  # a 64 x 64 tile is stored to 32 x 64


def forgets_to_transpose(x: X):
    a, b = xa.load(x[:, :32], "l0a"), xa.load(x[:, :32], "l0b")
    xa.mmad(xa.alloc((64, 64), xa.i32), a, b, first=True)  # cannot multiply 64 x 32 by 64 x 32


def overfills_a_memory(x: xa.i8[512, 256]):
    xa.load(x, "l0a")  # need 131072 bytes of 65536


def never_starts_the_sum(x: X, out: OUT):
    acc = xa.alloc((64, 64), xa.i32)
    xa.mmad(acc, *operands(x), first=False)  # may not start the sum
    xa.store(out, acc)


def starts_only_the_first_tile_s_sum(x: X, out: OUT):
    for i in xa.range(0, 64, 32):
        acc = xa.alloc((32, 64), xa.i32)
        a, b = xa.load(x[i : i + 32], "l0a"), xa.load(x, "l0b")
        xa.mmad(acc, a, b, first=i == 0)  # may not start the sum
        xa.store(out[i : i + 32], acc)


def restarts_the_sum_in_each_chunk(x: X, out: OUT):
    acc = xa.alloc((64, 64), xa.i32)
    for _ in xa.range(2):
        for s in xa.range(2):
            xa.mmad(acc, *operands(x), first=s == 0)  # the sum so far is lost
    xa.store(out, acc)


def lets_blocks_collide(x: X, out: OUT):
    for _ in xa.grid([2], [1]):
        acc = xa.alloc((64, 64), xa.i32)
        xa.mmad(acc, *operands(x), first=True)
        xa.store(out, acc)  # in another block


def nests_grids(x: X):
    for _ in xa.grid([64], [32]):
        for _ in xa.range(2):
            for _ in xa.grid([64], [32]):  # would leave tiles out
                pass


def adds_on_every_block(x: X, out: OUT):
    acc = xa.alloc((64, 64), xa.i32)
    xa.mmad(acc, *operands(x), first=True)
    xa.store(out, acc, accumulate=True)  # each of the 2 blocks would add
    for _ in xa.grid([2], [1]):
        xa.store(out, acc, accumulate=True)


def assigns_in_a_branch(x: X, flag: xa.i32):
    window = x[:32]
    with xa.when(flag > 0):
        window = x[32:]
    xa.load(window, "l1")  # 'window' depends on a branch


def starts_a_window_past_the_edge(x: xa.i8[40, 64]):
    for i in xa.range(0, 64, 16):
        xa.load(x[i : i + 16], "l1")  # first row in 'x' is 48


def stores_over_its_last_iteration(x: X, out: OUT):
    acc = xa.alloc((64, 64), xa.i32)
    xa.mmad(acc, *operands(x), first=True)
    for i in xa.range(0, 48, 16):
        xa.store(out[i : i + 32], acc[:32])  # let no iteration or block store to bytes


def has_no_annotation(x):  # the argument 'x' needs a type
    pass


def returns_a_value(x: X):  # returns nothing
    return x


MISTAKES = [
    e for e in globals().values() if inspect.isfunction(e) and "  # " in inspect.getsource(e)
]


@pytest.mark.parametrize("function", MISTAKES)
def test_mistake_is_reported_at_its_line(function):
    lines, first = inspect.getsourcelines(function)
    ((line, words),) = [(n, e.split("  # ")[1]) for n, e in enumerate(lines, first) if "  # " in e]
    with pytest.raises(xa.CompileError) as caught:
        xa.compile(xa.kernel(function), werror=True)
    (found,) = caught.value.report.diagnostics
    assert found.location[:2] == (__file__, line)
    assert words.strip() in f"{found.problem.message}; {found.problem.fix}"
    assert found.problem.fix in str(caught.value)


def test_calls_need_a_kernel():
    with pytest.raises(xa.CompileError, match="no kernel is running"):
        xa.alloc((16, 16), xa.i32)


def test_branches_scalars_and_python_s_remainder():
    @xa.kernel
    def kernel(x: X, scale: xa.f32, offset: xa.i32, out: xa.i8[4, 64, 64]):
        acc = xa.alloc((64, 64), xa.i32)
        xa.mmad(acc, *operands(x), first=True)
        for i in xa.range(4):
            with xa.when(~(i == 2) & (i < 9)):
                xa.store(out[(i - 1) % 4], acc, scale=scale, offset=offset)

    x = np.random.default_rng(0).integers(-4, 5, (64, 64), np.int8)
    out = np.zeros((4, 64, 64), np.int8)
    xa.compile(kernel)(x, 0.25, -3, out)
    expected = np.rint(x.astype(int) @ x / 4) - 3
    np.testing.assert_array_equal(out, [expected, 0 * expected, expected, expected])


def test_branches_may_reuse_names_and_stores_may_overlap():
    @xa.kernel
    def kernel(x: X, flag: xa.i32, out: OUT):
        acc = xa.alloc((64, 64), xa.i32)
        xa.mmad(acc, *operands(x), first=True)
        xa.store(out, acc)
        with xa.when(flag > 0):
            rows = slice(0, 32)
            xa.store(out[rows], acc[rows], accumulate=True)
        with xa.when(flag > 1):
            rows = slice(16, 64)
            xa.store(out[rows], acc[rows], accumulate=True)

    x = np.random.default_rng(0).integers(-4, 5, (64, 64), np.int8)
    out = np.ones((64, 64), np.int32)
    xa.compile(kernel)(x, 2, out)
    times = np.repeat([2, 3, 2, 2], 16)[:, None]
    np.testing.assert_array_equal(out, times * (x.astype(int) @ x))


def test_an_offset_that_narrows_the_results_is_remarked_on():
    kernel = xa.matmul(1, 32, 16, out="u8", scale=8.0, offset=-50, scales="nearest")
    assert "results stay in [0, 205]" in str(kernel.report)
    assert (kernel(np.ones((1, 32), np.int8), np.full((32, 16), 9, np.int8)) == 205).all()
    assert not xa.matmul(1, 32, 16, out="i8", scale=8.0, offset=-50).report.diagnostics


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import numpy\n", "has 0 @xa.kernel functions"),
        ("print('hello')\n1 / 0\n", "kernel.py:2: error: ZeroDivisionError"),
        ("\n\ndef f(:\n", "kernel.py:3: error: SyntaxError"),
    ],
)
def test_a_command_reports_the_faults_of_a_python_file(text, message, tmp_path, capsys):
    (path := tmp_path / "kernel.py").write_text(text)
    assert compile_command.main([str(path)]) == 1
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out
