"""Turns the vendor's additions to C++ into plain C++, in preprocessed text.

Only the program's own files change, and every token keeps its line. The text is bytes read as
Latin-1, so that any encoding survives.
"""

import os
import re
from collections.abc import Collection, Generator
from pathlib import Path
from typing import NamedTuple

from ...dialect.target.hardware import Space

INCLUDE = Path(__file__).parent / "include"

_SPACES = {
    space.qualifier: space for space in Space if space.qualifier and space is not Space.FB_RELU
}
_ON_CHIP = "|".join(name for name, space in _SPACES.items() if space is not Space.GM)
_CORES = r"\b(?:__cube__|__vector__|__mix__\s*\(([^()]*)\))"
_QUALIFIER = re.compile(rf"\b(?:__global__|{'|'.join(_SPACES)})\b|{_CORES}")

_MARKER = re.compile(r'^# \d+ "((?:[^"\\\n]|\\.)*)"([ \d]*)$', re.MULTILINE)
_OPAQUE = re.compile(
    r"""^\#.*|\b(?:u8|[uUL])?R"([^(\s]*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|"""
    r"""\b\d[\w.]*(?:'\w+)+|'(?:[^'\\\n]|\\.)*'""",
    re.MULTILINE,
)
_BRACKET = re.compile(r"[()\[\]{}]")
_ATTRIBUTE = re.compile(r"\b(?:alignas|__attribute__)\s*\(")
_ALIGNMENT = re.compile(r"\b(?:alignas|aligned|__aligned__)\s*\(")
_BLOCK_INDEX = re.compile(r"block_idx\b|\bGetBlockIdx\b")
_BLOCK_COUNT = re.compile(r"\bblock_num\b(?!\s*=)|get_block_num\b|\bGetBlockNum\b")
_VECTOR_CODE = re.compile(
    r"\b(?:__simd_(?:vf|callee)__|vector_(?:bool|half|float|\w+\d\w*_t)|asc_mem_bar"
    r"|asc_(?:create|update)_mask_b\d+)\b"
)
_SITE = "::asc_host::Site()"


class KernelHead(NamedTuple):
    """The definition of a kernel."""

    name: str
    parameters: tuple[str, ...]
    is_template: bool
    needs_blocks: bool
    """Whether the work that the kernel's file does depends on how many blocks are launched."""
    start: int
    end: int


def fingerprint() -> bytes:
    """All that the result of `rewrite` depends on, besides its arguments."""
    return Path(__file__).read_bytes() + repr(_SPACES).encode()


def rewrite(
    preprocessed: str,
    unmodelled: Collection[str] = (),
    entry: KernelHead | None = None,
    *,
    keeps_main: bool = True,
) -> str:
    """`unmodelled` are calls to report when they are reached. A new `main` calls `entry`."""
    rewriter = _Rewriter(preprocessed, own_code(preprocessed))
    rewriter.report_when_reached(unmodelled)
    if not keeps_main:
        rewriter.replace_main(entry)
    return rewriter.result()


def kernels_in(preprocessed: str) -> list[KernelHead]:
    rewriter = _Rewriter(preprocessed, own_code(preprocessed))
    found = re.finditer(r"\b__global__\b", rewriter.code)
    return [head for each in found if (head := rewriter.kernel(each.start()))]


def has_vector_code(preprocessed: str) -> bool:
    return _VECTOR_CODE.search(own_code(preprocessed)) is not None


def own_code(preprocessed: str) -> str:
    """The text, with foreign files, directives and literals masked out."""
    code, done = list[str](), 0
    for _, start, end in _own_runs(preprocessed):
        code += " " * (start - done), _OPAQUE.sub(_masked, preprocessed[start:end])
        done = end
    return "".join(code)


def own_files(preprocessed: str) -> frozenset[str]:
    """The program's own files, named as the compiler names them."""
    return frozenset(name for name, _, _ in _own_runs(preprocessed))


def _own_runs(preprocessed: str) -> Generator[tuple[str, int, int]]:
    """The file, the start and the end of each stretch of the program's own text."""
    foreign: set[str] = {"<built-in>", "<command-line>", "<command line>"}
    markers = list(_MARKER.finditer(preprocessed))
    ends = [marker.start() for marker in markers[1:]] + [len(preprocessed)]
    for marker, end in zip(markers, ends, strict=False):
        quoted, flags = marker[1], marker[2].split()
        # Flag 3 alone also marks a system header's macro, expanded in the program's own file.
        if "1" in flags and "3" in flags:
            foreign.add(quoted)
        if quoted not in foreign and not (name := _file_name(quoted)).startswith(str(INCLUDE)):
            yield name, marker.start(), end


