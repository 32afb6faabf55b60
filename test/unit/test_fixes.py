"""A `fix:` line is something to do. These tests read every fix out of the source."""

import ast
import itertools
import re
from collections import defaultdict
from pathlib import Path

import pytest

from xdsl_ascend.dialect import faults
from xdsl_ascend.dialect.diagnostics import Location, Note, Report
from xdsl_ascend.tools.cli.expectations import check_expectations

ROOT = Path(__file__).parents[2]
FOLDERS = ("dialect", "passes", "codegen", "interpreter", "tools")

VERBS = """
add allocate apply arrive ask branch call cast change check choose clamp clear close compare compile
compute convert copy correct count cover cut declare define destroy divide do drop end export extend
extract fill flatten free give hold include index install join keep launch leave let list load lock
look loop lower make mark move multiply name negate notify number pad pass pick pin prepare profile
put quantise read rearrange reduce remove rename replace report require restore return round rule
run save say set share shift shorten skip slice source split start state stay store swap switch take
test transpose unlock unpack unroll use wait widen work write yield zero
"""
_CONDITION = r"(?:if|to|for|in|on|with) [^,:]+[,:] "
_ACTION = re.compile(rf"(?:or )?(?:{_CONDITION})?(?:{'|'.join(VERBS.split())})\b(?! (?:is|are)\b)")
UNKNOWN = "{}"
CHECKED = "do"
"""Stands for a fix that is passed on, and is checked where it is made."""


def is_action(fix):
    """Whether each clause is a command, perhaps after a condition, or a suggested spelling."""
    prose, _, _code = fix.partition(":\n    ")
    clauses = re.split(r"; |\. (?=[A-Z])", prose)
    return all(_ACTION.match(each) or each.startswith("did you mean ") for each in clauses)


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


class Source:
    """Finds what modules pass to a `Kind`, or to any parameter or variable named `fix`."""

    def __init__(self, texts):
        self.trees = {file: ast.parse(text) for file, text in texts.items()}
        self.values = defaultdict(dict)
        """By name and scope: what is assigned to a variable, or returned by a function."""
        self.positions = defaultdict(dict)
        """By name and scope of a callable: where its fix is among the arguments."""
        for tree in self.trees.values():
            self._index(tree, (tree,))

    def fixes(self):
        """Each text that a fix may have, with its place. `{}` stands for a computed part."""
        for file, tree in self.trees.items():
            for node in ast.walk(tree):
                for text in {text for each in self._given(node) for text in self._texts(each)}:
                    if text:
                        yield f"{file}:{node.lineno}", text

    def _given(self, node):
        match node:
            case ast.Name(id="fix", ctx=ast.Store()):
                yield from self._look_up(self.values, node)
            case ast.keyword(arg="fix", value=value):
                yield value
            case ast.Call(func=function, args=arguments):
                for position in self._look_up(self.positions, function):
                    yield from arguments[position : position + 1]

    def _index(self, node, scopes):
        node.scopes, home = scopes, scopes[0]
        inner = (node, *scopes) if isinstance(node, ast.FunctionDef) else scopes
        for child in ast.iter_child_nodes(node):
            self._index(child, inner)
        match node:
            case ast.Assign(targets=[target], value=value) | ast.NamedExpr(target, value):
                self._assign(home, target, value)
            case ast.AnnAssign(target=target, value=value) if value:
                self._assign(home, target, value)
            case ast.AugAssign(target=target, value=value):
                self._assign(home, target, ast.JoinedStr([ast.Constant(CHECKED), value]))
            case ast.For(target=ast.Tuple() as target, iter=value):
                self._assign(home, target, value)
            case ast.Return(value=value) if value:
                self.values[home.name].setdefault(scopes[1], []).append(value)
            case ast.FunctionDef() | ast.ClassDef():
                if "fix" in (names := _parameters(node)) and node.name != "__init__":
                    self.positions[node.name][home] = [names.index("fix")]

    def _assign(self, home, target, value):
        if isinstance(target, ast.Tuple):
            if isinstance(value, ast.Tuple):
                for part, each in zip(target.elts, value.elts, strict=False):
                    self._assign(home, part, each)
            elif name_of(target.elts[-1]) == "fix":
                yielded = _last_items_yielded(target.scopes[-1], len(target.elts))
                self.values["fix"].setdefault(home, []).extend(yielded or [ast.Constant(CHECKED)])
            return
        self.values[name_of(target)].setdefault(home, []).append(value)
        if name_of(getattr(value, "func", None)) == "Kind":
            self.positions[name_of(target)][home] = [1]

    @staticmethod
    def _look_up(table, node):
        """The nearest definition of a name, or else those of all other modules."""
        found, module = table[name := name_of(node)], node.scopes[-1]
        if nearest := next((found[each] for each in node.scopes if each in found), None):
            return nearest
        imports = (each for each in module.body if isinstance(each, ast.ImportFrom))
        is_imported = any(alias.name == name for each in imports for alias in each.names)
        if is_imported or (isinstance(node, ast.Attribute) and not name.startswith("_")):
            return [each for home in found if isinstance(home, ast.Module) for each in found[home]]
        return []

    def _texts(self, node, visiting=()):
        def either(nodes):
            return {text for each in nodes for text in self._texts(each, (*visiting, node))} or {
                UNKNOWN
            }

        def joined(nodes):
            return set(map("".join, itertools.product(*(either([each]) for each in nodes))))

        match node:
            case _ if node in visiting:
                return {CHECKED}
            case ast.Constant(value=text):
                return {text if isinstance(text, str) else ""}
            case ast.FormattedValue(ast.Attribute(attr=name)) if name != "fix":
                return {UNKNOWN}
            case ast.JoinedStr(values=parts):
                return joined(parts)
            case ast.BinOp(left, ast.Add(), right):
                return joined([left, right])
            case ast.BinOp(text, ast.Mult()) | ast.FormattedValue(text) | ast.Subscript(text):
                return either([text])
            case ast.IfExp(body=one, orelse=other):
                return either([one, other])
            case ast.Dict(values=[]):
                return {""}
            case ast.Call(func=ast.Attribute(attr="fromkeys"), args=[_, value]):
                return either([value])
            case ast.BoolOp(values=options) | ast.Dict(values=options):
                return either(options)
            case ast.Call(func=ast.Attribute(table, "get"), args=[_, *default]):
                return either([table, *default])
            case ast.Call(func=ast.Attribute(attr="sub"), args=[*_, respelt]):
                return either([respelt])
            case ast.Call(func=function):
                return either([function])
            case ast.Attribute(attr="fix") | ast.Starred():
                return {CHECKED}
            case ast.Name(id="fix") if any("fix" in _parameters(each) for each in node.scopes):
                return {CHECKED}
            case ast.Name() | ast.Attribute():
                return either(self._look_up(self.values, node))
        return {UNKNOWN}


