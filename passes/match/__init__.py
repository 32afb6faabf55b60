"""Recognises a function in linalg as one matrix product with the copy-out's epilogue."""

from .functions import products

__all__ = ["products"]
