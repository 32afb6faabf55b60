"""Writes the launcher of a plan: its arguments, its temporaries, its checks and its launches."""

from typing import cast

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseArrayBase,
    IntegerType,
    Signedness,
    UnitAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, BlockArgument, OpResult, SSAValue

from ....dialect.analysis.affine import Value, value_of_atom
from ....dialect.analysis.polynomials import Polynomial
from ....dialect.builder import require
from ....dialect.builder.trace import current
from ....dialect.interface import CONSTANT, RESULT
from ....dialect.launch import HOLDS, LAUNCHER, TOP_BIT_FLIPPED, LaunchOp
from ..arguments import RunTimeSizes, require_sizes
from ..region import stored_type
from ..signature import KernelBuilder, fresh_name, own_name, size_names
from ..sizes import Sizes
from ..terms import NO_MATMUL, Refusal, Source
from .kernels import kernel_of
from .plan import PartitionPlan
from .sharing import with_shared_kernels

_UNSIGNED_BYTE = IntegerType(8, Signedness.UNSIGNED)


def launcher_and_kernels(
    source: func.FuncOp, own: list[Source], plan: PartitionPlan, sizes: Sizes
) -> list[func.FuncOp]:
    builder = KernelBuilder(source, source.sym_name.data, _size_names(own))
    launcher = builder.function
    launcher.attributes = {LAUNCHER: UnitAttr()}
    arrays = _add_arguments(builder, own, plan)
    require_sizes(launcher, own, sizes)
    taken = [
        getattr(each, "sym_name", source.sym_name).data for each in cast(Block, source.parent).ops
    ]
    shared = with_shared_kernels(
        kernel_of(
            stage, source, fresh_name(f"{launcher.sym_name.data}_{at}", taken), sizes.positions
        )
        for at, stage in enumerate(plan.stages)
    )
    launches = [launch for launch, _ in shared]
    constants: dict[tuple[Attribute, Attribute], SSAValue] = {}
    for name, type_, data in (each for _, passed in shared for each in passed):
        if (type_, data) not in constants:
            constants[type_, data] = builder.add(name, type_, None, {CONSTANT: data})
    run_time = RunTimeSizes(launcher, own)
    for limit in dict.fromkeys([*plan.limits, *(e for each in launches for e in each.limits)]):
        with builder.tracing(limit.op):
            size, most = map(run_time.text, limit[:2])
            holds = run_time.of(limit.size) <= run_time.of(limit.most)
            require(holds, f"{size} must be at most {most}, {limit.reason}")
    positions = {op: at for at, op in enumerate(source.body.block.ops)}
    with builder.tracing(source):
        for temporary in plan.temporaries:
            allocation = _allocation(temporary, run_time)
            holding = plan.holdings.get(temporary)
            if holding and isinstance(value := holding.value, OpResult) and value.op in positions:
                place = [positions[value.op], value.index]
                allocation.attributes[HOLDS] = DenseArrayBase.from_list(i64, place)
                if holding.is_top_bit_flipped:
                    allocation.attributes[TOP_BIT_FLIPPED] = UnitAttr()
            arrays[temporary.origin] = allocation.memref

    def argument(given: Source | Polynomial) -> SSAValue:
        if isinstance(given, Source):
            return arrays[given.origin]
        return current().append(arith.IndexCastOp(run_time.value(given.value), i32)).result

    for stage, (launch, passed) in zip(plan.stages, shared, strict=True):
        with builder.tracing(stage.op) as trace:
            arguments = list(map(argument, launch.arguments))
            arguments += (constants[each.type, each.data] for each in passed)
            counts = list(map(run_time.value, launch.sizes))
            trace.append(LaunchOp(launch.kernel.sym_name.data, arguments, counts))
    return [launcher, *dict.fromkeys(each.kernel for each in launches)]


def _size_names(own: list[Source]) -> dict[Value, str]:
    """Takes the first dynamic argument's last size for the rows, and its others for batches."""
    dynamic = ([e for e in each.shape if not isinstance(e, int)] for each in own)
    *batches, rows = next(filter(None, dynamic), [0])
    return size_names(own, rows, batches)


def _add_arguments(
    builder: KernelBuilder, own: list[Source], plan: PartitionPlan
) -> dict[object, SSAValue]:
    def type_of(array: Source) -> Attribute:
        return _UNSIGNED_BYTE if array in plan.unsigned else stored_type(array.type)

    arrays: dict[object, SSAValue] = {}
    for each in own:
        argument = cast(BlockArgument, each.argument)
        name = own_name(argument) or "input"
        arrays[argument] = builder.add(name, type_of(each), None if each.is_scalar else each.shape)
    for each in plan.results:
        for size in each.shape:
            if not isinstance(size, int) and size not in builder.size_names:
                builder.size_names[size] = _formula(size, builder)
        arrays[each.origin] = builder.add("out", type_of(each), each.shape, {RESULT: UnitAttr()})
    return arrays


def _formula(size: Value, builder: KernelBuilder) -> str:
    """A result's size as a sum of products of the arguments' sizes."""
    terms: list[str] = []
    for factors, coefficient in Polynomial.of(size).terms:
        names = [builder.size_names.get(value_of_atom(each), "") for each in factors]
        if not all(names):
            message = (
                "a result has a run-time size that is no sum of products of the arguments' sizes"
            )
            raise Refusal(builder.function, NO_MATMUL, message, "write it to a memref argument")
        terms.append("*".join([str(coefficient)] * (coefficient != 1 or not names) + names))
    return "+".join(terms)


def _allocation(temporary: Source, run_time: RunTimeSizes) -> memref.AllocOp:
    shape = [each if isinstance(each, int) else DYNAMIC_INDEX for each in temporary.shape]
    dynamic = [run_time.value(each) for each in temporary.shape if not isinstance(each, int)]
    type_ = stored_type(temporary.type)
    allocation = current().append(memref.AllocOp.get(type_, shape=shape, dynamic_sizes=dynamic))
    allocation.memref.name_hint = "temporary"
    return allocation
