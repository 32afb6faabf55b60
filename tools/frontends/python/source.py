"""Finds the syntax tree of a function, and reads from it what control flow needs to know."""

import ast
import inspect
import linecache
import sys
from collections.abc import Generator, Iterable, Mapping
from functools import lru_cache
from types import CodeType, FunctionType

from ....dialect.diagnostics import Location

Definition = ast.FunctionDef | ast.Lambda

_NOT_TRANSLATED = {*sys.stdlib_module_names, "ml_dtypes", "numpy", "xdsl", "xdsl_ascend"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def is_library(function: FunctionType) -> bool:
    """Whether it belongs to Python, NumPy or this package, whose code is simply called."""
    package = function.__globals__.get("__package__") or function.__globals__.get("__name__")
    return str(package).partition(".")[0] in _NOT_TRANSLATED


def definition_of(function: FunctionType) -> Definition | None:
    """Nothing if its source is gone, or is no longer the text that the function was made from."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if code.co_filename == "<string>" and "-c" in sys.orig_argv[:-1]:
        text = sys.orig_argv[sys.orig_argv.index("-c") + 1]
    found = _definitions(text).get((code.co_firstlineno, code.co_name), [])
    return found[0] if len(found) == 1 and _has_lines_of(found[0], code) else None


@lru_cache(maxsize=64)
def _definitions(text: str) -> dict[tuple[int, str], list[Definition]]:
    """By first line and name, as a code object gives them."""
    found: dict[tuple[int, str], list[Definition]] = {}
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            line = min(each.lineno for each in (node, *node.decorator_list))
            found.setdefault((line, node.name), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
    return found


def _has_lines_of(node: Definition, code: CodeType) -> bool:
    lines = (line for _, _, line in code.co_lines() if line is not None)
    return max(lines) <= (node.end_lineno or 0)


def own_nodes(nodes: Iterable[ast.AST]) -> Generator[ast.AST]:
    """All nodes in these that belong to the same function."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            yield from own_nodes(ast.iter_child_nodes(node))


def assigned_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables of the function that these statements may bind or delete."""
    own = list(own_nodes(nodes))
    targets = (each.target for each in own if isinstance(each, ast.comprehension))
    of_comprehensions = {node for target in targets for node in ast.walk(target)}
    names = (each for each in own if isinstance(each, ast.Name) and each not in of_comprehensions)
    definitions = (each for each in own if isinstance(each, ast.FunctionDef | ast.ClassDef))
    return {each.id for each in names if not isinstance(each.ctx, ast.Load)} | {
        each.name for each in definitions
    }


def shared_names(definition: Definition) -> set[str]:
    """The variables that a function inside this one may assign, through `nonlocal`."""
    declarations = (node for node in ast.walk(definition) if isinstance(node, ast.Nonlocal))
    return {name for each in declarations for name in each.names}


def caller_location() -> Location:
    """The line that called into this package."""
    frames = (each for each in inspect.stack(0) if not _is_ours(each.frame.f_globals))
    return next(Location(each.filename, each.lineno) for each in frames)


def _is_ours(module: Mapping[str, object]) -> bool:
    return str(module.get("__name__")).startswith("xdsl_ascend.")
