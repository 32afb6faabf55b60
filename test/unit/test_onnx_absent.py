"""An ONNX file without the extra `onnx`."""

import sys

import pytest

from xdsl_ascend.tools.cli import check, compile, opt, run


@pytest.mark.parametrize("missing", ["onnx", "iree"])
@pytest.mark.parametrize("command", [check, compile, opt, run])
def test_the_error_gives_the_install_line(command, missing, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, missing, None)
    assert command.main(["layer.onnx"]) == 1
    error = capsys.readouterr().err
    assert error.startswith("layer.onnx: error: this input needs the extra 'onnx'")
    assert 'pip install ".[onnx]"' in error
