"""Cuts an FX graph into parts, each one matmul with the work beside it.

A part has one matmul, and not a whole run of layers, so that equal layers are equal parts.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from torch.fx import Graph, GraphModule, Node
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import OperatorSupportBase
from torch.nn import Module

from .ops import VIEWS, Role, obstacle, role_of
from .sizes import read_sizes_from_inputs

_PYTORCH = -1


class Part(NamedTuple):
    matmul: Node
    nodes: list[Node]
    """In the graph's order."""

    def pieces(self) -> Iterator["Part"]:
        """The part, and then ever less of it, down to the matmul alone."""
        after, before = {self.matmul}, {self.matmul}
        for node in self.nodes:
            if after.intersection(node.all_input_nodes):
                after.add(node)
        for node in reversed(self.nodes):
            if before.intersection(node.users):
                before.add(node)
        choices = (set(self.nodes), self._with_views(after), before)
        choices += (self._with_views({self.matmul}), {self.matmul})
        for nodes in dict.fromkeys(map(frozenset, choices)):
            yield Part(self.matmul, [each for each in self.nodes if each in nodes])

    def _with_views(self, nodes: set[Node]) -> set[Node]:
        for node in reversed(self.nodes):
            if role_of(node) in VIEWS and nodes.intersection(node.users):
                nodes.add(node)
        return nodes


class _Supported(OperatorSupportBase):
    def is_node_supported(self, submodules: Mapping[str, Module], node: Node) -> bool:
        return obstacle(node) is None


def parts_of(module: GraphModule) -> list[Part]:
    """The parts of a graph, which is first rewritten so that no part needs to return a view."""
    read_sizes_from_inputs(module.graph)
    _copy_views_for_each_user(module.graph)
    partitioner = CapabilityBasedPartitioner(module, _Supported(), True)
    order = {node: index for index, node in enumerate(module.graph.nodes)}
    regions = [
        sorted(each.nodes, key=order.__getitem__) for each in partitioner.propose_partitions()
    ]
    parts = [part for region in regions for part in _cut(region)]
    return sorted(parts, key=lambda part: order[part.matmul])


def _copy_views_for_each_user(graph: Graph) -> None:
    """A view then goes wherever its user does, and one that PyTorch uses stays a true alias."""
    for node in reversed(list(graph.nodes)):
        if role_of(node) in VIEWS:
            for user in list(node.users)[1:]:
                with graph.inserting_after(node):
                    user.replace_input_with(node, graph.node_copy(node))


def _cut(region: list[Node]) -> list[Part]:
    """Cuts supported nodes into parts. No edge leads to an earlier part, so there is no cycle."""
    matmuls = [each for each in region if role_of(each) is Role.MATMUL]
    earliest: dict[Node, int] = {}  # The last matmul that a node depends on.
    epilogues = set(matmuls)
    for node in region:
        if node in epilogues:
            earliest[node] = matmuls.index(node)
            continue
        operands = {each: earliest[each] for each in node.all_input_nodes if each in earliest}
        earliest[node] = last = max(operands.values(), default=_PYTORCH)
        follows = all(each in epilogues for each, index in operands.items() if index == last)
        if last != _PYTORCH and follows and role_of(node) in (Role.ELEMENTWISE, Role.RESHAPE):
            epilogues.add(node)

    owners: dict[Node, int] = {}
    for node in reversed(region):
        users = {owners.get(each, _PYTORCH) for each in node.users}
        has_one_owner = len(users) == 1 and _PYTORCH not in users and node not in epilogues
        if role_of(node) in VIEWS or has_one_owner:
            owners[node] = min(users, default=_PYTORCH)
        else:
            owners[node] = earliest[node]
    return [
        Part(matmul, [each for each in region if owners[each] == index])
        for index, matmul in enumerate(matmuls)
    ]
