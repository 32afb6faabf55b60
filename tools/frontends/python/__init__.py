"""Python kernels: translated from their source into tile programs. See docs/python.md."""