def _file_name(quoted: str) -> str:
    return os.fsdecode(quoted.encode("latin-1").decode("unicode_escape").encode("latin-1"))


def _masked(match: re.Match[str]) -> str:
    return (" " if match[0].startswith("#") else "0") * len(match[0])


class _Rewriter:
    def __init__(self, text: str, code: str) -> None:
        self.text, self.code = text, code
        self.edits: set[tuple[int, int, str]] = set()

    def result(self) -> str:
        for match in _QUALIFIER.finditer(self.code):
            self.erase(*match.span())
            if match[0] == "__global__":
                self.kernel(match.start())
        # Such a pointer is a raw address, which is reported if it is dereferenced.
        for match in re.finditer(r"\b__ssbuf__\b(?=[\w\s:<>]*[*&])", self.code):
            self.erase(*match.span())
        for match in re.finditer(r"\b__simd_(vf|callee)__\b", self.code):
            self.erase(*match.span())
            if match[1] == "vf":
                self.vector_function(match.start())
        spaces = self.on_chip_words()
        for match in re.finditer(rf"\b(?:{'|'.join(spaces)})\b", self.code):
            self.arrays(match, spaces[match[0]])
        for match in re.finditer(r"(?<!operator)<<<([^;]*?)(>>>)\s*(\()(\s*\))?", self.code):
            self.edits.add((match.start(), match.start(1), f"(::asc_host::Launch({_SITE}, "))
            self.edits.add((*match.span(2), ")"))
            self.edits.add((*match.span(3), "" if match[4] else ","))
        pieces, done = list[str](), 0
        for start, end, replacement in sorted(self.edits):
            pieces += self.text[done:start], replacement
            done = max(done, end)
        return "".join(pieces) + self.text[done:]

    def report_when_reached(self, calls: Collection[str]) -> None:
        for match in re.finditer(r"(?:(?<![\w>])::)?\b(asc_\w+)(?=\s*\()", self.code):
            if match[1] in calls:
                self.edits.add((*match.span(), f'::asc_host::Unmodelled("{match[1]}")'))

    def replace_main(self, entry: KernelHead | None) -> None:
        for match in re.finditer(r"\b(?:int|int32_t|auto)\s+(main)\s*\(", self.code):
            self.edits.add((*match.span(1), "asc_host_unused_main"))
        if entry is None:
            return
        # Only the kernel's own scope can name it, and only its own line gives its place.
        self.insert(entry.start, f" static const ::asc_host::Site asc_host_kernel = {_SITE}; ")
        call = f"[] {{ return ::asc_host::call_kernel(&{entry.name}, asc_host_kernel); }}"
        self.insert(entry.end, f" static const auto asc_host_entry = ::asc_host::entry = {call};")
        self.text += "\nint main() { return ::asc_host::entry(); }\n"

    def erase(self, start: int, end: int) -> None:
        # Word by word, to keep the line markers that may stand between them.
        for word in re.finditer(r"\S+", self.code[start:end]):
            self.edits.add((start + word.start(), start + word.end(), " "))

    def insert(self, at: int, text: str) -> None:
        self.edits.add((at, at, text))

    def closing(self, opening: int) -> int:
        depth = 0
        for bracket in _BRACKET.finditer(self.code, opening):
            depth += 1 if bracket[0] in "([{" else -1
            if depth == 0:
                return bracket.start()
        return len(self.code)

    def outline(self, start: int, stops: str) -> str:
        """The code up to one of `stops`, with attributes and the inside of brackets blanked."""
        token = re.compile(rf"{_ATTRIBUTE.pattern}|[(\[{{{re.escape(stops)}]")
        pieces, at = list[str](), start
        while (match := token.search(self.code, at)) and match[0] not in stops:
            end = self.closing(match.end() - 1) + 1
            blank = " " * (end - match.start())
            if len(match[0]) == 1 and not self.code.startswith("[[", match.start()):
                blank = match[0] + blank[2:] + self.code[end - 1 : end]
            pieces += self.code[at : match.start()], blank
            at = end
        return "".join(pieces) + self.code[at : match.end() if match else None]

    def statement_start(self, at: int) -> int:
        return max(self.code.rfind(each, max(0, at - 4096), at) for each in ";{}") + 1

    def kernel(self, at: int) -> KernelHead | None:
        """Adds the launch as a first parameter, and runs the body once for each core."""
        head = self.outline(at, ";{")
        lists = re.finditer(r"(\w+|>)\s*\( *\)", head)
        found = next((each for each in lists if each[1] != "__mix__"), None)
        if found is None:
            return None
        first, last = at + head.index("(", found.start()) + 1, at + found.end() - 1
        parameters = self.code[first:last]
        if is_empty := parameters.strip() in ("", "void"):
            self.erase(first, last)
        self.insert(first, "::asc_host::Launch asc_host_launch" + ("" if is_empty else ", "))
        if not head.endswith("{"):
            return None
        body = at + len(head)
        cores = "0, 0, false"
        if qualifier := re.search(_CORES, self.code[self.statement_start(at) : body]):
            plain = "1, 0, false" if qualifier[0] == "__cube__" else "0, 1, false"
            cores = f"{' '.join(qualifier[1].split())}, true" if qualifier[1] else plain
        pointer = r"__gm__[^,*]*\*\s*(?:(?:const|__restrict(?:__)?)\s+)*(\w+)\s*(?=[,=]|$)"
        names = [name for name in re.findall(pointer, parameters) if name != "const"]
        pointers = ", ".join(f'{{"{name}", {name}}}' for name in names)
        run = f"::asc_host::run(asc_host_launch, {{{cores}}}, {{{pointers}}}, [=]() mutable {{"
        self.insert(body, run)
        self.insert(end := self.closing(body - 1), "});")
        before = self.code[self.statement_start(at) : at]
        declared = re.sub(r"=[^,]*", "", re.sub(r"<[^<>]*>|\[[^]]*\]", " ", parameters)).split(",")
        return KernelHead(
            found[1],
            tuple(words[-1] for each in declared if (words := re.findall(r"\w+", each))),
            re.search(r"\btemplate\b", before) is not None,
            bool(_BLOCK_INDEX.search(self.code)) and not _BLOCK_COUNT.search(self.code),
            at - len(before.lstrip()),
            end + 1,
        )

    def vector_function(self, at: int) -> None:
        """Hands the body to the machine, with a copy of the arguments."""
        if (head := self.outline(at, ";{")).endswith("{"):
            body = at + len(head)
            self.insert(body, f"::asc_host::vf::function({_SITE}, __func__, [=]() mutable {{")
            self.insert(self.closing(body - 1), "});")

    def on_chip_words(self) -> dict[str, Space]:
        """The qualifiers, and the type aliases that carry one."""
        words = {name: space for name, space in _SPACES.items() if space is not Space.GM}
        for alias in (
            rf"\btypedef\s[\w\s:]*?\b(?P<space>{_ON_CHIP})\s[\w\s:]*?\b(?P<name>\w+)\s*;",
            rf"\busing\s+(?P<name>\w+)\s*=[\w\s:]*?\b(?P<space>{_ON_CHIP})\b[\w\s:]*;",
        ):
            for match in re.finditer(alias, self.code):
                words[match["name"]] = _SPACES[match["space"]]
        return words

    def arrays(self, qualifier: re.Match[str], space: Space) -> None:
        """Makes each array of a declaration a reference to the address that the machine picks."""
        start = self.statement_start(qualifier.start())
        statement = self.outline(start, ";)}")
        at = qualifier.start() - start
        is_declaration = statement.endswith(";") and statement.startswith(qualifier[0], at)
        if not is_declaration or re.search(r"\b(?:typedef|using)\b|[=({]", statement[:at]):
            return
        found = list(re.finditer(r"\b(\w+)\s*(?:\[ *\]\s*)+(?=[,;])", statement))
        shared: list[str] | None = None
        for array in found:
            # Commas in template arguments belong to the element type, before the first name.
            previous = statement.rfind(",", 0, array.start()) + 1
            if shared is None:
                first = re.search(r"\w+\s*(?:\[ *\]\s*)*[,;=]", statement[at:])
                shared = list(self.alignments(start, start + at + (first.start() if first else 0)))
            if re.search(r"[*&=]|\breturn\b", statement[previous : array.start()]):
                continue
            name, end = array[1], start + array.end()
            own = self.alignments(start + array.start(), end)
            alignment = " | ".join(["0", *shared, *own])
            self.edits.add((start + array.start(), start + array.end(1), f"(&{name})"))
            arguments = f'"{name}", ::asc_host::Space::{space.name}, sizeof({name}), {alignment}'
            place = f"::asc_host::declare([] {{}}, {_SITE}, {arguments})"
            self.insert(end, f" = *static_cast<decltype(&{name})>({place})")
            # Each launch lays the arrays out anew, so none may keep its address.
            if storage := re.search(r"\bstatic\b", statement):
                self.erase(start + storage.start(), start + storage.end())

    def alignments(self, start: int, end: int) -> Generator[str]:
        for match in _ALIGNMENT.finditer(self.code, start, end):
            inside = " ".join(self.code[match.end() : self.closing(match.end() - 1)].split())
            yield f"({inside})"
