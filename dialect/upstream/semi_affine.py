"""Semi-affine maps, such as `()[s0, s1] -> (s0 * s1)`, which xDSL's parser refuses.

A product, quotient or remainder of two non-constant expressions is a plain `AffineBinaryOpExpr`
of that kind, whose `is_pure_affine()` is false. It prints, and `eval` computes it with the
operators of the values that it is given. xDSL's `compose`, `simplify` and
`replace_dims_and_symbols` raise `NotImplementedError` on one, so evaluate it instead.
"""

from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr
from xdsl.parser.affine_parser import AffineParser
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRToken

_KINDS = {kind.get_token(): kind for kind in AffineBinaryOpKind}


class SemiAffineParser(AffineParser):
    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        try:
            return super()._create_binop_expr(lhs, rhs, binop)
        except NotImplementedError:
            if rhs.used_dims() and (lhs.used_dims() or binop.text != "*"):
                message = f"the right side of '{binop.text}' must be made of symbols and constants"
                raise ParseError(binop.span, message) from None
            return AffineBinaryOpExpr(_KINDS[binop.text], lhs, rhs)
