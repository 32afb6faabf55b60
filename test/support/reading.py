"""A module as it was written, with no pass run on it."""

from xdsl_ascend.tools.frontends.mlir import new_context, parse_module, read_text


def read_module(source, report):
    return parse_module(new_context(), *read_text(source, report), report)
