"""The dialect as a library: imports, constructors, fields, types and effects."""

import inspect
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reading import read_module
from stored_ir import digest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import FloatAttr, ModuleOp, f32
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern
from xdsl.traits import MemoryEffect, MemoryEffectKind, get_effects
from xdsl.transforms import get_all_passes
from xdsl.utils.exceptions import VerifyException

import xdsl_ascend as xa
from xdsl_ascend import dialect
from xdsl_ascend.dialect import (
    Ascend,
    BlockIdxOp,
    CopyGm2ubOp,
    CopyL0cOp,
    CoreKind,
    Element,
    InitOp,
    LockOp,
    Pipe,
    QuantMode,
    Relu,
    SetPrequantOp,
    Space,
    SyncNotifyOp,
    SyncSubblockWaitOp,
    SyncWaitOp,
)
from xdsl_ascend.dialect.attributes import memref_type
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.ops import OPS
from xdsl_ascend.dialect.target.operands import Choice
from xdsl_ascend.tools.frontends.mlir import new_context
from xdsl_ascend.tools.stubs import instruction_ops_stub

ROOT = Path(__file__).parents[2]
STORED = Path(__file__).with_name("format_1")
SIZES = {"n_size": 32, "m_size": 16, "dst_stride": 512, "src_stride": 16}


def array(space, element):
    return memref.AllocOp([], [], memref_type(space, element, 4096))


def test_every_op_attribute_and_enum_is_exported():
    exported = [getattr(dialect, name) for name in dialect.__all__]
    operands = (field.operand for op in OPS.values() for field in op.fields.values())
    enums = [each.enum for each in operands if isinstance(each, Choice)]
    wanted = [*Ascend.operations, *Ascend.attributes, *enums]
    assert [each for each in wanted if each not in exported] == []
    assert len(set(dialect.__all__)) == len(dialect.__all__)
    assert not hasattr(dialect, "SetPrequant")


def test_every_op_is_documented_has_effects_and_pickles_by_reference():
    for op in Ascend.operations:
        assert op.__doc__, op.name
        assert op.get_traits_of_type(MemoryEffect), op.name
        assert pickle.loads(pickle.dumps(op)) is op


def test_the_stub_is_current():
    written = (ROOT / "dialect/instruction_ops.pyi").read_text(encoding="utf-8")
    assert written == instruction_ops_stub(), "run: python docs/generate.py"


def test_fields_hold_what_was_given_or_the_default():
    op = SetPrequantOp(scale=2, offset=np.int64(3))
    assert (op.scale, op.offset, op.signed, op.config) == (2.0, 3, True, None)
    assert str(op) == "ascend.set_prequant scale = 2.0, offset = 3"
    assert str(op.clone()) == str(op)
    assert inspect.signature(SetPrequantOp).parameters["signed"].default is True
    with pytest.raises(AttributeError, match="read-only"):
        op.offset = 4


@pytest.mark.parametrize("mode", [QuantMode.REQ8, "REQ8"])
def test_operands_may_be_ops_values_members_or_names(mode):
    out, acc, block = array(Space.GM, Element.INT8), array(Space.L0C, Element.INT32), BlockIdxOp()
    op = CopyL0cOp(out, src=acc.memref, dst_offset=block, quant_pre_mode=mode, **SIZES)
    assert (op.dst, op.dst_offset) == (out.memref, block.result)
    assert (op.src, op.src_offset) == (acc.memref, 0)
    assert op.quant_pre_mode is QuantMode.REQ8
    op.verify()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: SetPrequantOp(ofset=3), "SetPrequantOp: .*'ofset'; did you mean 'offset'"),
        (lambda: InitOp(mode=1), "it takes none"),
        (lambda: SetPrequantOp(2.0), "too many positional"),
        (lambda: SyncWaitOp("M", "FIX"), "SyncWaitOp: missing .* 'id'"),
        (lambda: SyncWaitOp("M", "FIXX", 0), "did you mean 'FIX'"),
        (lambda: SyncWaitOp("M", Relu(0), 0), "consumer cannot be <Relu"),
        (lambda: SyncWaitOp("M", "FIX", None), "id cannot be None; give an integer"),
        (lambda: SetPrequantOp(scale=BlockIdxOp()), "scale cannot be index"),
        (lambda: SetPrequantOp(scale=InitOp()), "has 0 results"),
        (lambda: SetPrequantOp(scale=1.0, signed=1), "give true, false or an i1"),
    ],
)
def test_a_wrong_call_of_a_constructor_is_a_type_error(build, message):
    with pytest.raises(TypeError, match=message):
        build()


