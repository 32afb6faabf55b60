"""Vector code: the op `ascend.vector`, and the regions of `arith` and `math` that it runs."""
