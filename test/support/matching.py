from xdsl.context import Context

from xdsl_ascend.dialect.matmul import MatmulOp
from xdsl_ascend.passes.match import MatchPass


def matched(module):
    """The one `ascend.matmul` that `ascend-match` makes of a module, verified."""
    MatchPass().apply(Context(), module)
    (matmul,) = (op for op in module.walk() if isinstance(op, MatmulOp))
    matmul.verify()
    return matmul
