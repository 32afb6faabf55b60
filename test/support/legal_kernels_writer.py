"""Writes the IR text of one kernel."""

from contextlib import contextmanager
from itertools import count


def _text(value):
    if isinstance(value, float):
        return f"{value:.17e}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def memref(type_, *shape, space=None):
    sizes = "".join(f"{size}x" for size in shape)
    return f"memref<{sizes}{type_}{f', #ascend.space<{space}>' if space else ''}>"


class Writer:
    """Constants and buffers go first, so that every branch sees them."""

    def __init__(self):
        self._head, self._body, self._indent, self._numbers = {}, [], 1, count()

    def kernel(self, parameters, core="aic", blocks=1):
        attributes = f"ascend.core = #ascend.core<{core}>, ascend.blocks = {blocks}"
        lines = [f"func.func @kernel({', '.join(parameters)}) attributes {{{attributes}}} {{"]
        lines += [f"  {name} = {text}" for name, text in self._head.items()]
        return "\n".join([*lines, *self._body, "  func.return", "}", ""])

    def line(self, text):
        self._body.append("  " * self._indent + text)

    def op(self, name, *positional, **named):
        operands = [*map(_text, positional), *(f"{k} = {_text(v)}" for k, v in named.items())]
        self.line(f"ascend.{name} {', '.join(operands)}".rstrip())

    def event(self, producer, consumer, event_id=0):
        self.op("sync_notify", producer, consumer, event_id)
        self.op("sync_wait", producer, consumer, event_id)

    def buffer(self, name, space, type_, size, address=None):
        place = "" if address is None else f" {{ascend.address = {address}}}"
        self._head[f"%{name}"] = f"memref.alloc(){place} : {memref(type_, size, space=space)}"
        return f"%{name}"

    def index(self, value):
        if isinstance(value, str):
            return value
        self._head[f"%c{value}"] = f"arith.constant {value} : index"
        return f"%c{value}"

    def value(self, text):
        name = f"%v{next(self._numbers)}"
        self.line(f"{name} = {text}")
        return name

    def arith(self, name, *operands):
        return self.value(f"arith.{name} {', '.join(map(self.index, operands))} : index")

    def at(self, pointer, index, step):
        return f"{pointer}[{self.arith('muli', index, step)}]"

    @contextmanager
    def region(self, header):
        """A header of `else` goes on from the region before."""
        if header == "else":
            header = f"{self._body.pop().strip()} else"
        self.line(f"{header} {{")
        self._indent += 1
        yield
        self._indent -= 1
        self.line("}")

    @contextmanager
    def loop(self, name, stop):
        bounds = f"{self.index(0)} to {self.index(stop)} step {self.index(1)}"
        with self.region(f"scf.for %{name} = {bounds}"):
            yield f"%{name}"
