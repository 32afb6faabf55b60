"""The linalg function that a kernel or a launcher was lowered from."""

from xdsl.dialects import func
from xdsl.traits import SymbolTable

from ...dialect.kernel import KernelFunction
from ...dialect.upstream.structured import StructuredOp
from ..api.kernel import Kernel


def linalg_source(kernel: Kernel) -> func.FuncOp | None:
    """A fresh copy, in its module. It is `None` for a program that was written in our own ops."""
    module = kernel.original() if kernel.original else None
    source = module and SymbolTable.lookup_symbol(module, kernel.function.name)
    if not isinstance(source, func.FuncOp):
        return None
    ops = KernelFunction(source).walk()
    is_linalg = any(isinstance(op, StructuredOp) or op.dialect_name() == "tensor" for op in ops)
    return source if is_linalg else None
