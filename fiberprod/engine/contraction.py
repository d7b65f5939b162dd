"""Sums of a tree onto some of its variables, and along a rule.

A link whose keys are decided by the variables that stay remains a link. Every other link of the
connecting subtree is contracted: its two tables are joined on the key and the key is summed out,
which is a product of matrices.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fiberprod.engine.rows import MAX_CELLS, Rows, match, pairs
from fiberprod.engine.rule import Axes, Lookup, Rule, reads
from fiberprod.engine.subtrees import check_table, connecting, locate
from fiberprod.engine.tree import Node, Tree
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Array

Name = int | tuple[int, int]  # A variable, or the key of the port from one node to another.


class _Table(NamedTuple):
    """Weights on named columns. Rows may repeat."""

    names: tuple[Name, ...]
    rows: Rows
    weights: Scalars

    def select(self, names: Collection[Name]) -> Rows:
        place = {name: n for n, name in enumerate(self.names)}
        return self.rows.select([place[name] for name in names])

    def keys(self, name: Name) -> Array:
        return self.select([name]).keys

    def nonzero(self) -> _Table:
        if (mask := self.weights.nonzero()).all():
            return self
        kept = np.flatnonzero(mask)
        return _Table(self.names, self.rows.take(kept), self.weights.take(kept))

    def onto(self, names: tuple[Name, ...]) -> _Table:
        if (chosen := self.select(names)).is_box:
            return _Table(names, chosen, self.weights)
        rows, places = chosen.distinct()
        return _Table(names, rows, self.weights.sum_by(places, len(rows)))


def marginal(tree: Tree, variables: Axes, *, factored: bool = True) -> Tree:
    """The sum onto some variables, which become the axes. Unless `factored`, it is one node."""
    nodes, wanted = connecting(tree, variables), set(variables)

    def stays(node: int, other: int) -> bool:
        ends = tree.nodes[node].ports[other], tree.nodes[other].ports[node]
        return factored and all(wanted.issuperset(end.reads) for end in ends)

    place: dict[int, int] = {}
    pieces: list[list[tuple[int, int]]] = []
    for node, parent in tree.walk(min(nodes), lambda node, _: node in nodes):
        if node == parent or stays(node, parent):
            place[node] = len(pieces)
            pieces.append([(node, node)])
        else:
            place[node] = place[parent]
            pieces[place[node]].append((node, parent))

    result = Tree([], list(variables), {}, tree.unused)
    for number, piece in enumerate(pieces):
        merged, links = _merge(tree, piece, place, wanted)
        result.nodes.append(merged)
        for variable in merged.variables:
            result.homes.setdefault(variable, number)
        for node, other in links:
            if (message := tree.messages.get((node, other))) is not None:
                result.messages[number, place[other]] = message
    return result


def _merge(
    tree: Tree, piece: list[tuple[int, int]], place: dict[int, int], wanted: set[int]
) -> tuple[Node, list[tuple[int, int]]]:
    """One node for a piece (nodes with their parents), and the links that leave the piece."""
    inside = {
        node: [other for other in tree.nodes[node].ports if other in place] for node, _ in piece
    }
    links = [(node, other) for node in inside for other in inside[node] if other not in inside]
    ports = {place[other]: tree.nodes[node].ports[other] for node, other in links}
    root = piece[0][0]
    if len(piece) == 1 and wanted.issuperset(tree.nodes[root].variables):
        return tree.nodes[root]._replace(weights=tree.belief(root, place), ports=ports), links

    check_table(tree, inside.keys(), wanted)
    tables: dict[int, _Table] = {}

    def table(number: int) -> _Table:
        if number in tables:
            return tables.pop(number)
        node = tree.nodes[number]
        kept = tuple(variable for variable in node.variables if variable in wanted)
        rows = node.select(kept)
        for other in inside[number]:
            rows = rows.beside(node.key_column(other))
        names: tuple[Name, ...] = *kept, *((number, other) for other in inside[number])
        return _Table(names, rows, tree.belief(number, place))

    for node, parent in piece[:0:-1]:
        scale = tree.nodes[node].ports[parent].scale
        tables[parent] = _contract(
            table(parent), (parent, node), table(node), (node, parent), scale
        )

    whole = table(root)
    variables = tuple(sorted(name for name in whole.names if isinstance(name, int)))
    if not links:
        rows, (places,) = match(whole.select(variables))
    else:  # Only the rows that carry weight are sure to have the right keys.
        whole = whole.nonzero()
        rows, places = whole.select(variables).distinct()
        member = np.empty(len(rows), np.intp)
        member[places] = np.arange(len(places))
        for node, other in links:
            ports[place[other]] = ports[place[other]]._replace(
                keys=whole.keys((node, other))[member]
            )
    return Node(variables, rows, whole.weights.sum_by(places, len(rows)), ports), links


def _contract(
    left: _Table, left_key: Name, right: _Table, right_key: Name, scale: Scalars
) -> _Table:
    """Joins two tables on a key, and sums it out. Columns in both are decided by the key."""
    left_names = tuple(name for name in left.names if name != left_key)
    taken = {right_key, *left_names}
    right_names = tuple(name for name in right.names if name not in taken)
    left = left.onto((*left_names, left_key)).nonzero()
    right = right.onto((right_key, *right_names)).nonzero()
    left_keys, right_keys, size = left.keys(left_key), right.keys(right_key), len(scale)
    scaled = right.weights * scale.take(right_keys)
    (lefts, row), (rights, col) = (
        left.select(left_names).distinct(),
        right.select(right_names).distinct(),
    )

    meetings = int(np.bincount(left_keys, minlength=size) @ np.bincount(right_keys, minlength=size))
    cells = len(lefts) * len(rights)
    if 0 < cells + (len(lefts) + len(rights)) * size <= min(3 * meetings, MAX_CELLS):
        weights = _matrix(left.weights, row, len(lefts), left_keys, size) @ _matrix(
            scaled, right_keys, size, col, len(rights)
        )
        weights = weights.rearranged(np.ravel)
        row, col = np.divmod(np.arange(cells), len(rights))
    else:
        i, j = pairs(left_keys, right_keys, size)
        weights, row, col = left.weights.take(i) * scaled.take(j), row[i], col[j]
    return _Table(left_names + right_names, lefts.take(row).beside(rights.take(col)), weights)


def _matrix(entries: Scalars, row: Array, height: int, col: Array, width: int) -> Scalars:
    flat = entries.sum_by(row * width + col, height * width)
    return flat.rearranged(lambda values: values.reshape(height, width))


def table(tree: Tree, variables: Axes) -> tuple[Rows, Scalars]:
    """Rows on the variables, which may repeat, with weights that add up to the marginal."""
    if (holder := tree.holder(variables)) is not None:
        return tree.nodes[holder].select(variables), tree.belief(holder)
    (node,) = marginal(tree, variables, factored=False).nodes
    return node.select(variables), node.weights


def occupied(tree: Tree, axes: Axes | None = None) -> tuple[Rows, Scalars]:
    """The nonzero cells of the marginal on some axes, or on all, in order."""
    variables = tuple(tree.axes) if axes is None else tree.variables(axes)
    _, rows, weights = _Table(variables, *table(tree, variables)).onto(variables).nonzero()
    return rows, weights


def push(tree: Tree, rule: Rule, *, onto: bool) -> Tree:
    """The sum along a rule. It stays factored along a selection of axes that is `onto` its set."""
    variables = tree.variables(rule.axes)
    if onto and rule.selection is not None:
        return _recoded(marginal(tree, tree.variables(rule.selection)), rule)
    if tree.holder(variables) is None:
        homes = [tree.holder(tree.variables(reads(part))) for part in rule.parts]
        if None not in homes:  # Then the result can be far smaller than the table on `variables`.
            tree = tree.copy()
            images = tuple(_add_variable(tree, Rule([part])) for part in rule.parts)
            return Tree.grouped(*table(tree, images))
    rows, weights = table(tree, variables)
    return Tree.grouped(rule(rows), weights)


def _add_variable(tree: Tree, rule: Rule) -> int:
    number, image, _ = locate(tree, rule)
    node, variable = tree.nodes[number], tree.unused
    tree.nodes[number] = node._replace(
        variables=(*node.variables, variable), rows=node.rows.beside(image)
    )
    tree.homes[variable] = number
    tree.unused += 1
    return variable


def _recoded(tree: Tree, rule: Rule) -> Tree:
    """Renames the codes of a fresh tree, as the parts of a selection do."""
    renamings = {
        variable: part.codes
        for variable, part in zip(tree.axes, rule.parts, strict=True)
        if isinstance(part, Lookup)
    }
    for number, node in enumerate(tree.nodes if renamings else ()):
        if not renamings.keys().isdisjoint(node.variables):
            columns = tuple(
                renamings[variable][codes] if variable in renamings else codes
                for variable, codes in zip(node.variables, node.rows.columns, strict=True)
            )
            tree.nodes[number] = _moved(node, Rows(node.rows.sizes, columns, node.rows.shape))
    return tree


def _moved(node: Node, rows: Rows) -> Node:
    """The node with its weights on other rows. A box stays one, for its quick look-ups."""
    if not node.rows.is_box:
        return node._replace(rows=rows)
    origin = np.empty(len(rows), np.intp)
    origin[rows.keys] = np.arange(len(rows))
    ports = {other: port._replace(keys=port.keys[origin]) for other, port in node.ports.items()}
    return node._replace(weights=node.weights.take(origin), ports=ports)
