"""Finds the kernel to call in a program that is run without its `main`."""

import re
from collections.abc import Sequence

from ...dialect.diagnostics import Kind, Problem, Severity, alternatives
from .rewrite import KernelHead

WHICH_KERNEL = Kind("which-kernel", Severity.ERROR, "It is not clear what to launch, or how.")

_INSTANCE = re.compile(r"(?:\w+::)*(\w+)\s*(<[\w:, <>-]*>)?", re.ASCII)


def choose_kernel(
    heads: Sequence[KernelHead], wanted: str | None, blocks: int | None
) -> KernelHead | Problem:
    """`wanted` is a name with any template arguments, which the result then carries."""
    if not heads:
        return WHICH_KERNEL("the program defines no kernel", "mark the kernel __global__")
    fix = f"name {alternatives(each.name for each in heads)} with --kernel, or kernel= in Python"
    match = _INSTANCE.fullmatch(wanted or "")
    found = [each for each in heads if not wanted or (match and each.name == match[1])]
    if len(found) != 1:
        named = f" named '{wanted}'" if wanted else ""
        return WHICH_KERNEL(f"the program has {len(found) or 'no'} kernels{named}", fix)
    (head,) = found
    arguments = match[2] if match else None
    if head.is_template and not arguments:
        fix = f"give its arguments: --kernel '{head.name}<...>', or kernel= in Python"
        return WHICH_KERNEL(f"{head.name} is a template", fix)
    if blocks is None and head.needs_blocks:
        message = "this kernel uses block_idx; say how many blocks to launch"
        return WHICH_KERNEL(message, "give it with --blocks, or blocks= in Python")
    return head._replace(name=head.name + (arguments or ""))
