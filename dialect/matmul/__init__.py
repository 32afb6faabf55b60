"""`ascend.matmul`: a matmul on whole arrays, with its epilogue and its schedule."""

from .op import MATMUL_ATTRIBUTES, MATMUL_OPS, MatmulOp

__all__ = ["MATMUL_ATTRIBUTES", "MATMUL_OPS", "MatmulOp"]
