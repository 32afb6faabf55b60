"""Rewrites the pages of the manual that are made from the code: `python docs/generate.py`.

To add a page, write a function that yields its paragraphs, and list it in `PAGES`.
"""

import importlib
import inspect
import itertools
import pkgutil
import textwrap
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType

from xdsl_ascend.dialect.definition import Ascend
from xdsl_ascend.dialect.diagnostics import Kind, Severity, alternatives
from xdsl_ascend.dialect.ops import OPS, QUERIES
from xdsl_ascend.dialect.target import instructions
from xdsl_ascend.dialect.target.elements import Element, of_width
from xdsl_ascend.dialect.target.hardware import PIPES, CoreKind, Pipe, Space, has_event
from xdsl_ascend.dialect.target.instruction import Api, Instruction, Spelling
from xdsl_ascend.dialect.target.instructions.sync import Synchronisation
from xdsl_ascend.dialect.target.operands import (
    REQUIRED,
    Captured,
    Choice,
    Integer,
    Operand,
    Pointer,
    PointerOperand,
    Undecided,
)
from xdsl_ascend.dialect.target.quant import QuantMode
from xdsl_ascend.dialect.target.registers import Register
from xdsl_ascend.tools.stubs import instruction_ops_stub

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Change the code, then run that. -->"

Row = Mapping[str, str]
Paragraphs = Iterable[str]


