"""Analyses that change no IR: affine expressions and their solver, slices, reaching settings."""
