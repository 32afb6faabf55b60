"""The cache of the libraries for NPU tensors, with a stand-in compiler. It needs no torch."""

import os
import sys

import pytest
import stand_in_bisheng

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Location
from xdsl_ascend.tools.api.torch.build import shared_library

SOURCE = 'extern "C" int answer() { return 42; }\n'


@pytest.fixture(autouse=True)
def toolkit(tmp_path, monkeypatch):
    stand_in_bisheng.install(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def build(source=SOURCE):
    return shared_library(source, Location("layer.mlir"))


def test_a_library_is_built_once_for_each_source_and_toolkit(tmp_path, monkeypatch):
    paths = [build(), build(), build(SOURCE + "\n")]
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    paths.append(build())
    os.utime(tmp_path / "bisheng", (0, 0))
    paths.append(build())
    assert paths[0] == paths[1] and len({*paths}) == stand_in_bisheng.builds(tmp_path) == 4
    assert {*paths[0].parent.iterdir()} == {*paths}
    assert paths[0].parent.stat().st_mode & 0o777 == 0o700


def test_a_damaged_entry_is_built_again(tmp_path):
    sound, other = (path := build()).read_bytes(), build(SOURCE.replace("42", "43")).read_bytes()
    for count, damaged in enumerate([b"", sound[:-100], b"\0" + sound[1:], other], 3):
        path.write_bytes(damaged)
        assert build().read_bytes() == sound and stand_in_bisheng.builds(tmp_path) == count


def test_a_failed_build_shows_the_output_and_leaves_nothing(tmp_path):
    with pytest.raises(xa.CompileError, match=r"(?s)ended with status 1.*nonsense"):
        build("nonsense;")
    assert [*(tmp_path / "xdsl-ascend" / "npu").iterdir()] == []


@pytest.mark.parametrize("folder", ["xdsl-ascend", "xdsl-ascend/npu"])
def test_a_folder_that_others_can_write_is_refused(tmp_path, folder):
    build()
    (tmp_path / folder).chmod(0o777)
    with pytest.raises(xa.CompileError, match="other users can write"):
        build()


def test_a_missing_compiler_and_an_unusable_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "bisheng"))
    with pytest.raises(xa.CompileError, match="cannot build the kernel"):
        build()
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    with pytest.raises(xa.CompileError, match="bisheng, which is not on PATH"):
        build()


def test_what_an_operator_needs(monkeypatch):
    kernel = xa.matmul(16, 32, 16)
    with pytest.raises(TypeError, match="expected a Kernel"):
        xa.torch_operator("mylib::linear", kernel)
    with pytest.raises(ValueError, match="has the form"):
        xa.torch_operator(kernel, "linear")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[torch\]"'):
        xa.torch_operator(kernel, "mylib::linear")
