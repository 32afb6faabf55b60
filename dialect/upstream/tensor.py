"""The tensor ops that xDSL lacks, or verifies wrongly."""

import math

from xdsl.dialects import tensor
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseArrayBase,
    IndexType,
    IntegerType,
    TensorType,
    i64,
)
from xdsl.dialects.utils import DynamicIndexList, verify_dynamic_index_list
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import HasParent, Pure
from xdsl.utils.exceptions import VerifyException

from ..kernel import shape_of
from .extending import extended, with_optional_output_shape
from .scf import InParallelOp
from .structured import element_of


@irdl_op_definition
class ParallelInsertSliceOp(IRDLOperation):
    """One iteration's part of a result of `scf.forall`, with the fields of `insert_slice`."""

    name = "tensor.parallel_insert_slice"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(HasParent(InParallelOp))
    assembly_format = tensor.InsertSliceOp.assembly_format
    custom_directives = (DynamicIndexList,)

    def verify_(self) -> None:
        for entries, values in (
            (self.static_offsets, self.offsets),
            (self.static_sizes, self.sizes),
            (self.static_strides, self.strides),
        ):
            verify_dynamic_index_list(entries.get_values(), values, DYNAMIC_INDEX)


@irdl_op_definition
class BitcastOp(IRDLOperation):
    name = "tensor.bitcast"

    source = operand_def(TensorType)
    dest = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = tensor.CastOp.assembly_format


@irdl_op_definition
class ReshapeOp(IRDLOperation):
    """Replaces xDSL's `tensor.reshape`, which counts a `?` as a number of elements."""

    name = "tensor.reshape"

    source = operand_def(TensorType)
    shape = operand_def(TensorType[IntegerType | IndexType])
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        old, new = shape_of(self.source), shape_of(self.result)
        if element_of(self.source) != element_of(self.result):
            raise VerifyException("it cannot change the element type")
        if shape_of(self.shape) != (len(new),):
            raise VerifyException(f"its shape must list {len(new)} sizes, but is {self.shape.type}")
        if DYNAMIC_INDEX not in old + new and math.prod(old) != math.prod(new):
            raise VerifyException(f"it turns {math.prod(old)} elements into {math.prod(new)}")


DIALECT = extended(
    tensor.Tensor,
    ParallelInsertSliceOp,
    BitcastOp,
    ReshapeOp,
    with_optional_output_shape(tensor.ExpandShapeOp),
)
