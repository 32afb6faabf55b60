"""Writes a matmul as a tile program, and readies tile programs for instruction selection."""
