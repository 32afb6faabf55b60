"""Compiles a kernel's expressions and simple statements, for Python to evaluate.

Operators on run-time values are overloaded, but calls, `and`, `or`, `not`, `in` and conditional
expressions cannot be. Those become calls of the translator, which a scope knows as `TRANSLATOR`.
"""

import ast
import copy
from functools import lru_cache
from types import CodeType
from typing import cast

TRANSLATOR = "<translator>"


def _hook(name: str, *arguments: ast.expr) -> ast.Call:
    method = ast.Attribute(ast.Name(TRANSLATOR, ast.Load()), name, ast.Load())
    return ast.Call(method, list(arguments), [])


def _function(body: ast.expr, *names: str) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [*map(ast.arg, names)], None, [], [], None, []), body)


class _Rewriter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        return ast.copy_location(super().visit(node), node)

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        """A pattern has a syntax of its own."""
        node.guard = node.guard and cast(ast.expr, self.visit(node.guard))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        call = _hook("call", ast.Constant(node.lineno), node.func, *node.args)
        call.keywords = node.keywords
        return call

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        *firsts, result = node.values
        for each in reversed(firsts):
            result = _hook(
                "both" if isinstance(node.op, ast.And) else "either", each, _function(result)
            )
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _hook("negate", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _hook("choose", node.test, _function(node.body), _function(node.orelse))

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        """One that assigns stays as it is, since its variables are its own."""
        assigns = any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
        return node if assigns else cast(ast.expr, self.generic_visit(node))

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        self.generic_visit(node)
        return _hook("assign", ast.Constant(node.target.id), node.value)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        return _chain(node.left, node.ops, node.comparators)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return _hook("item", node.value, _key(node.slice))
        node.value = _hook("changing", node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _hook("changing", node.value)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        self.generic_visit(node)
        node.iter = _hook("using", node.iter)
        return node


def _key(index: ast.expr) -> ast.expr:
    """What stands in brackets, as an expression of its own."""
    return ast.Subscript(
        ast.Attribute(ast.Name(TRANSLATOR, ast.Load()), "key", ast.Load()), index, ast.Load()
    )


def _chain(left: ast.expr, ops: list[ast.cmpop], rights: list[ast.expr]) -> ast.expr:
    """`a < b < c` evaluates `b` once, and `c` only if `a < b`."""
    if len(ops) > 1:
        names = [f"<{side} {len(ops)}>" for side in ("left", "right")]
        first, second = (ast.Name(each, ast.Load()) for each in names)
        rest = _function(_chain(second, ops[1:], rights[1:]))
        both = _hook("both", _chain(first, ops[:1], [second]), rest)
        return ast.Call(_function(both, *names), [left, rights[0]], [])
    if isinstance(ops[0], ast.In | ast.NotIn):
        found = _hook("contains", left, rights[0])
        return found if isinstance(ops[0], ast.In) else _hook("negate", found)
    if isinstance(ops[0], ast.Is | ast.IsNot):
        same = _hook("identical", left, rights[0])
        return same if isinstance(ops[0], ast.Is) else _hook("negate", same)
    if isinstance(ops[0], ast.Eq | ast.NotEq):
        return _hook("equal" if isinstance(ops[0], ast.Eq) else "unequal", left, rights[0])
    return ast.Compare(left, ops, rights)


@lru_cache(maxsize=1 << 12)
def compiled(node: ast.expr | ast.stmt, file: str) -> CodeType:
    """For `eval`, which also takes the code of a statement."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        rewritten = _without_nonlocal(node)
        if isinstance(rewritten, ast.FunctionDef):
            rewritten.decorator_list = []  # The translator applies them.
    else:
        rewritten = _Rewriter().visit(copy.deepcopy(node))
    if isinstance(rewritten, ast.expr):
        return compile(ast.fix_missing_locations(ast.Expression(rewritten)), file, "eval")
    module = ast.fix_missing_locations(ast.Module([cast(ast.stmt, rewritten)], []))
    return compile(module, file, "exec", dont_inherit=True)


def _without_nonlocal(definition: ast.stmt) -> ast.stmt:
    """An inner function finds the variables around it as its globals. Its calls are translated."""

    class Rewriter(ast.NodeTransformer):
        def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.stmt:
            return ast.copy_location(ast.Global(node.names), node)

    return Rewriter().visit(copy.deepcopy(definition))
