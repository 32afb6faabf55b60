"""The one view of every structured linalg op, named or generic."""

from collections.abc import Sequence
from enum import StrEnum
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I64,
    AffineMapAttr,
    ArrayAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
)
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, result_def, traits_def
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import VerifyException

from ..dense_arrays import integers_of
from ..kernel import shape_of

SEGMENTS = "operandSegmentSizes"
MAPS = "indexing_maps"


class Iterator(StrEnum):
    PARALLEL = "parallel"
    REDUCTION = "reduction"


def element_of(value: SSAValue) -> Attribute:
    return getattr(value.type, "element_type", value.type)


class StructuredOp(Operation):
    """A nest of loops that runs `body` on one element of each operand, and stores what it yields.

    A named op has the body that its name implies, casts included. On tensors there is one result
    for each output; on memrefs the outputs are written.
    """

    traits = traits_def()

    @property
    def inputs(self) -> tuple[SSAValue, ...]:
        return tuple(self.operands)[: self._input_count()]

    @property
    def outputs(self) -> tuple[SSAValue, ...]:
        return tuple(self.operands)[self._input_count() :]

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        """The map from the loops to the element of each input, then of each output."""
        maps = self.properties.get(MAPS)
        if maps is None:
            return self.implied_maps()
        return tuple(each.data for each in cast(ArrayAttr[AffineMapAttr], maps))

    @property
    def iterator_types(self) -> tuple[Iterator, ...]:
        """The iterator type of each loop."""
        output = self.indexing_maps[-1]
        return tuple(
            Iterator.PARALLEL if AffineDimExpr(loop) in output.results else Iterator.REDUCTION
            for loop in range(output.num_dims)
        )

    @property
    def body(self) -> Block:
        """The scalar block: one argument for each operand, and a `YieldOp` at its end."""
        return self.regions[0].block

    @property
    def yielded(self) -> tuple[SSAValue, ...]:
        """The new element of each output."""
        return tuple(cast(Operation, self.body.last_op).operands)

    def implied_maps(self) -> tuple[AffineMap, ...]:
        raise VerifyException(f"it needs {MAPS}")

    def loop_sizes(self, shapes: Sequence[Sequence[int]]) -> list[int]:
        """The trip counts on operands of these shapes. A size may be `DYNAMIC_INDEX`."""
        maps = self.indexing_maps
        sizes: dict[int, int] = {}
        for number, (shape, map_) in enumerate(zip(shapes, maps, strict=True)):
            for axis, (size, index) in enumerate(zip(shape, map_.results, strict=True)):
                if not isinstance(index, AffineDimExpr):
                    continue
                known = sizes.get(index.position, DYNAMIC_INDEX)
                if known == DYNAMIC_INDEX:
                    sizes[index.position] = size
                elif size not in (known, DYNAMIC_INDEX):
                    raise VerifyException(
                        f"axis {axis} of operand {number} has size {size}, "
                        f"but an earlier operand makes it {known}"
                    )
        if missing := set(range(maps[0].num_dims)) - sizes.keys():
            raise VerifyException(f"no operand gives the size of loop d{min(missing)}")
        return [sizes[loop] for loop in sorted(sizes)]

    def verify_(self) -> None:
        self._verify_operands()
        self._verify_maps()
        self._verify_body()

    def _input_count(self) -> int:
        segments = self.properties.get(SEGMENTS)
        if segments is None:
            return len(self.operands) - 1
        counts = integers_of(segments)
        if len(counts) != 2 or min(counts) < 0 or sum(counts) != len(self.operands):
            raise VerifyException(f"{SEGMENTS} must count its inputs and its outputs")
        return counts[0]

    def _verify_operands(self) -> None:
        types = [each.type for each in self.outputs]
        if not types or not all(isinstance(each, TensorType | MemRefType) for each in types):
            raise VerifyException("its outputs must be tensors or memrefs of known rank")
        on_tensors = isinstance(types[0], TensorType)
        other = MemRefType if on_tensors else TensorType
        if any(isinstance(each, other) for each in self.operand_types):
            raise VerifyException("it mixes tensors and memrefs")
        if list(self.result_types) != types * on_tensors:
            wanted = ", ".join(map(str, types * on_tensors)) or "nothing"
            raise VerifyException(f"with these outputs it must return {wanted}")

    def _verify_maps(self) -> None:
        maps, loops = self.indexing_maps, len(self.iterator_types)
        if len(maps) != len(self.operands):
            raise VerifyException(f"it has {len(self.operands)} operands, but {len(maps)} maps")
        for number, (operand, map_) in enumerate(zip(self.operands, maps, strict=True)):
            if map_.num_dims != loops or map_.num_symbols:
                raise VerifyException(f"the map {map_} must take {loops} loops and no symbols")
            if len(map_.results) != len(shape_of(operand)):
                message = f"operand {number} must have rank {len(map_.results)}"
                raise VerifyException(f"{message}, but is {operand.type}")
        self.loop_sizes([shape_of(each) for each in self.operands])

    def _verify_body(self) -> None:
        if len(self.regions) != 1 or len(self.regions[0].blocks) != 1:
            raise VerifyException("it needs a body of one block")
        if not isinstance(self.body.last_op, YieldOp):
            raise VerifyException("its body must end in linalg.yield")
        for verb, found, operands in (
            ("take", self.body.args, self.operands),
            ("yield", self.yielded, self.outputs),
        ):
            wanted = [element_of(each) for each in operands]
            if [each.type for each in found] != wanted:
                raise VerifyException(f"its body must {verb} ({', '.join(map(str, wanted))})")


@irdl_op_definition
class YieldOp(AbstractYieldOperation[Attribute]):
    name = "linalg.yield"

    traits = traits_def(IsTerminator())


@irdl_op_definition
class IndexOp(IRDLOperation):
    """The counter of one loop of the structured op around it."""

    name = "linalg.index"

    dim = prop_def(IntegerAttr[I64])
    result = result_def(IndexType)

    assembly_format = "$dim attr-dict `:` type($result)"

    def verify_(self) -> None:
        parent = self.parent_op()
        if not isinstance(parent, StructuredOp):
            raise VerifyException("it must be in the body of a linalg op")
        if self.dim.value.data not in range(len(parent.iterator_types)):
            raise VerifyException(f"the op around it has no loop {self.dim.value.data}")
