"""Finds the mistakes along K: steps that overlap or leave a gap, and an epilogue in each part."""

from collections import Counter, defaultdict
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field

from xdsl.dialects import scf
from xdsl.ir import Operation

from ....dialect.arguments import constant_of
from ....dialect.diagnostics import Kind, Problem, Severity
from ....dialect.tiles import MmadOp, StoreOp, alloc_of
from .boxes import Interval, gaps_between, merged, multiplicities
from .evaluation import SampleLaunch
from .terms import Operands, StoredSum, SumTrace, Term

K_OVERLAP = Kind("k-overlap", Severity.WARNING, "Part of K is summed more often than the rest.")
K_GAP = Kind("k-gap", Severity.WARNING, "Part of K is left out of a sum.")
SPLIT_EPILOGUE = Kind(
    "split-k-epilogue", Severity.WARNING, "Each part of a split K gets a bias, ReLU or offset."
)

Finding = tuple[Operation, Problem]


@dataclass
class _Matmul:
    """The terms of one matmul that reach one tile of a result, in one store or added in parts."""

    operands: Operands
    parts: list[tuple[StoredSum, list[Term]]] = field(
        default_factory=list[tuple[StoredSum, list[Term]]]
    )

    @property
    def terms(self) -> list[Term]:
        return [term for _, terms in self.parts for term in terms]


def depth_findings(launch: SampleLaunch, trace: SumTrace) -> Generator[Finding]:
    matmuls = _matmuls(trace.sums)
    for matmul in matmuls:
        # A sample of the parts could make an even repetition look uneven.
        yield from _overlap(launch, matmul, across_parts=trace.is_exhaustive)
        yield from _repeated_epilogue(launch, matmul)
    if not trace.has_unknown_terms:
        by_operands = defaultdict[Operands, list[_Matmul]](list)
        for matmul in matmuls:
            by_operands[matmul.operands].append(matmul)
        for alike in by_operands.values():
            yield from _gap(launch, alike, trace.is_exhaustive)


def _matmuls(sums: Sequence[StoredSum]) -> list[_Matmul]:
    matmuls: dict[Hashable, _Matmul] = {}
    for number, stored in enumerate(sums):
        groups = defaultdict[tuple[Operands, Hashable], list[Term]](list)
        for term in stored.terms:
            groups[term.operands, term.lines].append(term)
        result = stored.place if stored.op.accumulate else number
        for (operands, lines), terms in groups.items():
            matmul = matmuls.setdefault((result, operands, lines), _Matmul(operands))
            matmul.parts.append((stored, terms))
    return list(matmuls.values())


def _excess(terms: Sequence[Term]) -> tuple[Interval, int] | None:
    """The first stretch that is summed more often than another. To repeat all of K is a choice."""
    counts = multiplicities(each.k for each in terms)
    least = min(count for _, count in counts)
    return next((each for each in counts if each[1] > least), None)


def _overlap(launch: SampleLaunch, matmul: _Matmul, *, across_parts: bool) -> Generator[Finding]:
    subject = _subject(matmul.operands)
    for _, terms in matmul.parts:
        if excess := _excess(terms):
            stretch, count = excess
            op = [each.op for each in terms if each.k.start <= stretch.start < each.k.stop][-1]
            message = f"{launch.example}{subject} sums K {stretch} {_times(count)}"
            yield op, K_OVERLAP(message, "make the step along K equal to the windows' depth")
            return
    if across_parts and len(matmul.parts) > 1 and (excess := _excess(matmul.terms)):
        stretch, count = excess
        message = f"{launch.example}{count} parts of the split {subject} each add K {stretch}"
        fix = "end each part's loop over K where the next part starts"
        yield matmul.parts[-1][0].op, K_OVERLAP(message, fix)


def _gap(
    launch: SampleLaunch, matmuls: Sequence[_Matmul], is_exhaustive: bool
) -> Generator[Finding]:
    """A gap counts only if no other sum fills it, as that of another head or row of tiles does."""
    covers = [merged(term.k for term in each.terms) for each in matmuls]
    is_split = any(stored.op.accumulate for each in matmuls for stored, _ in each.parts)
    if not is_exhaustive and (is_split or len(set(covers)) > 1):
        return
    union, operands = merged(each for cover in covers for each in cover), matmuls[0].operands
    terms = [term for each in matmuls for term in each.terms]
    inner = {gap for cover in covers for gap in gaps_between(cover)}
    size, (start, stop) = operands.depth, union[0]
    if gaps := [each for each in gaps_between(union) if each in inner]:
        if any(map(_is_masked, {each.op for each in terms})):
            return
        gap, fix = gaps[0], "make the step along K equal to the windows' depth"
        if is_split:
            fix += ", and start each part where the one before ends"
    # A whole fraction of K may be the first of several heads.
    elif size is not None and len(union) == 1 and start == 0 and size % stop:
        gap = Interval(stop, size)
        fix = "loop to the end of K, and round a count of steps or parts up"
        fix += launch.requirement_advice
    else:
        return
    op = next(each.op for each in terms if each.k.stop == gap.start)
    whole = "" if size is None else f" of {size}"
    yield op, K_GAP(f"{launch.example}{_subject(operands)} never sums K {gap}{whole}", fix)


def _is_masked(op: MmadOp) -> bool:
    """Whether a branch can skip the multiply within its sum, as for a block-sparse operand."""
    parent, alloc = op.parent_op(), alloc_of(op.acc)
    while parent is not None and not parent.is_ancestor(alloc):
        if isinstance(parent, scf.IfOp):
            return True
        parent = parent.parent_op()
    return False


def _repeated_epilogue(launch: SampleLaunch, matmul: _Matmul) -> Generator[Finding]:
    if len(matmul.parts) < 2:
        return
    parts = {merged(each.k for each in terms): stored for stored, terms in matmul.parts}
    biases = Counter(stored.bias for stored in parts.values())

    def described(what: str, chosen: dict[tuple[Interval, ...], StoredSum]) -> str:
        first, second, *_ = sorted(cover[0] for cover in chosen)
        return (
            f"{launch.example}{what} in {len(chosen)} parts of the split "
            f"{_subject(matmul.operands)}, such as those with K {first} and K {second}"
        )

    if chosen := {k: e for k, e in parts.items() if e.bias and biases[e.bias] > 1}:
        fix = "give the bias to one part only, or start the output from it instead of from zero"
        op = next(iter(chosen.values())).terms[0].op
        yield op, SPLIT_EPILOGUE(described("the bias is added", chosen), fix)
    if len(chosen := {k: e for k, e in parts.items() if _has_relu(e.op)}) > 1:
        fix = "keep K whole, or apply the ReLU afterwards"
        note = "the ReLU of a sum is not the sum of ReLUs"
        op = next(iter(chosen.values())).op
        yield op, SPLIT_EPILOGUE(described("ReLU is applied", chosen), fix, note=note)
    if len(chosen := {k: e for k, e in parts.items() if constant_of(e.op.offset) != 0}) > 1:
        op = next(iter(chosen.values())).op
        if (
            constant_of(op.offset) is not None
        ):  # One that is computed may be 0 in all parts but one.
            fix = "give the offset to one part only"
            yield op, SPLIT_EPILOGUE(described("the offset is added", chosen), fix)


def _has_relu(op: StoreOp) -> bool:
    return op.relu or op.leaky_relu is not None


def _subject(operands: Operands) -> str:
    a, b = (f"'{each.name_hint}'" if each.name_hint else "a tile" for each in operands[:2])
    return f"matmul of {a} and {b}"


def _times(count: int) -> str:
    return "twice" if count == 2 else f"{count} times"
