"""The partial sums of a split K: when they can be used, their array, and the map that adds them."""

from functools import reduce
from typing import cast

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, f32
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ....dialect.attributes import IR_TYPES, pointer_of
from ....dialect.builder import DataType
from ....dialect.epilogue import ConvertOp, EpilogueInput, YieldOp
from ....dialect.interface import PREPARED, attributes_of
from ....dialect.kernel import Parameter
from ....dialect.matmul import MatmulOp
from ....dialect.target.instructions.copy_out_settings import coefficient_problem
from ....dialect.target.operands import Pointer
from ....dialect.target.quant import OFFSET_RANGE, SATURATIONS, SCALE_MASK, float_bits, modes_for
from ....dialect.tiles import Conversion
from ....dialect.vector.region import ELEMENTS
from ..check import bias_type_problems
from ..vector_scaling import converted
from .support import conversion_of
from .transposition import add_to_sum


def split_obstacle(matmul: MatmulOp) -> str | None:
    """Why the matmul's K cannot be split across cores, if it cannot."""
    out, sizes = matmul.indexed("out"), matmul.sizes
    if matmul.groups is not None:
        return "the rows are in groups"
    if sizes["k"] == DYNAMIC_INDEX:
        return "it is known only at run time"
    if matmul.accumulate:
        return "the result is added to an array"
    if matmul.is_out_transposed:
        return "the result is stored transposed"
    is_argument = isinstance(out.value, BlockArgument) and out.flatten is None
    if DYNAMIC_INDEX in sizes.values() and not is_argument:
        return "the result has run-time sizes, and is flattened or a view"
    if (result := matmul.element("out")) not in ELEMENTS or result.bits == 4:
        return f"the result is of {result}"
    if not matmul.needs_vector_cores and not _is_plain(matmul, conversion_of(matmul)):
        return "only the copy-out computes this conversion"
    if any(PREPARED in attributes_of(each) for each in cast(Block, matmul.parent).args):
        return "the host prepares an argument"
    bias = matmul.bias and cast(Pointer, pointer_of(matmul.bias.type)).element
    if bias and any(bias_type_problems(matmul.accumulator, bias)):
        return f"the bias is of {bias}"
    return None


def _is_plain(matmul: MatmulOp, convert: ConvertOp | None) -> bool:
    """Whether the conversion is legal, and means the same under every policy for scales."""
    if convert is None:
        return True
    conversion, result = _as_stored(convert), matmul.element("out")
    if convert.scale is not None or convert.mode or not modes_for(matmul.accumulator, result):
        return False
    if (scale := conversion.scale) is not None:
        bits = float_bits(cast(float, scale))
        is_integer_sum = result is matmul.accumulator and not result.is_float
        if is_integer_sum or bits & ~SCALE_MASK or coefficient_problem("scale", bits):
            return False
    offset = cast(int, conversion.offset)
    return not offset or (result in SATURATIONS and OFFSET_RANGE[0] <= offset < -OFFSET_RANGE[0])


def _as_stored(convert: ConvertOp) -> Conversion:
    offset = convert.offset.value.data if convert.offset else 0
    return Conversion(relu=convert.relu is not None, scale=convert.any_scale, offset=offset)


def partial_sums_type(matmul: MatmulOp, slices: int) -> DataType:
    """The batches, then a matrix of sums for each slice of K."""
    out, sizes = matmul.indexed("out"), dict[str, int | str](matmul.sizes)
    for index in (index for index, size in matmul.sizes.items() if size == DYNAMIC_INDEX):
        sizes[index] = Parameter.of(cast(BlockArgument, out.value)).shape[out.indices.index(index)]
    *batches, m, n, _ = sizes.values()
    return DataType(matmul.accumulator, (*batches, slices, m, n))


def reducing_epilogue(matmul: MatmulOp, slices: int) -> tuple[Region, list[EpilogueInput]]:
    """The epilogue for the vector cores, and its inputs. It first takes the sum of each slice.

    It adds those in the order of K, and then the bias, so that every run gives the same bits.
    """
    if matmul.needs_vector_cores:
        region, inputs = matmul.epilogue.clone(), matmul.epilogue_inputs
    else:
        region, inputs = Region(_in_lanes(matmul)), []
    if bias := matmul.indexed_bias:
        inputs.append(EpilogueInput(bias.value, bias.indices))
        add_to_sum(region, inputs[-1])
    block = region.block
    total, first, uses = block.args[0], cast(Operation, block.first_op), list(block.args[0].uses)
    terms = [total, *(block.insert_arg(total.type, at) for at in range(1, slices))]

    def plus(left: SSAValue, right: SSAValue) -> SSAValue:
        op = (arith.AddfOp if total.type == f32 else arith.AddiOp)(left, right)
        op.location = matmul.location
        block.insert_op_before(op, first)
        return op.result

    whole = reduce(plus, terms)
    for use in uses:
        use.operation.operands[use.index] = whole
    for term in terms:
        term.name_hint = "partial_sum"
    return region, inputs


def _in_lanes(matmul: MatmulOp) -> Block:
    """The copy-out's conversion, as `arith` ops."""
    block, convert = Block(arg_types=[IR_TYPES[matmul.accumulator]]), conversion_of(matmul)
    with ImplicitBuilder(block) as (total,):
        lanes: dict[str, SSAValue] = {"sum": total}
        YieldOp(converted(_as_stored(convert), matmul.element("out"), lanes) if convert else total)
    for op in block.ops:
        op.location = (convert or matmul).location
    return block
