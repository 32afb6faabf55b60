"""bench/timing_model.py, and the model on the kernels that the compiler writes."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from timed_matmul import assert_equals_the_full_walk

import xdsl_ascend as xa
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC
from xdsl_ascend.interpreter.timing.from_ir import estimate

ROOT = Path(__file__).parents[2]
RUNS = ROOT.parent / "shared/reference/measured-runs.csv"
BENCH = runpy.run_path(str(ROOT / "bench/timing_model.py"))
TABLE = """\
total_us,id,m,n,k,in_dtype,device,cores,tile_m,tile_n,k_l0,order,tail_split,out_path
{},plain,1024,2368,512,f16,950,32,256,256,64,window3,0,gm
{},split,1024,2368,512,f16,950,32,256,256,64,window4,auto,gm
,open,300,200,100,bf16,950DT,28

,overflows,512,512,512,f16,,,256,256,512,col,,
1,other-type,64,64,64,mxfp6
1,through-ub,64,64,64,f16,,,,,,,,ub
"""


@pytest.fixture
def bench(capsys, monkeypatch, tmp_path):
    def bench(data):
        (path := tmp_path / "runs.csv").write_bytes(data)
        monkeypatch.setattr(sys, "argv", ["timing_model.py", str(path)])
        return BENCH["main"](), *capsys.readouterr()

    return bench


def test_estimates_use_no_measured_time(bench):
    status, output, errors = bench(TABLE.format("", "").encode())
    times = {name: float(time) for name, time in map(str.split, output.splitlines())}
    assert status == 0 and list(times) == ["plain", "split", "open", "overflows"]
    assert times["split"] < times["plain"]
    assert "overflows: warning" in errors and "mean error" not in errors
    measured = TABLE.format(2 * times["plain"], times["split"]).replace("\n", "\r\n")
    _, again, errors = bench(measured.encode("utf-8-sig"))
    assert again == output and "2 runs, mean error 25.0%" in errors


def test_a_bad_row_does_not_stop_the_others(bench):
    status, output, errors = bench(b"id,m,n,k,in_dtype\nbad,x,1,1,f16\ngood,64,64,64,f16\n")
    assert status == 1 and output.split()[0] == "good" and errors.startswith("bad: error")
    assert "lacks the columns m, n" in bench(b"id,k,in_dtype\n")[2]


def test_each_skipped_row_is_named_with_the_reason(bench):
    status, output, errors = bench(
        b"id,m,n,k,in_dtype,out_path\ntypo,8,8,8,fp16\n\nvector,8,8,8,f16,ub\nshort,8\n"
    )
    known = "f16, bf16, mxfp8, mxfp4 or w8a8"
    assert (status, output) == (0, "")
    assert errors.splitlines() == [
        f"typo: skipped: in_dtype is 'fp16', not {known}",
        "vector: skipped: out_path is 'ub', not gm",
        f"short: skipped: in_dtype is '', not {known}",
    ]


@pytest.mark.skipif(not RUNS.exists(), reason="the published runs are not here")
def test_the_published_runs(bench):
    status, _, errors = bench(RUNS.read_bytes())
    words = errors.splitlines()[-1].replace("%", "").replace(",", "").split()
    assert status == 0
    assert float(words[words.index("error") + 1]) <= 5
    assert float(words[words.index("worst") + 1]) <= 30
    assert "MX, grades A and B: 23 runs, mean error 20." in errors


def test_the_published_grouped_run(bench):
    status, output, errors = bench((ROOT / "bench/grouped_runs.csv").read_bytes())
    assert status == 0 and "warning" not in errors
    assert float(output.split()[1]) == pytest.approx(204.129, rel=0.1)


@pytest.mark.skipif(not RUNS.exists(), reason="the published runs are not here")
def test_the_published_runs_through_ub():
    """They fill both vector cores' UB with one tile. Ours use one, so their tiles are halved."""
    rows = [each for each in BENCH["read_rows"](RUNS) if each["out_path"] == "ub"]
    assert len(rows) == 4
    for row in rows:
        schedule = BENCH["schedule_of"](row | {"tile_m": "128"}, DEFAULT_SOC)
        schedule = replace(schedule, through_ub=True)
        time = estimate(BENCH["kernel_of"](row, DEFAULT_SOC, schedule)).microseconds
        assert 3 <= round(100 * (time / float(row["total_us"]) - 1)) <= 6


@pytest.mark.parametrize(
    ("layout", "pinned"),
    [
        ("nk", {"order": "bands", "band": 2, "tail_split": (2, 2)}),
        ("kn", {"order": "blocks", "block": (256, 384), "l1_buffers": 3}),
        ("nz", {"order": "columns", "accumulators": 2}),
        ("nk", {"resident": "b", "unit_flag": True, "accumulators": 1}),
        ("kn", {"serial": True, "l1_buffers": 1, "l0_buffers": 1}),
    ],
)
@pytest.mark.parametrize("through_ub", [False, True])
def test_skipping_repeats_equals_the_full_walk(layout, pinned, through_ub):
    row = {"m": "650", "k": "300", "n": "500", "in_dtype": "f16", "b_layout": layout}
    schedule = xa.Schedule(
        tile=(128, 128), k_l0=32, k_l1=64, cores=7, through_ub=through_ub, **pinned
    )
    assert_equals_the_full_walk(BENCH["kernel_of"](row, DEFAULT_SOC, schedule))


def test_the_published_vector_runs_keep_their_stated_error(capsys):
    runpy.run_path(str(ROOT / "bench/vector_timing.py"), run_name="__main__")
    means = [each for each in capsys.readouterr().out.splitlines() if "mean error" in each]
    assert [round(float(each.split()[-1].rstrip("%"))) for each in means] == [18, 13]
