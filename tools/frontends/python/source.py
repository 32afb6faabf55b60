"""Finds the syntax tree of a function, and reads from it what control flow needs to know."""

import ast
import inspect
import linecache
import os
import sys
from collections.abc import Generator, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType

from ....dialect.diagnostics import Location

Definition = ast.FunctionDef | ast.Lambda

NOT_TRANSLATED = {*sys.stdlib_module_names, "ml_dtypes", "numpy", "xdsl", "xdsl_ascend"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def is_library(function: FunctionType) -> bool:
    """Whether it belongs to Python, NumPy or this package, whose code is simply called."""
    package = function.__globals__.get("__package__") or function.__globals__.get("__name__")
    return str(package).partition(".")[0] in NOT_TRANSLATED


def definition_of(function: FunctionType) -> Definition | None:
    """Nothing if its source is gone, or is no longer the text that the function was made from."""
    code = function.__code__
    if os.path.isfile(code.co_filename):
        text = Path(code.co_filename).read_bytes()  # The parser decodes it as the import did.
    elif code.co_filename == "<string>" and "-c" in sys.orig_argv[:-1]:
        text = sys.orig_argv[sys.orig_argv.index("-c") + 1]
    else:
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions(text).get((code.co_firstlineno, code.co_name), [])
    return found[0] if len(found) == 1 and _is_current(function, text) else None


@lru_cache(maxsize=64)
def _definitions(text: str | bytes) -> dict[tuple[int, str], list[Definition]]:
    """By first line and name, as a code object gives them."""
    found: dict[tuple[int, str], list[Definition]] = {}
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            line = min(each.lineno for each in (node, *node.decorator_list))
            for each in {line, node.lineno}:  # An inner function is made without its decorators.
                found.setdefault((each, node.name), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
    return found


@lru_cache(maxsize=64)
def _codes(text: str | bytes) -> dict[tuple[int, str], CodeType]:
    codes = [compile(text, "", "exec", dont_inherit=True)]
    for code in codes:
        codes += (each for each in code.co_consts if isinstance(each, CodeType))
    return {(each.co_firstlineno, each.co_name): each for each in codes}


def _is_current(function: FunctionType, text: str | bytes) -> bool:
    """Whether its file still compiles to it. pytest rewrites code, and a cell cannot change."""
    code, scope = function.__code__, function.__globals__
    if not os.path.isfile(code.co_filename) or "@pytest_ar" in scope or type(scope) is not dict:
        return True

    def essence(each: CodeType) -> tuple[object, ...]:
        constants = (essence(e) if isinstance(e, CodeType) else repr(e) for e in each.co_consts)
        return each.co_code, each.co_names, each.co_varnames, *constants

    fresh = _codes(text).get((code.co_firstlineno, code.co_name))
    return fresh is not None and essence(fresh) == essence(code)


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
    binders = ast.FunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar, ast.ExceptHandler
    definitions = (each for each in own if isinstance(each, binders))
    return {each.id for each in names if not isinstance(each.ctx, ast.Load)} | {
        each.name for each in definitions if each.name
    }


def outlives_return(definition: Definition) -> bool:
    """Whether its variables may be read after it returns, by an inner function or `finally`."""
    inner = (each for each in ast.walk(definition) if each is not definition)
    return any(isinstance(each, (*_SCOPES, ast.GeneratorExp, ast.Try)) for each in inner)


def has_private_names(definition: Definition) -> bool:
    """Python renames those inside a class, which an expression that is compiled alone misses."""
    names = (each.attr for each in ast.walk(definition) if isinstance(each, ast.Attribute))
    return any(each.startswith("__") and not each.endswith("__") for each in names)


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
