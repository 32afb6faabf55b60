"""The size of a launcher's result, as `ascend.dims` spells it: a sum of products of sizes."""

import math
import re
from collections.abc import Mapping

Formula = list[list[int | str]]
"""The terms of a sum, each as its factors: integers and the names of sizes."""


def parse_formula(text: str) -> Formula:
    """Reads text such as "batch*m + 1". Whatever is no number is taken for a name."""
    terms = ([each.strip() for each in term.split("*")] for term in text.split("+"))
    return [[int(e) if re.fullmatch("-?[0-9]{1,18}", e) else e for e in term] for term in terms]


def size_of(size: int | str, sizes: Mapping[str, int]) -> int:
    """The value of a static size, of a named one, or of a formula of named ones."""
    if isinstance(size, int):
        return size
    if size in sizes:
        return sizes[size]
    terms = parse_formula(size)
    return sum(math.prod(e if isinstance(e, int) else sizes[e] for e in term) for term in terms)
