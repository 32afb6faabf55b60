"""Rewrites the pages of the manual that are made from the code: `python docs/generate.py`.

To add a page, write a function that yields its paragraphs, and list it in `PAGES`.
"""

import ast
import dataclasses
import importlib
import inspect
import itertools
import pkgutil
import textwrap
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from xdsl_ascend.dialect.definition import Ascend
from xdsl_ascend.dialect.diagnostics import Kind, Severity, alternatives
from xdsl_ascend.dialect.mixed_fields import Field, FieldsOp, IndicesField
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
from xdsl_ascend.dialect.tiles import TILE_OPS, Conversion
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

This page lists every op of the `ascend` dialect, with its operands and their limits. Most ops are
*instructions*: each stands for one call of the vendor's C API, and works on memrefs inside `func`,
`scf` and `arith`. [instructions.md](instructions.md) shows how to write a whole kernel with them.
The [glossary](chip.md#glossary) explains the memories (GM, L1, UB...), the pipes (MTE2, FIX...) and
the layouts (Nz, slab, fractal, pitch).

<!-- file: fill.mlir -->
```mlir
func.func @fill() attributes {ascend.core = #ascend.core<aic>} {
  %tile = memref.alloc() : memref<512xi16, #ascend.space<l1>>
  ascend.fill_l1 %tile[256], value = 0, blk_num = 16
  return
}
```

```console
$ ascend-compile fill.mlir
...
    asc_fill_l1(reinterpret_cast<__cbuf__ uint32_t*>(tile + 256), 0u, config);
...
```

## Reading an entry

| In an entry | Meaning |
|---|---|
| **C** | The emitted call. Of several names, `--api portable` writes the first, `typed` the last |
| **Pipe**, **Core** | The pipe that executes the op, and the kind of core that has it |
| **Reads**, **May read**, **Sets** | The op's implicit [registers](#memories-pipes-and-registers) |
| `name` | A positional operand. These come first, in the order of the table |
| `name =` | A keyword operand. These follow in any order |
| Default | The value of an operand that is left out. An operand without a default is required |
| *literal* | The operand must be a literal. Every other operand may also be an SSA value |
| Unit or meaning | A unit such as "32 bytes" is what the operand counts: 3 then means 96 bytes |
| `NAME` (2) | An enum's member. A literal may be the name, and an SSA value holds the number |
| pointer | A memref. `%tile[n]` points `n` elements into it |

Arguments that the C API reserves have no operand.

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
These ops are not calls of the C API. They have pages of their own:
[`ascend.matmul`](matmul.md) and its epilogue, [`ascend.map`](map.md),
[`ascend.tile.map`](tiles.md#the-vector-cores),
[launchers](matmul.md#launchers), and [requirements](verification.md#requirements)."""

_SECTIONS: dict[ModuleType, str] = {
    instructions.loads_to_l1: "Loads to L1",
    instructions.loads_to_l0: "Loads from L1",
    instructions.multiply: "Multiply",
    instructions.copy_out: "The copy-out",
    instructions.copy_out_settings: "Settings of the copy-out",
    instructions.ub_copies: "Copies to and from UB",
    instructions.ub_copy_settings: "Settings of the copies to and from UB",
    instructions.ndim_copy: "Multi-dimensional copies",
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
    others = [op for op in Ascend.operations if op not in {*instruction_level, *TILE_OPS}]
    contents["Tile ops"] = code(op.name.removeprefix("ascend.") for op in TILE_OPS)
    contents["Other ops"] = code(op.name.removeprefix("ascend.") for op in others)
    yield table([{"Section": _link(title), "Ops": names} for title, names in contents.items()])
    yield from _hardware()
    for title, ops in sections.items():
        yield f"## {title}"
        for operands, group in itertools.groupby(ops, _operand_rows):
            yield from _entry(list(group), operands)
    yield "## Queries"
    yield "A query has no operands and one result: `%block = ascend.block_idx`."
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
    yield from _tile_ops()
    yield "## Other ops"
    yield wrapped(_OTHER_OPS)
    yield table(
        [
            {"Op": code([op.name.removeprefix("ascend.")]), "Does": doc_of(op).split("\n\n")[0]}
            for op in others
        ]
    )


def _tile_ops() -> Generator[str]:
    yield "## Tile ops"
    yield wrapped(
        "[Tile programs](tiles.md) gives the rules for these ops. In the IR, a field with "
        "brackets follows the operand that it indexes. In Python, each field is a keyword of the "
        "constructor, except those that the lowering sets and those of a `Conversion`."
    )
    for op in TILE_OPS:
        yield f"### `{op.name.removeprefix('ascend.')}`"
        yield from map(wrapped, doc_of(op).split("\n\n"))
        if meanings := _field_docs(op):
            yield table([_field_row(each, meanings[name]) for name, each in op.fields().items()])
    yield "### `Conversion`"
    fields = code(each.name for each in dataclasses.fields(Conversion))
    yield wrapped(f"{doc_of(Conversion)} `TileStoreOp` takes it as `conversion`. It has {fields}.")


def _field_docs(op: type[FieldsOp]) -> dict[str, str]:
    """The docstrings under an op's fields, which Python does not keep."""
    module = ast.parse(inspect.getsource(inspect.getmodule(op) or op))
    body = next(
        e.body for e in module.body if isinstance(e, ast.ClassDef) and e.name == op.__name__
    )
    docs: dict[str, str] = {}
    for pair in itertools.pairwise(body):
        match pair:
            case ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str(text))):
                docs[name] = text
            case _:
                pass
    return docs


def _field_row(field: Field[Any], meaning: str) -> Row:
    if isinstance(field, IndicesField):
        written, values = f"`{field.of}[...]`, or `{field.name}`", "integers or indices"
    else:
        written, values = (
            code([field.name + " =" * (not field.required)]),
            field.accepts.description,
        )
    default = "none" if field.default in (None, ()) else str(field.default).lower()
    return {
        "Field": written,
        "Meaning": meaning.removesuffix("."),
        "Values": values,
        "Default": "" if field.required else default,
    }


def _link(title: str) -> str:
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def _hardware() -> Generator[str]:
    yield "## Memories, pipes and registers"
    yield (
        "A memref is in global memory (GM) unless it names another memory:\n"
        "`memref<48x64xi8, #ascend.space<l0a>>`."
    )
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
        members = ", ".join(f"`{each.name}` ({each.value})" for each in operand.enum)
        names = _LISTED_ELSEWHERE.get(operand.enum, members)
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

This page shows how to read a diagnostic, and lists every kind by name. The
[glossary](chip.md#glossary) explains the chip's terms, and [instructions.md](instructions.md) the
IR of this example, which waits for an event before it notifies it:

<!-- file: early.mlir -->
```mlir
func.func @early() attributes {ascend.core = #ascend.core<aic>} {
  ascend.sync_wait MTE2, MTE1, 0
  ascend.sync_notify MTE2, MTE1, 0
  return
}
```

```console
$ ascend-compile early.mlir -o early.asc
early.mlir:2:3: warning: this wait for the event ... comes before its notify ... [unconfirmed]
    2 | ascend.sync_wait MTE2, MTE1, 0
  note: a full queue would keep the notify from being issued
early.mlir:3:3: note: notified here
    3 | ascend.sync_notify MTE2, MTE1, 0
  fix: notify first
```

| Part | Meaning |
|---|---|
| `FILE:LINE:COLUMN: warning:` | The place, the severity and the message. The source line follows |
| `[unconfirmed]` | The name of the kind. Names are stable, but wording may change |
| `FILE:LINE:COLUMN: note:` | Another place that is involved |
| `note:` with no place | A fact that explains the diagnostic |
| `fix:` | Something that you can do about it. This line is absent if there is nothing to suggest |
| `(3 times)` | How often a simulated run met the fault, if more than once |

Diagnostics go to standard error. After an error, a command writes no output and exits with
status 1. Warnings and remarks leave the status 0, but `--werror` turns warnings into errors."""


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
