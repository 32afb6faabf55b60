"""The memrefs of a linalg program under evaluation."""

from typing import NamedTuple

import numpy as np

from ..enclosures import Enclosure, Move, Numbers


class Buffer(NamedTuple):
    """A memref: a writable view, given by `move`, of the planes of an `Enclosure`."""

    planes: list[Numbers]
    move: Move = np.asarray

    @classmethod
    def holding(cls, contents: Enclosure) -> "Buffer":
        dtype = np.float64 if contents.low.dtype.kind == "f" else np.int64
        return cls([each.astype(dtype, order="C") for each in contents.planes])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.move(self.planes[0]).shape

    def map(self, function: Move) -> "Buffer":
        def move(plane: Numbers) -> Numbers:
            return function(self.move(plane))

        return Buffer(self.planes, move)

    def contents(self) -> Enclosure:
        """The current elements. They are not copied, so the next write changes them."""
        return Enclosure(tuple(self.planes)).map(self.move)

    def write(self, values: Enclosure) -> None:
        more = Enclosure(tuple(self.planes)).with_planes(len(values.planes)).planes
        self.planes.extend([np.array(each, order="C") for each in more[len(self.planes) :]])
        values = values.with_planes(len(self.planes))
        for plane, new in zip(self.planes, values.planes, strict=True):
            self.move(plane)[...] = new
