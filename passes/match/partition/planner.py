"""Decides what each kernel of a function computes."""

from collections.abc import Callable, Set
from functools import partial
from typing import cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import i8, i32

from ....dialect.analysis.affine import Atom, Value, substitute, value_of_atom
from ....dialect.analysis.polynomials import Polynomial, product
from ....dialect.diagnostics import Kind, Severity
from ..arrays import Buffer, Result, product_of, whole
from ..operands import multiply_of
from ..positions import Positions
from ..precision import more_precise
from ..ranges import Ranges
from ..synthetic import applied, resized
from ..terms import (
    Constant,
    CubeTotal,
    Indices,
    Load,
    Node,
    Position,
    Reduced,
    Source,
    Sum,
    Term,
    flattened,
    rewritten,
    substituted,
    subterms,
    sums_in,
)
from .accesses import access_of, has_view, in_order, merged, view_of
from .block_scales import block_scales
from .contractions import CubeOperand, CubeSum, cube_sum
from .cuts import outermost_cut, shared_cut
from .memory import Memory, StoreFirst
from .plan import Holding, MapStage, MatmulStage, PartitionPlan, SizeLimit, Stage, Write
from .reductions import row_reduction
from .spaces import over

OFF_THE_CUBE = Kind(
    "off-the-cube", Severity.WARNING, "The vector cores compute a matmul that the cube lacks."
)


