"""The structured ops of MLIR 18 to 24, in place of xDSL's linalg."""

from xdsl.ir import Dialect

from .axes import BroadcastOp, MapOp, ReduceOp, TransposeOp
from .generic import WORD_ATTRS, GenericOp
from .named import NAMED_OPS
from .softmax import SoftmaxOp
from .structured import IndexOp, YieldOp

DIALECT = Dialect(
    "linalg",
    [GenericOp, YieldOp, IndexOp, TransposeOp, BroadcastOp, MapOp, ReduceOp, SoftmaxOp, *NAMED_OPS],
    [*WORD_ATTRS],
)