def test_ops_work_with_the_builder_patterns_and_the_verifier():
    class FoldScale(RewritePattern):
        @op_type_rewrite_pattern
        def match_and_rewrite(self, op: SetPrequantOp, rewriter):
            if not isinstance(op.scale, float):
                scale = op.scale.owner.value.value.data
                rewriter.replace(op, SetPrequantOp(scale=scale, offset=op.offset))

    def module_with(offset):
        function = func.FuncOp("f", ((), ()))
        with ImplicitBuilder(function.body):
            InitOp()
            SetPrequantOp(scale=arith.ConstantOp(FloatAttr(0.5, f32)), offset=offset)
            func.ReturnOp()
        return ModuleOp([function])

    module = module_with(3)
    PatternRewriteWalker(FoldScale()).rewrite_module(module)
    module.verify()
    assert "ascend.set_prequant scale = 0.5, offset = 3" in str(module)
    with pytest.raises(VerifyException, match="got 512"):
        module_with(512).verify()


def test_pyright_sees_keywords_and_fields(tmp_path):
    pytest.importorskip("pyright")
    lines = [
        "from xdsl_ascend.dialect import Ascend, Pipe, SetPrequantOp, SyncWaitOp, TileLoadOp",
        "print(SetPrequantOp(scale=2.0, offset=3, signed=True).scale, Ascend.name, TileLoadOp)",
        "pipe: Pipe = SyncWaitOp(Pipe.M, 'FIX', 0).consumer",
        "SetPrequantOp(scale=2.0, ofset=3)  # wrong",
        "print(SetPrequantOp(scale=2.0).scael)  # wrong",
        "SyncWaitOp('M', 'FIXX', 0)  # wrong",
        "SyncWaitOp('M', 'FIX')  # wrong",
        "from xdsl_ascend.dialect import NoSuchOp  # wrong",
    ]
    (tmp_path / "user.py").write_text("\n".join(lines))
    (package := tmp_path / "xdsl_ascend").mkdir()
    (package / "dialect").symlink_to(ROOT / "dialect")
    for name in ("__init__.py", "py.typed"):
        (package / name).touch()
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    run = subprocess.run([*command, "user.py"], cwd=tmp_path, capture_output=True, check=False)
    found = json.loads(run.stdout)["generalDiagnostics"]
    flagged = {each["range"]["start"]["line"] for each in found}
    assert flagged == {index for index, line in enumerate(lines) if line.endswith("# wrong")}


def test_the_interface_gives_pipe_and_cores():
    cube, vector = (CoreKind.AIC,), (CoreKind.AIV,)
    ub, gm = array(Space.UB, Element.INT8), array(Space.GM, Element.INT8)
    sizes = {"burst_count": 1, "burst_len": 32, "src_stride": 32, "dst_stride": 32}
    for op, pipe, cores in [
        (CopyGm2ubOp(ub, gm, **sizes), Pipe.MTE2, vector),
        (LockOp("MTE2", 0), Pipe.MTE2, cube + vector),
        (LockOp("MTE3", 0), Pipe.MTE3, vector),
        (SyncNotifyOp("MTE2", "MTE1", 0), Pipe.MTE2, cube),
        (SyncWaitOp("MTE2", "V", 0), Pipe.V, vector),
        (SyncSubblockWaitOp("MTE2", 0), Pipe.MTE2, vector),
    ]:
        assert (op.pipe, op.runs_on) == (pipe, cores), op.name


def test_effects_name_operands_and_registers():
    def affected(op, kind):
        effects = (each for each in get_effects(op) if each.kind is kind)
        return {each.value or each.resource.name() for each in effects}

    out, acc = array(Space.GM, Element.INT8), array(Space.L0C, Element.INT32)
    scaled = CopyL0cOp(out, acc, quant_pre_mode="REQ8", **SIZES)
    plain = CopyL0cOp(array(Space.GM, Element.INT32), acc, **SIZES)
    assert affected(scaled, MemoryEffectKind.WRITE) == {out.memref, "PIPE_FIX"}
    assert affected(scaled, MemoryEffectKind.READ) >= {acc.memref, "QUANT_PRE"}
    assert "QUANT_PRE" not in affected(plain, MemoryEffectKind.READ)
    assert "QUANT_PRE" in affected(SetPrequantOp(scale=1.0), MemoryEffectKind.WRITE)


@pytest.mark.parametrize(
    "path",
    sorted(each for each in STORED.glob("*.mlir") if "generic" not in each.name),
    ids=lambda path: path.stem,
)
def test_the_clean_up_passes_of_xdsl_keep_the_results(path):
    module = read_module(path, Report())
    for name in ("licm", "cse", "canonicalize", "dce"):
        get_all_passes()[name]()().apply(new_context(), module)
    expected = json.loads((STORED / "results.json").read_text())[path.name.partition(".")[0]]
    assert digest(xa.compile(str(module))) == expected
