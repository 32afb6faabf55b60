"""ONNX models, which need the extra `onnx`. Only this file can be imported without it."""

from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ....dialect.diagnostics import CompileError, Location, Report, collecting
from ..iree import require_extra

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


def is_onnx(source: Path | str) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".onnx"


def data_files_of(source: Path) -> list[Path]:
    """The files that hold a model's weights. A model that cannot be read is reported elsewhere."""
    if is_onnx(source):
        with suppress(CompileError), collecting(Report()):
            require_extra("onnx", Location(str(source)))
            from .files import external_files

            return external_files(source)
    return []


@contextmanager
def imported(path: Path, report: Report) -> "Generator[ModuleOp]":
    """The model as a function in linalg, whose ops are located at its nodes.

    If the import or the body of the `with` refuses a node, the error lists all such nodes.
    """
    with collecting(report):
        require_extra("onnx", Location(str(path)))
        from .files import read_model
        from .importer import module_of
        from .obstacles import report_obstacles

        model = read_model(path)
        try:
            yield module_of(model, report)
        except CompileError as error:
            report.merge(error.report)
            report_obstacles(model, report)
            raise CompileError(report) from None
