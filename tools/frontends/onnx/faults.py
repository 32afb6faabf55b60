"""The diagnostics of ONNX models. The manual lists them, so they load without the extra."""

from ....dialect.diagnostics import Kind, Severity

BAD_MODEL = Kind("bad-model", Severity.ERROR, "An ONNX file is damaged, or breaks ONNX's rules.")
IN_THE_WAY = Kind("nodes-in-the-way", Severity.ERROR, "Some nodes of an ONNX model do not compile.")
