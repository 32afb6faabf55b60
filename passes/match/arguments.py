"""Checks and launch requirements, where a kernel takes less than the function's types allow."""

from collections.abc import Generator
from functools import reduce
from operator import add, mul
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType, NoneAttr, StridedLayoutAttr, TensorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from ...dialect.analysis.affine import Affine, Atom, Value, high_of, unknowns_of, value_of_atom
from ...dialect.analysis.polynomials import Polynomial, computed
from ...dialect.builder import minimum, require, select, tracing
from ...dialect.builder.scalars import dimension, value_of
from ...dialect.diagnostics import Problem
from ...dialect.kernel import MAX_SIZE, KernelFunction
from .sizes import NARROWED, Sizes, as_product
from .terms import NO_MATMUL, Refusal, Source
from .views import dense_strides


def check_layouts(function: func.FuncOp) -> None:
    signature = function.function_type
    for role, types in (("argument", signature.inputs), ("result", signature.outputs)):
        for number, type_ in enumerate(types):
            if not _may_be_dense(type_):
                message = f"{role} {number} is a {type_}, and a kernel takes dense arrays"
                fix = "leave its layout, encoding or memory space out"
                raise Refusal(function, NO_MATMUL, message, fix)


def _may_be_dense(type_: Attribute) -> bool:
    """Warns of arguments whose strides bufferization has left open."""
    if not isa(type_, MemRefType):
        return not isa(type_, TensorType) or isinstance(type_.encoding, NoneAttr)
    if not isinstance(layout := type_.layout, StridedLayoutAttr):
        return isinstance(layout, NoneAttr) and isinstance(type_.memory_space, NoneAttr)
    dense = 0, *dense_strides(type_.get_shape())
    pairs = zip((layout.get_offset(), *layout.get_strides()), dense, strict=False)
    return isinstance(type_.memory_space, NoneAttr) and all(a in (None, b) for a, b in pairs)


def layout_warnings(function: func.FuncOp) -> Generator[tuple[Operation, Problem]]:
    """Warns of arguments with dynamic strides or offsets, which the launcher does not take."""
    open_layouts = [
        str(each.index)
        for each in function.args
        if isa(each.type, MemRefType)
        and isinstance(layout := each.type.layout, StridedLayoutAttr)
        and None in (layout.get_offset(), *layout.get_strides())
    ]
    if open_layouts:
        which = f"argument{'s' * (len(open_layouts) > 1)} {', '.join(open_layouts)}"
        message = (
            f"the strides or the offset of {which} are '?', but the launcher takes "
            "only a pointer to the first element of a dense array"
        )
        fix = "leave the layout out: bufferize with the boundary types of identity-layout-map"
        yield function, NARROWED(message, fix)


class RunTimeSizes:
    """Computes sizes in a kernel or a launcher, from the shapes of its arguments."""

    def __init__(self, function: func.FuncOp, own: list[Source]) -> None:
        self._function = function
        self._values: dict[Value, SSAValue] = {}
        self.places: dict[Value, tuple[int, int]] = {}
        """The first argument and axis that has each size."""
        for number, source in enumerate(own):
            for axis, size in enumerate(source.shape):
                if not isinstance(size, int):
                    self.places.setdefault(size, (number, axis))

    def of(self, size: Value) -> Any:
        if size in self.places:
            number, axis = self.places[size]
            return dimension(self._function.args[number], axis)
        return self.from_parts(size)

    def value(self, size: Value) -> SSAValue:
        """Writes the ops that compute a size, the first time that it is needed."""
        if size not in self._values:
            self._values[size] = value_of(self.of(size))
        return self._values[size]

    def from_parts(self, size: Value) -> Any:
        terms = [
            reduce(mul, [*map(self._atom, factors), *[by] * (by != 1 or not factors)])
            for factors, by in Polynomial.of(size).terms
        ]
        return reduce(add, terms) if terms else 0

    def _atom(self, atom: Atom) -> Any:
        if atom.parts:
            return computed(atom, list(map(self.of, atom.parts)), minimum, select)
        if (value := value_of_atom(atom)) in self.places:
            return self.of(value)
        for size in self.places:
            if (factor := self.multiple_of(size)) and size == value * factor:
                return self.of(size) // factor
        message = "a reshape ties an argument's size to a size that no argument has"
        fix = "give the arguments the same leading axes, and reshape them outside"
        raise Refusal(self._function, NO_MATMUL, message, fix)

    def multiple_of(self, size: Value) -> int | None:
        """The constant c, if `size` is c times an unknown that is no argument's own size."""
        factors, constant = as_product(size) or ((), 0)
        if len(factors) == 1 and value_of_atom(factors[0]) not in self.places:
            return constant
        return None

    def text(self, size: Value) -> str:
        if size in self.places:
            number, axis = self.places[size]
            return f"axis {axis} of %{self._function.args[number].name_hint}"
        return self.formula(size)

    def formula(self, size: Value) -> str:
        def named(atom: Atom) -> str:
            value = value_of_atom(atom)
            return self.text(value) if value in self.places else "a size"

        terms = (
            " times ".join([str(by)] * (by != 1 or not factors) + [*map(named, factors)])
            for factors, by in Polynomial.of(size).terms
        )
        return " plus ".join(terms) or "0"


def require_sizes(kernel: func.FuncOp, own: list[Source], sizes: Sizes) -> None:
    """Adds a launch check for each size that a reshape or an assertion has made of others.

    Equal sizes need none, since they have one name.
    """
    run_time, divided = RunTimeSizes(kernel, own), set[Atom]()
    for size, (number, axis) in run_time.places.items():
        is_free = isinstance(size, Affine) and size.atom is not None and not size.atom.parts
        if is_free and high_of(size) == MAX_SIZE:
            continue
        name, given = run_time.text(size), run_time.of(size)
        with tracing(kernel, KernelFunction(kernel).soc, sizes.tied_by[own[number].origin, axis]):
            if high_of(size) < MAX_SIZE // 2:
                require(given <= high_of(size), f"{name} must be at most {high_of(size)}")
            if is_free:
                continue
            # The first multiple of a hidden number is where its value comes from.
            if (factor := run_time.multiple_of(size)) and divided.isdisjoint(unknowns_of(size)):
                divided |= unknowns_of(size)
                require(given % factor == 0, f"{name} must be a multiple of {factor}")
            else:
                message = f"{name} must be {run_time.formula(size)}"
                require(given == run_time.from_parts(size), message)