def table(rows: Sequence[Row]) -> str:
    """A Markdown table, without the columns that are empty throughout."""
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    cells = ([" ".join(row[name].split()).replace("|", r"\|") for name in columns] for row in rows)
    lines = [f"| {' | '.join(each)} |" for each in (columns, *cells)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{each}`" for each in names)


def doc_of(owner: object) -> str:
    return inspect.cleandoc(vars(owner).get("__doc__") or "")


_OPS_INTRODUCTION = """\
# Op reference

The instruction level of the `ascend` dialect has one op for each call of the C API. The ops work on
memrefs inside `func`, `scf` and `arith`; [examples/](../examples) has whole kernels.

```mlir
ascend.sync_wait M, FIX, 0
ascend.copy_l0c %out[%start], %acc, n_size = 80, m_size = %rows, dst_stride = 80, src_stride = 48
```

Operands shown as `name =` are written so, in any order; the others come first, without names.
One with no default is required. An operand is a literal or an SSA value, unless it is marked
*literal*. A pointer is a memref, and `[n]` after it adds `n` elements. Reserved C arguments do not
appear. Where the C names differ, the first is the one that `--api portable` writes, and the last
the one that `--api typed` does.

On chip, a matrix is stored in *Nz*: its columns are cut into *slabs* that are 32 bytes wide (in
L0C, 16 elements), and each slab holds all its rows. The *pitch* is the distance from slab to slab,
and a *fractal* is 16 rows of one slab. *ND* is row by row, and *DN* column by column.

## Ops in Python

`xdsl_ascend.dialect` exports the dialect, `Ascend`, with every op, type, attribute and enum. An
instruction's class is its name in camel case, then `Op`. Tile ops start with `Tile`.

```python
from xdsl_ascend.dialect import Pipe, SetPrequantOp, SyncWaitOp

setting = SetPrequantOp(scale=2.0, offset=3, signed=True)
assert setting.scale == 2.0
assert SyncWaitOp(Pipe.M, "FIX", 0).pipe is Pipe.FIX
```

The constructor's keywords are the operands below, and those that the IR writes first may be
positional. Give a literal, an SSA value or an op with one result, and for an enum its member or its
name. `dst_offset=n` adds `n` elements to the pointer `dst`. A wrong keyword or kind of operand is a
`TypeError`; `verify()` checks the values. Each operand is also a read-only field, which holds its
default if none was given.

Instructions and the tile ops that move or multiply data are `HardwareOp`s, with `pipe`, `runs_on`
and `accesses`. Their memory effects name operands, registers and pipes, so xDSL's `cse`, `dce`,
`canonicalize` and `licm` neither delete nor move them. Those passes do delete an unused allocation,
which moves later ones: give `ascend.address` to a table that a setting refers to by its address."""

_OTHER_OPS = """\
These are no calls of the C API. They have pages of their own: [`ascend.matmul`](matmul.md) and its
epilogue, [tiles](tiles.md), [launchers](matmul.md#launchers), and
[requirements](verification.md#requirements)."""

_SECTIONS: dict[ModuleType, str] = {
    instructions.loads_to_l1: "Loads to L1",
    instructions.loads_to_l0: "Loads from L1",
    instructions.multiply: "Multiply",
    instructions.copy_out: "Copy out of L0C",
    instructions.copy_out_settings: "Settings of the copy out",
    instructions.ub_copies: "Copies to and from UB",
    instructions.ub_copy_settings: "Settings of the copies to and from UB",
    instructions.ndim_copy: "The copy of several dimensions",
    instructions.sync: "Synchronisation",
    instructions.control: "Modes",
}

_LISTED_ELSEWHERE: dict[type, str] = {
    Pipe: "a [pipe](#memories-pipes-and-registers) of the core",
    QuantMode: "a [mode](numerics.md#the-rules)",
}


def ops_page() -> Paragraphs:
    yield _OPS_INTRODUCTION
    sections: dict[str, list[type[Instruction]]] = {title: [] for title in _SECTIONS.values()}
    for op in instructions.INSTRUCTIONS.values():
        sections[_SECTIONS[inspect.getmodule(op) or instructions]].append(op)
    contents = {title: code(op.name for op in ops) for title, ops in sections.items()}
    contents["Queries"] = code(op.name.removeprefix("ascend.") for op in QUERIES)
    instruction_level = {*OPS.values(), *QUERIES}
    others = [op for op in Ascend.operations if op not in instruction_level]
    contents["Other ops"] = code(op.name.removeprefix("ascend.") for op in others)
    yield table([{"Section": _link(title), "Ops": names} for title, names in contents.items()])
    yield from _hardware()
    for title, ops in sections.items():
        yield f"## {title}"
        for operands, group in itertools.groupby(ops, _operand_rows):
            yield from _entry(list(group), operands)
    yield "## Queries"
    yield "Each takes nothing and gives one value: `%block = ascend.block_idx`."
    yield table(
        [
            {
                "Op": code([op.name.removeprefix("ascend.")]),
                "Gives": doc_of(op),
                "Type": code([op.result_type]),
                "C": code([op.c_expression]),
            }
            for op in QUERIES
        ]
    )
    yield "## Other ops"
    yield wrapped(_OTHER_OPS)
    yield table(
        [
            {"Op": code([op.name.removeprefix("ascend.")]), "Does": doc_of(op).split("\n\n")[0]}
            for op in others
        ]
    )


def _link(title: str) -> str:
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def _hardware() -> Generator[str]:
    yield "## Memories, pipes and registers"
    yield "A memref is in GM unless it names its memory: `memref<48x64xi8, #ascend.space<l0a>>`."
    yield table(
        [
            {
                "Memory": str(space),
                "Space": code([space.name.lower()]),
                "KiB": str(space.capacity >> 10),
                "Alignment in bytes": str(space.alignment),
            }
            for space in Space
            if space.qualifier and space is not Space.GM
        ]
    )
    yield (
        "L0A_MX and L0B_MX, of 4 KiB each, hold the MX scales of the operands in L0A and L0B, at a "
        "sixteenth of the operand's address. They are never declared."
    )
    yield "Pipes run independently. An event orders two of them, but not every pair has events."
    yield table(
        [
            {
                "Core": core.value,
                "Pipes": code(each.name for each in pipes),
                "No events between": "; ".join(
                    f"`{one.name}` and `{other.name}`"
                    for one, other in itertools.combinations(pipes, 2)
                    if not has_event(core, one, other)
                ),
            }
            for core, pipes in PIPES.items()
        ]
    )
    yield "A register keeps its value until it is set again. A call reads it when it is issued."
    yield table([{"Register": code([each.name]), "Holds": each.holds} for each in Register])


def _entry(ops: Sequence[type[Instruction]], operands: Sequence[Row]) -> Generator[str]:
    """Ops with the same operands share an entry, which says once what they have in common."""
    facts = [_facts(op) for op in ops]
    common = {
        name: text for name, text in facts[0].items() if all(each[name] == text for each in facts)
    }
    names = [op.name for op in ops]
    yield f"### {code(names)}" if len(names) <= 4 else f"### `{names[0]}` to `{names[-1]}`"
    if len(ops) == 1:
        yield from map(wrapped, doc_of(ops[0]).split("\n\n"))
    else:
        yield table(
            [
                {"Op": code([op.name]), "Does": doc_of(op)}
                | {name: text for name, text in own.items() if name not in common}
                for op, own in zip(ops, facts, strict=True)
            ]
        )
    yield wrapped(" ".join(f"**{name}:** {text}." for name, text in common.items() if text))
    if operands:
        yield table(operands)


def _facts(op: type[Instruction]) -> Row:
    return {
        "C": _c_calls(op),
        "Pipe": "the one named" if issubclass(op, Synchronisation) else op.pipe.name,
        "Core": "any" if len(op.runs_on) == len(CoreKind) else op.runs_on[0].value,
        "Reads": code(each.register.name for each in op.captures if _always_reads(op, each)),
        "May read": code(each.register.name for each in op.captures if not _always_reads(op, each)),
        "Sets": code(each.name for each in op.sets),
    }


def _always_reads(op: type[Instruction], capture: Captured) -> bool:
    try:
        return bool(capture.when(op.partly_known({}, unknown=op.operands)))
    except Undecided:
        return False


def _c_calls(op: type[Instruction]) -> str:
    calls: dict[str, None] = {}
    for spaces in itertools.product(*(each.spaces for each in op.pointers)):
        pointers = zip(op.pointers, spaces, strict=True)
        call = op.partly_known({each.name: Pointer(at, Element.INT8) for each, at in pointers})
        spellings = (call.spelling(api) for api in Api)
        names = dict.fromkeys(each.function for each in spellings if isinstance(each, Spelling))
        calls[" / ".join(f"`{each}`" for each in names)] = None
    return ", ".join(calls)


def _operand_rows(op: type[Instruction]) -> list[Row]:
    operands = (each for each in op.operands.values() if not each.reserved)
    return [
        {
            "Operand": code([each.name if each.positional else f"{each.name} ="]),
            "Unit or meaning": _meaning(each),
            "Values": _values(each),
            "Default": _default(each),
        }
        for each in sorted(operands, key=lambda each: not each.positional)
    ]


def _meaning(operand: Operand) -> str:
    if isinstance(operand, PointerOperand):
        alignment = f", aligned to {operand.min_alignment} bytes" * (operand.min_alignment > 1)
        return f"pointer {operand.legal}{alignment}"
    if isinstance(operand, Choice):
        doc = "" if operand.enum is Pipe else doc_of(operand.enum).removesuffix(".")
        return doc[:1].lower() + doc[1:]
    return operand.doc


def _values(operand: Operand) -> str:
    if isinstance(operand, PointerOperand):
        return _element_types(set(operand.elements) - {Element.VOID})
    if isinstance(operand, Integer):
        is_long = operand.high > 0xFFFF and operand.high.bit_count() == operand.high.bit_length()
        high = f"2^{operand.high.bit_length()} - 1" if is_long else operand.high
        return f"{operand.low} to {high}"
    if isinstance(operand, Choice):
        names = _LISTED_ELSEWHERE.get(operand.enum) or code(each.name for each in operand.enum)
        return names + " (*literal*)" * operand.static
    return operand.legal


def _element_types(elements: set[Element]) -> str:
    def listed(chosen: set[Element]) -> str:
        return alternatives(f"`{each.ir_name}`" for each in Element if each in chosen)

    movable = set(of_width(8, 16, 32))
    if elements == set(Element):
        return "any type"
    if elements > movable:
        return f"any type of 8 to 32 bits, or {listed(elements - movable)}"
    if elements <= movable and len(missing := movable - elements) <= 2:
        return "any type of 8 to 32 bits" + (f", but not {listed(missing)}" if missing else "")
    return listed(elements)


def _default(operand: Operand) -> str:
    if operand.default is REQUIRED:
        return ""
    if isinstance(operand, Choice):
        return code([operand.default.name])
    return "none" if operand.default is None else str(operand.default).lower()


_DIAGNOSTICS_INTRODUCTION = """\
# Diagnostics

A diagnostic goes to standard error with its place, the source line, notes at the other places
involved, and the way out. It ends with its name, which is stable:

```
kernel.mlir:27:3: error: copy_l0c reads the scale, which some paths do not set [unset-register]
   27 | ascend.copy_l0c %out, %acc, n_size = 32, m_size = 16, dst_stride = 512, ...
kernel.mlir:24:5: note: set here, but not on every path
   24 | ascend.set_prequant scale = 2.0
  fix: put a set_prequant before it, on every path
```

An error makes the exit status 1, and nothing is written. Warnings and remarks leave it 0;
`--werror` makes errors of warnings. A fault that a run meets many times is shown once, with a
count."""


def diagnostics_page() -> Paragraphs:
    for folder in ("dialect", "passes", "interpreter", "codegen", "tools"):
        package = importlib.import_module(f"xdsl_ascend.{folder}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            try:
                importlib.import_module(module.name)
            except ModuleNotFoundError as error:  # A module that needs an extra defines no kind.
                if error.name not in ("torch", "onnx", "iree"):
                    raise
    yield _DIAGNOSTICS_INTRODUCTION
    for severity in Severity:
        yield f"## {severity.capitalize()}s"
        kinds = (each for _, each in sorted(Kind.catalogue.items()) if each.severity is severity)
        yield table([{"Name": code([each.name]), "Meaning": each.meaning} for each in kinds])


PAGES: dict[str, Callable[[], Paragraphs]] = {
    "ops.md": ops_page,
    "diagnostics.md": diagnostics_page,
}


def text_of(page: str) -> str:
    return "\n\n".join([NOTICE, *filter(None, PAGES[page]())]) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(text_of(name), encoding="utf-8")
    (DOCS.parent / "dialect/instruction_ops.pyi").write_text(instruction_ops_stub(), "utf-8")
