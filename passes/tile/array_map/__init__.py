"""The lowering of `ascend.map` to a tile program, which is a part of `ascend-tile`."""
