"""From a `Model`, through IREE, to a function in linalg that means what ONNX says."""

import re
from collections import defaultdict
from dataclasses import replace
from importlib import import_module
from itertools import count

from onnx import ModelProto, NodeProto, ValueInfoProto, helper, numpy_helper
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp

from ....dialect.diagnostics import Location, Report, refuse
from ..iree import NOT_IMPORTED, linalg_of
from ..mlir import new_context, parse_module
from .files import LARGEST_INLINE
from .inference import shape_of
from .model import Model
from .repairs import repair
from .rewrites import rewritten
from .signature import give_signature
from .support import check_elements, check_support

_NODE_OR_ALIAS = re.compile(r'"node (\d+)"|#loc\d*')
_ALIAS = re.compile(r"^(#loc\d*) = (.*)", re.MULTILINE)


def module_of(model: Model, report: Report) -> ModuleOp:
    """Raises `CompileError` at the first node that cannot be imported."""
    check_support(model := _live(model))
    check_elements(model := _live(rewritten(model)))
    weights = [name for name, values in model.constants.items() if values.size > LARGEST_INLINE]
    aliases: dict[str, str] = {}

    def locate(text: str) -> Location | None:
        found = _NODE_OR_ALIAS.finditer(text)
        places = (model.places[int(e[1])] if e[1] else locate(aliases.get(e[0], "")) for e in found)
        return next(filter(None, places), None)

    whole = Location(model.file)
    text = linalg_of(_torch_text(model, weights), "onnx", lambda line: locate(line) or whole)
    aliases.update(_ALIAS.findall(text))
    lines = text.split("\n")
    origins = _origins(lines, list(map(locate, lines)), whole)
    module = parse_module(new_context(), model.file, text, report, origins=origins)
    function = next(op for op in module.ops if isinstance(op, func.FuncOp))
    repair(function, model)
    give_signature(function, model, weights)
    return module


def _live(model: Model) -> Model:
    return replace(model.part(model.outputs, model.inputs), inputs=model.inputs)


def _torch_text(model: Model, weights: list[str]) -> str:
    importer = import_module("iree.compiler.extras.onnx_importer")
    try:
        info = importer.ModelInfo(_anonymous(model, weights))
        module = info.create_module().operation
        importer.NodeImporter.define_function(info.main_graph, module).import_all()
    except Exception as error:  # The importer lets exceptions of any type through.
        reason = str(error).partition("\n")[0][:300]
        problem = NOT_IMPORTED(f"IREE cannot import this: {reason!r}", "")
        raise refuse(Location(model.file), problem) from None
    return module.get_asm(enable_debug_info=True)


def _anonymous(model: Model, weights: list[str]) -> ModelProto:
    """The model with numbers for names, so that no name of the user's can be taken for IR."""
    numbers = count()
    names: dict[str, str] = defaultdict(lambda: f"v{next(numbers)}", {"": ""})

    def declared(name: str) -> ValueInfoProto:
        type_ = model.types[name]
        return helper.make_tensor_value_info(names[name], type_.elem_type, shape_of(type_))

    def renamed(node: NodeProto) -> NodeProto:
        inputs, outputs = ([names[e] for e in side] for side in (node.input, node.output))
        name = f"node {node.name}"
        copy = helper.make_node(node.op_type, inputs, outputs, name, domain=node.domain)
        copy.attribute.extend(node.attribute)
        return copy

    small = (each for each in model.constants.items() if each[0] not in weights)
    graph = helper.make_graph(
        list(map(renamed, model.nodes)),
        "graph",
        list(map(declared, (*model.inputs, *weights))),
        list(map(declared, model.outputs)),
        [numpy_helper.from_array(values, names[name]) for name, values in small],
        value_info=[declared(e) for node in model.nodes for e in node.output if e in model.types],
    )
    opsets = [helper.make_opsetid(*each) for each in model.opsets.items()]
    return helper.make_model(graph, opset_imports=opsets)


def _origins(lines: list[str], written: list[Location | None], whole: Location) -> list[Location]:
    """The node of each line. An op with a region has its `loc` on the line that closes it."""
    origins: list[Location] = []
    closing: dict[int, Location] = {}
    for line, place in zip(reversed(lines), reversed(written), strict=True):
        indent = len(line) - len(line.lstrip())
        if indent < 4:  # The module and the function.
            place = whole
        elif line.endswith("{"):
            place = closing.get(indent)
        # An op that IREE made without a location serves those after it.
        origins.append(place or origins[-1])
        if line.startswith("}", indent):
            closing[indent] = origins[-1]
    return origins[::-1]
