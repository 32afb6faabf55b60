"""Profiles as users get them: the API, the options of ascend-run, the trace and the picture."""

import json
from functools import partial
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from timed_matmul import TimedMatmul, assert_equals_the_full_walk

import xdsl_ascend as xa
from xdsl_ascend.dialect.target import rates
from xdsl_ascend.interpreter.timing.from_ir import estimate
from xdsl_ascend.tools.cli import compile as ascend_compile
from xdsl_ascend.tools.cli import run as ascend_run
from xdsl_ascend.tools.profile.timeline import timeline_svg
from xdsl_ascend.tools.profile.trace import trace_json

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/quantized_matmul.mlir"
DYNAMIC = """
func.func @rows(%a: memref<?x256xf16> {ascend.dims = ["m"]}, %times: index)
    attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<256xf16, #ascend.space<ub>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : memref<?x256xf16>
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %times step %c1 {
      ascend.copy_gm2ub %ub, %a, burst_len = 512
      ascend.sync_pipe MTE2
    }
  }
  func.return
}"""


@pytest.fixture
def run(call):
    return partial(call, ascend_run)


def tracks_of(trace):
    """By name, from the top: the start and the end in nanoseconds, and the name, of each slice."""
    events = json.loads(trace)["traceEvents"]
    assert len({each["pid"] for each in events}) == 1  # Perfetto would sort several by name.
    names = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    tracks = {names[tid]: [] for tid in sorted(names)}
    for each in events:
        if each["ph"] == "X":
            start, length = round(1000 * each["ts"]), round(1000 * each["dur"])
            tracks[names[each["tid"]]].append((start, start + length, each["name"]))
    return tracks


def test_the_command_prints_the_report_of_the_api(run):
    profile = xa.compile(EXAMPLE).profile()
    assert run(EXAMPLE, "--profile") == (0, f"{profile}\n", "")
    assert f"an estimated {profile.microseconds:.2f} us on 950PR_9589" in str(profile)
    assert list(profile.busy) == ["S", "MTE2", "MTE1", "M", "FIX"]
    assert run(EXAMPLE, "--profile", "-o", "out.npy")[1] == f"{profile}\n"
    assert np.load("out.npy").shape == (48, 80)
    assert xa.compile(EXAMPLE, soc="950PR_9599").profile().microseconds < profile.microseconds


def test_sizes_come_from_the_option_or_the_inputs(run):
    Path("k.mlir").write_text(DYNAMIC)
    np.save("a.npy", np.zeros((5, 256), np.float16))
    profile = xa.compile(DYNAMIC).profile(m=np.int64(5), times=2)
    assert len(profile.activities) == 10
    assert run("k.mlir", "--profile", "--size", "m=5", "times=2")[1] == f"{profile}\n"
    assert run("k.mlir", "--profile", "-i", "a.npy", "2")[1].endswith(f"{profile}\n")
    status, _, errors = run("k.mlir", "--profile")
    assert status == 1 and "--size m=N times=N" in errors


@pytest.mark.parametrize(
    "words",
    [
        ["--size", "m=1", "-i", "a.npy"],
        ["--profile", "--size", "m"],
        ["--trace", "same.svg", "--timeline", "same.svg"],
        ["--trace", "k.mlir"],
    ],
)
def test_misuse(run, words):
    Path("k.mlir").write_text(DYNAMIC)
    assert run("k.mlir", *words)[0] == 2


@pytest.mark.parametrize("name", ["a.png", "a", "a.svg.gz", "a.svg", "a.SVG"])
def test_a_timeline_is_written_only_under_the_name_of_an_svg(run, name):
    Path("k.mlir").write_text(DYNAMIC)
    status, _, errors = run("k.mlir", "--size", "m=5", "times=2", "--timeline", name)
    if name in ("a.svg", "a.SVG"):
        assert status == 0 and "<svg" in Path(name).read_text()
    else:
        assert status == 2 and f"must end in .svg, got '{name}'" in errors
        assert not Path(name).exists()