class Planner:
    def __init__(self, function: func.FuncOp, positions: Positions) -> None:
        self._positions, self._plan = positions, PartitionPlan()
        self._memory = Memory(function, positions, self._plan, self._add_stage)
        self._order = {op: at for at, op in enumerate(function.walk())}
        self._matmuls: dict[Sum | Node, bool] = {}
        self._isolated: set[Node] = set()

    def plan(self, results: list[Result]) -> PartitionPlan:
        self._memory.overwritten = {
            each.target.origin: each.target for each in results if each.target
        }
        # In the source's order, so that a later result can load an earlier one from its place.
        order = sorted(results, key=lambda e: self._order.get(e.array.root.layers[-1].op, 0))
        arrays = {id(each): self._add_result(each) for each in order}
        self._plan.results = [arrays[id(each)] for each in results if not each.target]
        self._plan.drop_unused()
        self._plan.remarks = list(dict.fromkeys(self._plan.remarks))
        return self._plan

    def _add_result(self, result: Result) -> Source:
        array, written = result.array, list[Write]()

        def to(term: Term, indices: Indices) -> Load:
            known = written[0].to.source if written else result.target
            load = Load(
                term.op, term.type, known or self._plan.new_array(term.type, array.shape), indices
            )
            written.append(Write(term, load))
            return load

        node = array.pieces if isinstance(array, Buffer) else None
        if node and not node.stored:
            layers = cast(Buffer, array).layers
            # What the function does not write of an argument is in its place already.
            is_kept = result.target is not None and isinstance(layers[0].op, func.FuncOp)
            self._memory.write_pieces(layers[is_kept:], array.shape, to, has_base=not is_kept)
        else:
            self._memory.write(array.read(whole(array.shape)), array.shape, to)
            node = _node_in_order(*written[-1])
        load = written[-1].to
        if all(each.term.type == i8 and Ranges().is_unsigned(each.term) for each in written):
            self._plan.unsigned.add(load.source)
        if node and not node.stored and not result.target:
            node.stored = Source(load.source.origin, node.shape)
        return load.source

    def _add_stage(self, term: Term, to: Load, indices: list[Atom]) -> None:
        access_of(to, self._positions)
        self._isolate_matmuls(self._memory.resolved(term), is_reduced=False)
        term = self._memory.resolved(term)
        matmuls = [e for e in sums_in(term) if self._is_matmul(e) and self._spans(e, indices)]
        if matmuls:
            last = max(matmuls, key=lambda each: self._order.get(each.op, 0))
            over((last.size,), self._positions, partial(self._add_matmul, term, to, indices, last))
        else:
            self._add_map(term, to, indices)

    def _spans(self, term: Term, indices: list[Atom]) -> bool:
        return self._memory.indices_of(term) == in_order(indices)

    def _is_matmul(self, total: Sum) -> bool:
        """Whether the cube can take the sum, and one operand serves several of its results."""
        if (key := total.place.node if total.place else total) not in self._matmuls:
            own = total
            if isinstance(key, Node):  # A reshape behind it may hide which index is whose.
                own = cast(Sum, key.compute(tuple(map(self._positions.index, key.shape))))
            self._matmuls[key] = over((own.size,), self._positions, partial(self._fits_cube, own))
        return self._matmuls[key]

    def _fits_cube(self, total: Sum, position: Indices, depth: list[Atom]) -> bool:
        if not total.is_addition or not (multiply := multiply_of(total.summand(*position))):
            return False
        found = cube_sum(total, position[0], self._positions)
        sides = [each.base for each in found.operands] if found else multiply.operands
        first, second = (set(self._memory.indices_of(each)) for each in sides)
        if first == second or first.isdisjoint(depth) or second.isdisjoint(depth):
            return False
        # The cube does not round products. For one row or column, it would not be faster either.
        is_vector = first < second or second < first
        if is_vector and multiply.name == "arith.mulf" and not total.op.is_ancestor(multiply.op):
            return False
        if not found:
            message = f"the cube cannot accumulate this matmul in {total.type}, so this is slow"
            fix = "multiply i8 in i32, with K below 131072, or floats in the type of their sum"
            self._plan.remarks.append((total.op, OFF_THE_CUBE(message, fix)))
        return found is not None

    def _isolate_matmuls(self, term: Term, *, is_reduced: bool) -> None:
        """Stores each matmul that is reduced, as the scores of a softmax are."""
        for total in sums_in(term):
            node = total.place and total.place.node
            if node not in self._isolated and not self._is_matmul(total):
                over((total.size,), self._positions, partial(self._isolate_in_summand, total))
                self._isolated |= {node} if node else set()
        while is_reduced:
            term = self._memory.resolved(term)
            cuts = (shared_cut(term, each) for each in sums_in(term) if self._is_matmul(each))
            if not (cut := next(filter(None, cuts), None)):
                break
            self._memory.cut(cut)

    def _isolate_in_summand(self, total: Sum, position: Indices, row: list[Atom]) -> None:
        summand = self._memory.resolved(total.summand(*position))
        self._store_before_reshape(summand, row)
        self._isolate_matmuls(summand, is_reduced=True)

    def _store_before_reshape(self, term: Term, summed: list[Atom]) -> None:
        """Has a matmul whose axes are merged into the summed one store its result in that order.

        So the heads of an attention come out side by side, with no copy after it.
        """
        for total in filter(self._is_matmul, sums_in(term)):
            indices = total.place.indices if total.place else ()
            for atom in in_order({e for each in indices for e in Polynomial.of(each).atoms}):
                node = self._positions.reshaped.get(atom)
                if node and not node.stored and not atom.unknowns.isdisjoint(summed):
                    raise StoreFirst(node)

    def _without(
        self, term: Term, is_foreign: Callable[[Term], bool], must_stay: Callable[[Term], bool]
    ) -> Term:
        """Loads from memory each part of the term that holds a foreign one."""
        while cut := outermost_cut(term := self._memory.resolved(term), is_foreign, must_stay):
            load = self._memory.cut(cut)
            term = substituted(term, cut, load)
        return term

    def _add(self, stage: Stage) -> Stage:
        """Adds a stage to the plan. Raises `Indivisible` unless its every access is strided."""
        ((term, to),) = stage.writes
        for each in subterms(term):
            if isinstance(each, Position):
                access_of(each, self._positions)
        stage.writes = [Write(rewritten(term, self._viewable), to)]
        if not (staged := self._memory.staged(to, is_written=True)):
            return self._plan.add(stage, self._positions)
        stage.writes = [stage.writes[0]._replace(to=staged[0])]
        self._plan.stages += [stage, staged[1]]
        return stage

    def _viewable(self, term: Term) -> Load | None:
        if not isinstance(term, Load) or not (
            staged := self._memory.staged(term, is_written=False)
        ):
            return None
        self._plan.stages.append(staged[1])
        return staged[0]

    def _add_map(self, term: Term, to: Load, indices: list[Atom]) -> None:
        """The kernel takes the reductions that run along one axis, and loads the others."""
        for total in (each for each in sums_in(term) if not self._is_matmul(each)):
            row = [each for each in indices if each not in self._memory.indices_of(total)]
            if not row:
                finish = partial(self._add_rows, term, to, indices, total.size)
                return over((total.size,), self._positions, finish)
            if [self._positions.extents[each] for each in row] == [Polynomial.of(total.size)]:
                rows = [each for each in indices if each not in row]
                return self._add_rows(term, to, rows, total.size, (value_of_atom(*row),), row)
        return self._add_rows(term, to, indices, None, (0,), [])

    def _add_rows(
        self,
        root: Term,
        to: Load,
        rows: list[Atom],
        size: Value | None,
        position: Indices,
        row: list[Atom],
    ) -> None:
        def is_own(term: Term) -> bool:
            return (
                isinstance(term, Sum)
                and size is not None
                and Polynomial.of(term.size) == Polynomial.of(size)
                and self._spans(term, rows)
                and not self._is_matmul(term)
            )

        reductions: dict[object, Term] = {}

        def reduction(total: Term) -> Term | None:
            if not isinstance(total, Sum):
                return None
            if (key := total.place or total) not in reductions:
                # Where a reshape has split the row, only a copy has it as one axis again.
                along = computed if len(row) < 2 else partial(self._memory.copy, indices=rows + row)
                value = row_reduction(total, total.summand(*position), along)
                reductions[key] = value = computed(value)
                value.place = value.place or total.place
            return reductions[key]

        def computed(term: Term) -> Term:
            def stays(each: Term) -> bool:
                return is_own(each) or isinstance(each, Reduced)

            term = self._without(term, lambda e: isinstance(e, Sum) and not is_own(e), stays)
            return rewritten(term, reduction)

        term = computed(root)
        self._memory.note_in_passing(
            self._add(MapStage(root.op, rows + row, [Write(term, to)], row))
        )

    def _add_matmul(
        self,
        root: Term,
        to: Load,
        indices: list[Atom],
        total: Sum,
        position: Indices,
        depth: list[Atom],
    ) -> None:
        for index in total.place.indices if total.place else ():
            access_of(Position(total.op, i32, index), self._positions)  # Splits what needs it.
        found = cast(CubeSum, cube_sum(total, position[0], self._positions))
        out = access_of(to, self._positions)
        sides = [set(self._memory.indices_of(each.base)) for each in found.operands]
        own = in_order(sides[0] ^ sides[1])
        if own and out.fastest not in own:
            # The cube stores rows of the matrix, so the vector cores put it in this order.
            order = [each for each in indices if each not in own] + own
            self._add_stage(self._memory.copy(root, order), to, indices)
            return
        second = int(out.fastest not in sides[0] - sides[1])
        fastest = [
            set(sides[at] - sides[1 - at]) if at != second else {out.fastest} for at in (0, 1)
        ]
        loads = [self._operand(e, depth, f) for e, f in zip(found.operands, fastest, strict=True)]
        scales = [
            block_scales(
                each, lines, total.size, self._memory, self._positions, self._plan, self._add_stage
            )
            for each, load in zip(found.operands, loads, strict=True)
            if each.block_scale
            for lines in [[e for e in self._memory.indices_of(load) if e not in depth]]
        ]
        cube = CubeTotal(total.op, found.accumulator)
        value = found.source_value(cube, lambda at: self._sum_along(loads[at], depth, total))
        value.place = value.place or total.place
        term = self._without(
            substituted(root, total, value),
            lambda each: isinstance(each, Sum | Position) and self._needs_kernel(each),
            lambda each: each is cube,
        )
        if cube not in subterms(term):  # An operand's kernel has stored it meanwhile.
            self._add_stage(term, to, indices)
            return
        term = rewritten(term, lambda each: self._as_input(each, out.fastest, indices))
        a, b = loads[1 - second], loads[second]
        self._add(
            MatmulStage(
                total.op,
                indices,
                [Write(term, to)],
                depth,
                a,
                b,
                cube,
                scales[:: 1 if second else -1],
            )
        )
        if found.longest:
            reason = "or the sums of int8 could leave i32"
            self._plan.limits.append(SizeLimit(total.size, found.longest, reason, total.op))
        if found.accumulator == i32 and total.combiner.name == "arith.addf":
            what = "sums dequantised operands as floats, where the kernel sums exact integers"
            self._plan.remarks += more_precise({total.op: what})

    def _needs_kernel(self, term: Sum | Position) -> bool:
        """Whether a term cannot be in an epilogue, which may use a size but no sum or index."""
        return isinstance(term, Sum) or bool(self._memory.indices_of(term))

    def _operand(self, operand: CubeOperand, depth: list[Atom], fastest: Set[Atom | None]) -> Load:
        """A load of the operand with one stride along K, in which K or one of `fastest` is last."""
        memory, base = self._memory, operand.base
        stored, indices = operand.stored(base), memory.indices_of(base)
        if not base.place or memory.constants.is_constant(base):
            term = memory.resolved(stored)
        elif stored is base:
            self._store_before_reshape(base, depth)
            term = memory.cut(base)
        else:
            term = memory.cut_converted(base, operand.stored, (operand.type, operand.is_unsigned))
            if operand.is_flipped and (value := base.place.node.value):
                self._plan.holdings[term.source] = Holding(value, is_top_bit_flipped=True)
        if isinstance(term, Load) and not term.source.is_scalar:
            term = self._viewable(term) or term
            access = access_of(term, self._positions)
            in_steps = merged(depth, [access], self._positions) == [tuple(depth)]
            if (
                in_steps
                and depth[-1] in access.strides
                and access.fastest in {depth[-1], *fastest} - {None}
            ):
                return term
        lines = [each for each in indices if each not in depth]
        # The cube transposes for free, so the copy keeps the order of the array that it reads.
        read = [access_of(e, self._positions) for e in subterms(term) if isinstance(e, Load)]
        widest = max(read, key=lambda each: len(each.strides), default=None)
        last = [each for each in lines if each in fastest and widest and each is widest.fastest]
        return memory.copy(term, [each for each in lines if each not in last] + depth + last)

    def _sum_along(self, operand: Load, depth: list[Atom], total: Sum) -> Term:
        """The sum of an int8 operand along K."""
        op, step = total.op, access_of(operand, self._positions).strides[depth[-1]]
        first = substitute(operand.address, dict.fromkeys(depth, 0))
        flat = Source(operand.source.origin, (product_of(operand.source.shape),))

        def summand(k: Value) -> Term:
            return resized(Load(op, operand.type, flat, (first + k * step.value,)), i32, op)

        zero = Constant(op, i32, 0)
        add = applied(arith.AddiOp, op, zero, zero).op
        return Sum(op, i32, add, zero, summand, total.size, 0, frozenset())

    def _as_input(self, term: Term, column: Atom | None, indices: list[Atom]) -> Term | None:
        """A copy of an array with rows and columns, if an epilogue cannot load it as it is."""
        if not isinstance(term, Load) or not has_view(term, self._positions):
            return None
        access = access_of(term, self._positions)
        if column not in access.strides or len(access.strides) == 1:
            return None
        # The prover cannot follow a matmul's tiles into a table that a run-time size cuts short.
        view = view_of(term, [(each,) for each in indices], self._positions)
        if access.fastest is column and not any(e.size.atoms and not e.extent.atoms for e in view):
            return None
        rows = [each for each in indices if each in access.strides and each is not column]
        return self._memory.copy(term, [*rows, column])


def _node_in_order(term: Term, to: Load) -> Node | None:
    """The array that the term is an element of, if `to` holds all of it in row order."""
    if term.place is None:
        return None
    node, indices = term.place
    counts = {product(map(Polynomial.of, each)) for each in (to.source.shape, node.shape)}
    return node if len(counts) == 1 and flattened(indices, node.shape) == to.address else None
