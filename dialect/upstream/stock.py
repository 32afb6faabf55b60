"""Converts a module between stock xDSL's op classes and ours, in place.

Our passes know only our linalg, math, `tensor.reshape` and bufferization ops, and xDSL's passes
only xDSL's. Both conversions keep locations, attributes and the names of values.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import VerifyException

from .. import faults
from ..diagnostics import refuse
from ..ops import location_of
from .registry import DIALECTS

_REPLACED_DIALECTS = ("bufferization", "linalg", "math", "tensor")


def adopt(module: ModuleOp) -> None:
    """Replaces stock ops by ours. Raises `CompileError` for a malformed one."""
    stock = [op for op in module.walk(region_first=True) if _is_stock(op)]
    if not stock:
        return
    from . import stock_linalg  # It loads xDSL's linalg, which other modules do without.

    # Decided first: a body stops being recognisable once its own ops are converted.
    implied = {op for op in stock if stock_linalg.has_default_body(op)}
    adopted: list[Operation] = []
    for op in stock:
        ours = _our_ops(op.dialect_name())[op.name]
        try:
            properties = stock_linalg.our_properties(op, ours)
            adopted.append(_replace(op, ours, properties, keep_regions=op not in implied))
        except VerifyException as error:
            raise _malformed(op, error) from None
    for op in adopted:  # Our verifiers check more than xDSL's, and our passes rely on that.
        try:
            op.verify_()
        except VerifyException as error:
            raise _malformed(op, error) from None


def to_stock(module: ModuleOp) -> None:
    """The reverse of `adopt`. An op that xDSL cannot represent stays as it is."""
    for op in list(module.walk(region_first=True)):
        dialect = op.dialect_name()
        if dialect not in _REPLACED_DIALECTS:
            continue
        stock, properties = _stock_ops(dialect).get(op.name), op.properties
        if stock is not None and isinstance(op, stock):
            continue
        if dialect == "linalg":
            from . import stock_linalg

            stock, properties = stock_linalg.stock_form(op, stock)
        if stock is not None:
            _replace(op, stock, properties)


@cache
def _our_ops(dialect: str) -> dict[str, type[Operation]]:
    return {each.name: each for each in DIALECTS[dialect]().operations}


@cache
def _stock_ops(dialect: str) -> dict[str, type[Operation]]:
    return {each.name: each for each in get_all_dialects()[dialect]().operations}


def _is_stock(op: Operation) -> bool:
    """Whether we have a class of our own for `op`, and `op` is not of that class."""
    dialect = op.dialect_name()
    ours = _our_ops(dialect).get(op.name) if dialect in _REPLACED_DIALECTS else None
    # A respelled op is a subclass of xDSL's, and builds xDSL's.
    return ours is not None and not isinstance(op, ours) and not issubclass(ours, type(op))


def _replace(
    old: Operation,
    op_class: type[Operation],
    properties: Mapping[str, Attribute],
    keep_regions: bool = True,
) -> Operation:
    regions = [old.detach_region(each) for each in old.regions] if keep_regions else []
    new = cast(Any, op_class).create(
        operands=old.operands,
        result_types=old.result_types,
        properties=dict(properties),
        attributes=dict(old.attributes),
        regions=regions,
    )
    for op in [new] if keep_regions else new.walk():
        op.location = old.location
    Rewriter.replace_op(old, new)
    return new


def _malformed(op: Operation, error: VerifyException) -> Exception:
    return refuse(location_of(op), faults.INVALID_IR(f"{op.name}: {error}", ""))