@pytest.mark.parametrize("name", ["quantized_matmul", "mixed_through_ub"])
def test_emitted_source_has_the_timeline_of_its_ir(run, name):
    def slices(source):
        assert run(source, "--trace", "trace.json", "--soc", "950PR_9599")[0] == 0
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        launch, *others = (each for each in events if each["ph"] == "X")
        return [launch["dur"], launch["args"], *others]

    source = ROOT / f"examples/{name}.mlir"
    assert ascend_compile.main([str(source), "--emit", "program", "-o", "k.asc"]) == 0
    assert slices("k.asc") == (expected := slices(source)) and len(expected) > 10


def test_a_program_that_launches_nothing(run):
    Path("k.asc").write_text("int main() { return 0; }\n")
    status, _, errors = run("k.asc", "--profile")
    assert status == 1 and "launched no kernel" in errors


def test_slices_of_one_pipe_have_their_full_length_and_never_overlap():
    profile = estimate(TimedMatmul(1000, 700, 1000, blocks=4, unit_flag=True).kernel)
    _, *pipes = tracks_of(trace_json([profile, profile])).values()
    assert len(pipes) == 4 and sum(map(len, pipes)) == 2 * len(profile.activities)
    for own in pipes:
        assert own and all(a[1] <= b[0] for a, b in pairwise(own))
    assert {each for own in pipes for each in own} >= {
        (round(1000 * each.start), round(1000 * each.end), each.name) for each in profile.activities
    }


def test_launches_follow_each_other_above_the_pipes_that_they_share():
    vector = xa.compile(DYNAMIC).profile(m=1, times=1)
    mixed = xa.compile(ROOT / "examples/mixed_through_ub.mlir").profile()
    tracks = tracks_of(trace_json([vector, mixed]))
    assert list(tracks) == [
        "Launches (all cores)",
        "MTE2 (loads from GM)",
        "MTE1 (loads from L1)",
        "M (multiplies)",
        "FIX (copies out of L0C)",
        "AIV0 MTE2 (loads from GM)",
        "AIV0 MTE3 (copies out of UB)",
        "AIV1 MTE3 (copies out of UB)",
    ]
    first, second, fixed = vector.microseconds, mixed.microseconds, rates.LAUNCH_MICROSECONDS
    starting = rates.FITTED.block_start / mixed.soc.mhz
    assert tracks["Launches (all cores)"] == [
        (round(1000 * start), round(1000 * (start + length)), name)
        for start, length, name in [
            (0, first, "rows"),
            (0, fixed, "fixed cost"),
            (fixed, starting, "start of a block"),
            (first, second, "mixed_through_ub"),
            (first, fixed, "fixed cost"),
            (first + fixed, starting, "start of a block"),
        ]
    ]


def test_the_trace_of_a_long_kernel_marks_what_it_leaves_out():
    profile = xa.compile(DYNAMIC).profile(m=300, times=200)
    (launch, _, _, rest), copies = tracks_of(trace_json([profile])).values()
    assert rest == (copies[-1][1], launch[1], "not traced") and rest[0] < rest[1]


def test_the_picture_of_a_long_kernel_is_small_and_its_name_stays_text():
    profile = estimate(TimedMatmul(8192, 8192, 8192, blocks=1).kernel)
    profile.name = "<script>&\x01"
    picture = timeline_svg(profile)
    texts = [each.text for each in ElementTree.fromstring(picture).findall("{*}text")]
    assert texts[0].startswith("<script>& : an estimated") and "the first" in texts[1]
    assert {"MTE2", "MTE1", "M", "FIX"} <= set(texts)
    assert len(picture) < 200_000


def test_a_constant_of_a_vector_function_is_no_invariant_of_its_loop():
    @xa.kernel
    def repeated(x: xa.f32[8, 320], out: xa.f32[8, 64]):
        for i in xa.grid(8, 8):
            total = xa.load(x[i : i + 8, 0:64], "ub")
            for j in xa.range(0, 320, 64):
                xa.store(total, total * 3.0 + x[i : i + 8, j : j + 64])
            out[i : i + 8] = total

    assert_equals_the_full_walk(xa.compile(repeated).function)
