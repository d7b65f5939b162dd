"""The part of a tree that connects some variables, and how to bring them to one node.

To *carry* a variable across a link, split each row at the far end by the values that the variable
can have under that row's key, and add the variable to the key. The vector does not change.
"""

import math
from collections.abc import Collection

from fiberprod.engine.rows import MAX_CELLS, Rows, check_listing, pairs
from fiberprod.engine.rule import Axes, Rule
from fiberprod.engine.tree import Message, Node, Port, Tree
from fiberprod.scalars.arrays import Scalars


def connecting(tree: Tree, variables: Collection[int]) -> set[int]:
    """The nodes of a least subtree that holds all the variables."""
    if (holder := tree.holder(variables)) is not None:
        return {holder}
    wanted = set(variables)
    homes = {tree.homes[variable] for variable in wanted}
    parents, unseen = {}, set(homes)
    for node, parent in tree.walk(min(homes)):
        parents[node] = parent
        unseen.discard(node)
        if not unseen:
            break
    nodes = set()
    for node in homes:
        while node not in nodes:
            nodes.add(node)
            node = parents[node]
    # A variable may sit in several nodes, and then its home can be farther out than needed.
    neighbours = {node: nodes.intersection(tree.nodes[node].ports) for node in nodes}
    ends = sorted(homes)
    for end in ends:
        if len(neighbours[end]) == 1:
            (inner,) = neighbours[end]
            if wanted.intersection(tree.nodes[end].variables) <= set(tree.nodes[inner].variables):
                nodes.remove(end)
                neighbours[end].clear()
                neighbours[inner].remove(end)
                ends.append(inner)
    return nodes


def check_table(tree: Tree, nodes: Collection[int], variables: Collection[int]) -> None:
    """Refuses, before any work, a table on variables of a subtree that may be too long."""
    sizes = {
        variable: size
        for node in nodes
        for variable, size in zip(
            tree.nodes[node].variables, tree.nodes[node].rows.sizes, strict=True
        )
        if variable in variables
    }
    cells = math.prod(sizes.values())
    if len(nodes) > 1 and cells * len(sizes) > MAX_CELLS:
        support, root = tree.support(), min(nodes)
        for node in nodes:
            ports = support.nodes[node].ports
            for outside in ports.keys() - nodes:
                del ports[outside]
        check_listing(min(cells, int(support.belief(root).total())), len(sizes))


def gather(tree: Tree, variables: Axes) -> int:
    """A node that holds all the variables. If there is none, it changes the tree to make one."""
    if (holder := tree.holder(variables)) is not None:
        return holder
    nodes, wanted = connecting(tree, variables), set(variables)
    check_table(tree, nodes, wanted)
    target = max(nodes, key=lambda n: (len(wanted.intersection(tree.nodes[n].variables)), n))
    for node, parent in list(tree.walk(target, lambda node, _: node in nodes))[:0:-1]:
        if missing := wanted.intersection(tree.nodes[node].variables).difference(
            tree.nodes[parent].variables
        ):
            _carry(tree, tuple(sorted(missing)), node, parent)
    return target


def locate(tree: Tree, rule: Rule) -> tuple[int, Rows, Axes]:
    """A node that decides the rule's value (by `gather`), its rows' images, and what is read."""
    variables = tree.variables(rule.axes)
    node = gather(tree, variables)
    return node, rule(tree.nodes[node].select(variables)), variables


def _carry(tree: Tree, variables: Axes, source: int, target: int) -> None:
    near, far = tree.nodes[source], tree.nodes[target]
    old, facing = near.ports[target], far.ports[source]
    options, new_keys = near.key_column(target).beside(near.select(variables)).distinct()
    old_key = options.flat(options.columns[0])
    row, option = pairs(facing.keys, old_key, len(old.scale))
    scale = old.scale.take(old_key)

    ports = {other: port._replace(keys=port.keys[row]) for other, port in far.ports.items()}
    ports[source] = Port(option, scale, facing.reads + variables)
    rows = far.rows.take(row).beside(options.select(range(1, len(variables) + 1)).take(option))
    tree.nodes[target] = Node(far.variables + variables, rows, far.weights.take(row), ports)
    port = Port(new_keys, scale, old.reads + variables)
    tree.nodes[source] = near._replace(ports={**near.ports, target: port})

    if isinstance(back := tree.messages.get((target, source)), Scalars):
        tree.messages[target, source] = back.take(old_key)
    if (source, target) in tree.messages:
        tree.messages[source, target] = Message.DROPPED
