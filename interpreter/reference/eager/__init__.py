"""Runs an `@xa.kernel` function as plain Python, with tiles that are NumPy arrays.

It builds no IR and reads no syntax tree, so it is an independent reference for the translation.
"""
