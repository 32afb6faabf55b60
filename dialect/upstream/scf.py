"""`scf.forall`, which xDSL lacks."""

from typing import Self, cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    IndexType,
    TensorType,
    i64,
)
from xdsl.dialects.utils import (
    get_dynamic_index_list,
    parse_assignment,
    print_assignment,
    verify_dynamic_index_list,
)
from xdsl.ir import Block, BlockArgument, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator, NoTerminator, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from .extending import extended, parse_indices, parse_result_types

Bound = SSAValue | int


@irdl_op_definition
class InParallelOp(IRDLOperation):
    """Ends the body of an `scf.forall`, and holds its `tensor.parallel_insert_slice` ops."""

    name = "scf.forall.in_parallel"

    body = region_def("single_block")

    traits = lazy_traits_def(lambda: (IsTerminator(), NoTerminator(), HasParent(ForallOp)))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        body = parser.parse_region(())
        return cls.create(regions=[body], attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_region(self.body, print_empty_block=False)
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class ForallOp(IRDLOperation):
    """A loop nest whose iterations may run in any order. Each writes its part of `outputs`."""

    name = "scf.forall"

    dynamic_lower = var_operand_def(IndexType)
    dynamic_upper = var_operand_def(IndexType)
    dynamic_step = var_operand_def(IndexType)
    outputs = var_operand_def(TensorType)
    static_lower = prop_def(DenseArrayBase.constr(i64), prop_name="staticLowerBound")
    static_upper = prop_def(DenseArrayBase.constr(i64), prop_name="staticUpperBound")
    static_step = prop_def(DenseArrayBase.constr(i64), prop_name="staticStep")
    mapping = opt_prop_def(ArrayAttr)
    res = var_result_def(TensorType)
    body = region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(RecursiveMemoryEffect())

    @property
    def bounds(self) -> list[tuple[Bound, Bound, Bound]]:
        """The start, end and step of each loop, outermost first."""
        lower, upper, step = (get_dynamic_index_list(*x, DYNAMIC_INDEX) for x in self._lists())
        return list(zip(lower, upper, step, strict=True))

    @property
    def counters(self) -> tuple[BlockArgument, ...]:
        return self.body.block.args[: len(self.static_upper)]

    @property
    def shared_outputs(self) -> tuple[BlockArgument, ...]:
        """The block arguments that stand for `outputs`."""
        return self.body.block.args[len(self.static_upper) :]

    @property
    def in_parallel(self) -> InParallelOp:
        return cast(InParallelOp, self.body.block.last_op)

    def _lists(self) -> list[tuple[tuple[int, ...], tuple[SSAValue, ...]]]:
        return [
            (self.static_lower.get_values(), self.dynamic_lower),
            (self.static_upper.get_values(), self.dynamic_upper),
            (self.static_step.get_values(), self.dynamic_step),
        ]

    def verify_(self) -> None:
        loops, types = len(self.static_upper), tuple(each.type for each in self.outputs)
        for entries, values in self._lists():
            verify_dynamic_index_list(entries, values, DYNAMIC_INDEX)
            if len(entries) != loops:
                raise VerifyException("each loop needs one start, one end and one step")
        if any(isinstance(step, int) and step <= 0 for _, _, step in self.bounds):
            raise VerifyException("its steps must be positive")
        if self.body.block.arg_types != (IndexType(),) * loops + types:
            raise VerifyException("its body must take an index for each loop, then its outputs")
        if tuple(self.result_types) != types:
            raise VerifyException("its results must have the types of its outputs")
        if not isinstance(self.body.block.last_op, InParallelOp):
            raise VerifyException("its body must end in scf.forall.in_parallel")
        for op in self.in_parallel.body.ops:
            if op.name != "tensor.parallel_insert_slice" or not (
                set(op.operands[1:2]) & set(self.shared_outputs)
            ):
                raise VerifyException("scf.forall.in_parallel may only insert into shared_outs")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        parens = parser.Delimiter.PAREN
        counters = parser.parse_comma_separated_list(
            parens, lambda: parser.parse_argument(expect_type=False)
        )
        if parser.parse_optional_keyword("in"):
            upper = parse_indices(parser, parens)
            lower, step = (
                (list[SSAValue](), DenseArrayBase.from_list(i64, [x] * len(counters)))
                for x in (0, 1)
            )
        else:
            parser.parse_punctuation("=")
            lower = parse_indices(parser, parens)
            parser.parse_keyword("to")
            upper = parse_indices(parser, parens)
            parser.parse_keyword("step")
            step = parse_indices(parser, parens)
        position = parser.pos
        shared = (
            parser.parse_comma_separated_list(parens, lambda: parse_assignment(parser))
            if parser.parse_optional_keyword("shared_outs")
            else []
        )
        types = parse_result_types(parser)
        outputs = parser.resolve_operands([value for _, value in shared], types, position)
        arguments = [each.resolve(IndexType()) for each in counters]
        arguments += [name.resolve(each) for (name, _), each in zip(shared, types, strict=True)]
        body = parser.parse_region(arguments)
        if not isinstance(body.block.last_op, InParallelOp):
            body.block.add_op(InParallelOp.create(regions=[Region(Block())]))
        attributes = parser.parse_optional_attr_dict()
        return cls.build(
            operands=[lower[0], upper[0], step[0], outputs],
            result_types=[types],
            properties={
                "staticLowerBound": lower[1],
                "staticUpperBound": upper[1],
                "staticStep": step[1],
                "mapping": attributes.pop("mapping", None),
            },
            attributes=attributes,
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        def print_bound(bound: Bound) -> None:
            if isinstance(bound, int):
                printer.print_int(bound)
            else:
                printer.print_ssa_value(bound)

        lists = [get_dynamic_index_list(*each, DYNAMIC_INDEX) for each in self._lists()]
        words = (" ", " = ", " to ", " step ")
        for word, bounds in zip(words, (self.counters, *lists), strict=True):
            printer.print_string(word)
            with printer.in_parens():
                printer.print_list(bounds, print_bound)
        if self.outputs:
            printer.print_string(" shared_outs")
            with printer.in_parens():
                pairs = zip(self.shared_outputs, self.outputs, strict=True)
                printer.print_list(pairs, lambda pair: print_assignment(printer, *pair))
            printer.print_string(f" -> ({', '.join(map(str, self.result_types))})")
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)
        printer.print_op_attributes(
            self.attributes | ({"mapping": self.mapping} if self.mapping is not None else {})
        )


DIALECT = extended(scf.Scf, ForallOp, InParallelOp)