def _parameters(definition):
    if isinstance(definition, ast.FunctionDef):
        return [each.arg for each in definition.args.args if each.arg not in ("self", "cls")]
    members = {getattr(each, "name", None): each for each in definition.body}
    if "__init__" in members:
        return _parameters(members["__init__"])
    return [name_of(each.target) for each in definition.body if isinstance(each, ast.AnnAssign)]


def _last_items_yielded(module, length):
    """A fix that is unpacked from a tuple ends one of those that its module yields."""
    yielded = (each.value for each in ast.walk(module) if isinstance(each, ast.Yield))
    tuples = (each.elts for each in yielded if isinstance(each, ast.Tuple))
    return [e[-1] for e in tuples if len(e) == length and not isinstance(e[-1], ast.Call)]


def files(pattern):
    paths = (path for folder in FOLDERS for path in sorted((ROOT / folder).rglob(pattern)))
    return {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in paths}


ADVICE = "start each clause with one of VERBS, and move an explanation to note=..."


def test_every_fix_in_python_is_an_action():
    fixes = list(Source(files("*.py")).fixes())
    assert len({text for _, text in fixes}) > 700
    assert [f"{place}: {text}" for place, text in fixes if not is_action(text)] == [], ADVICE


def test_every_fix_in_the_headers_is_an_action():
    fixes = re.findall(r'ASC_HOST_NEWER\([^,]+, "([^"]+)"', "".join(files("*.h").values()))
    assert len(fixes) > 5
    assert [each for each in fixes if not is_action(each)] == [], ADVICE


@pytest.mark.parametrize(
    "code",
    [
        'BAD("wrong", "results may differ")',
        'BAD("wrong", "use 2; it has 9 bits")',
        'BAD("wrong", "use 2" if small else f"{name} is reserved")',
        'BAD("wrong", computed())',
        'TABLE = {1: "use 2", 2: "it has 9 bits"}\nBAD("wrong", TABLE[key])',
        'def refuse(fix): return BAD("wrong", fix)\nrefuse("it has 9 bits")',
        'fix = "use 2"\nfix += "; it has 9 bits"',
        'problem._replace(fix="it has 9 bits")',
        'BAD("wrong", re.sub("9", "8", "it has 9 bits"))',
        'def faults(): yield "wrong", "it has 9 bits"\nfor message, fix in faults(): pass',
    ],
)
def test_an_explanation_is_caught(code):
    source = Source(
        {"kinds": 'BAD = Kind("bad", ERROR, "Bad.")', "user": f"from kinds import BAD\n{code}"}
    )
    assert not all(is_action(text) for _, text in source.fixes())


def test_a_note_without_a_place_stands_under_its_diagnostic():
    report = Report(sources={"k.mlir": "first\nsecond"})
    earlier = Note(Location("k.mlir", 1), "set here")
    report.add(Location("k.mlir", 2), faults.RACE("wrong", "wait", earlier, note="a fact"))
    assert str(report).splitlines() == [
        "k.mlir:2: error: wrong [race]",
        "    2 | second",
        "  note: a fact",
        "k.mlir:1: note: set here",
        "    1 | first",
        "  fix: wait",
    ]


@pytest.mark.parametrize(
    ("comments", "fails"),
    [
        (["set here"], False),
        (["set here", "a fact"], False),
        (["e"], False),  # It suits both notes, and goes to the one that needs a comment.
        (["a fact"], True),
        (["set here", "another fact"], True),
    ],
)
def test_a_note_without_a_place_needs_no_expectation(comments, fails):
    lines = ["op", "// expected-error@above {{wrong}}", "// expected-warning@above {{unclear}}"]
    lines += (f"// expected-note@above {{{{{each}}}}}" for each in comments)
    found, outcome, here = Report(), Report(), Location("k.mlir", 1)
    found.add(here, faults.UNCONFIRMED("unclear", "", note="here is a fact"))
    found.add(here, faults.RACE("wrong", "", Note(here, "set here")))
    check_expectations("k.mlir", "\n".join(lines), found.diagnostics, outcome)
    assert outcome.failed == fails, str(outcome)
