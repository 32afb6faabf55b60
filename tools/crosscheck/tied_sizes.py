"""Which dynamic sizes have to vary together, judged from the requirements that compare them."""

from collections.abc import Generator, Mapping

from xdsl.dialects import arith, memref

from ...dialect.analysis.slicing import backward_slice, closure
from ...dialect.kernel import EntryPoint, Size

Ties = Mapping[str, str]
"""For a dynamic size, the size whose value it takes."""

_EQUAL = arith.CMPI_COMPARISON_OPERATIONS.index("eq")


def ties_of(entry: EntryPoint) -> list[Ties]:
    """The sizes that must be equal. Then, if there are more, all that are compared at all."""
    names = entry.dynamic_sizes
    compared = [each for each in _comparisons(entry) if each[0] <= set(names)]

    def joined(groups: list[set[Size]]) -> Ties:
        def neighbours(name: str) -> list[str]:
            return [e for e in names if any({name, e} <= group for group in groups)]

        return {each: min(closure([each], neighbours), key=names.index) for each in names}

    equal = joined([sizes for sizes, are_equal in compared if are_equal])
    related = joined([sizes for sizes, _ in compared])
    return [equal] if related == equal else [equal, related]


def _comparisons(entry: EntryPoint) -> Generator[tuple[set[Size], bool]]:
    """The dynamic sizes that each comparison reads, and whether it says that they are equal."""
    scopes: list[tuple[EntryPoint, Mapping[str, Size]]] = [(entry, {})]
    scopes += [(e.kernel, e.sizes) for e in entry.launches if e.kernel is not entry]
    for function, outer in scopes:
        for op in function.launch_checks:
            if isinstance(op, arith.CmpiOp):
                dims = (e for e in backward_slice([op]) if isinstance(e, memref.DimOp))
                read = (e for e in map(function.size_read_by, dims) if isinstance(e, str))
                is_direct = all(isinstance(each.owner, memref.DimOp) for each in op.operands)
                yield (
                    {outer.get(e, e) for e in read},
                    is_direct and op.predicate.value.data == _EQUAL,
                )
