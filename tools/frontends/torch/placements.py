"""The record of which ops run on kernels, which in PyTorch, and why."""

from collections import Counter
from dataclasses import dataclass, field

from ...api.kernel import Kernel

_NONE_TRACED = (
    ": torch.compile has given the backend none. If the model has some, call it first, and "
    "quantise it with torchao, since the layers of torch.ao.quantization cannot be traced"
)


@dataclass(eq=False)
class Placement:
    """Where some ops of a graph run: those of one part, or one op that is left to PyTorch."""

    module: str
    """The path of the `nn.Module` that calls the matmul or the op, as `named_modules` gives it."""
    ops: list[str]
    """The names of the ATen ops. A part's matmul comes first."""
    kernel: Kernel | None = None
    """`None` for PyTorch."""
    reason: str = ""
    """Why PyTorch runs the op."""
    calls: int = 0
    """How often the kernel has run for this part."""
    tensors: dict[str, str] = field(default_factory=dict[str, str])
    """The tensor for each argument and result of the kernel. A computed one starts with `%`."""


@dataclass(eq=False)
class Placements:
    """Collects the placements of every graph that is compiled with it as an option."""

    on_kernels: list[Placement] = field(default_factory=list[Placement])
    in_pytorch: list[Placement] = field(default_factory=list[Placement])

    @property
    def kernels(self) -> list[Kernel]:
        """The distinct kernels. Equal parts share one."""
        return list(dict.fromkeys(each.kernel for each in self.on_kernels if each.kernel))

    def __str__(self) -> str:
        numbers: dict[Kernel | None, int] = {each: i for i, each in enumerate(self.kernels)}
        lines = [
            f"kernel {numbers[each.kernel]}: {each.module or '(top level)'}: {_counted(each.ops)}"
            for each in self.on_kernels
        ]
        by_reason: dict[str, list[str]] = {}
        for each in self.in_pytorch:
            by_reason.setdefault(each.reason, []).extend(each.ops)
        lines += [f"PyTorch: {_counted(ops)}: {reason}" for reason, ops in by_reason.items()]
        if not self.on_kernels:
            has_matmul = any(each.ops[0].endswith("mm") for each in self.in_pytorch)
            lines.append("no matmul ran on a kernel" + ("" if has_matmul else _NONE_TRACED))
        return "\n".join(lines)


def _counted(ops: list[str]) -> str:
    return ", ".join(f"{op} x{n}" if n > 1 else op for op, n in Counter(ops).items())
