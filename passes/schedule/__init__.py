"""Chooses how a matmul is cut into tiles, and how the cores share them."""
