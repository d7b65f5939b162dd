"""Rows, rules and trees as tuples of numbers, and back with their structure checked.

Malformed input raises a built-in error, which `load` reports as damage.
"""

import math
from collections import Counter
from typing import Any

import numpy as np
from gmpy2 import mpq

from fiberprod.engine.rows import Rows, box, stack
from fiberprod.engine.rule import Axes, Lookup, Part, Rule
from fiberprod.engine.tree import Node, Port, Tree
from fiberprod.scalars.arrays import Packed, Scalars, array
from fiberprod.scalars.gate import scalar
from fiberprod.scalars.integers import Array, Integers
from fiberprod.sets.finset import FinSet

Fields = tuple[Any, ...]


def ensure(condition: object, claim: str) -> None:
    if not condition:
        raise ValueError(f"expected that {claim}")


def write_codes(codes: Array) -> Fields:
    return tuple(map(int, codes.tolist()) if codes.dtype == object else codes.tolist())


def _integers(numbers: Fields) -> Integers:
    ensure(set(map(type, numbers)) <= {int}, "numbers are integers")
    return Integers.of(numbers)


def read_codes(codes: Fields, size: int, length: int | None = None) -> Array:
    values = _integers(codes).values
    ensure(length in (None, len(values)), "columns are equally long")
    ensure(((values >= 0) & (values < size)).all(), f"codes are from 0 to {size - 1}")
    return values.astype(np.intp, copy=False)


def _read_axes(axes: Fields, carrier: FinSet) -> Axes:
    return tuple(read_codes(axes, carrier._width).tolist())


def write_rows(rows: Rows) -> Fields | None:
    return None if rows.is_box else tuple(map(write_codes, rows.flat_columns()))


def read_rows(columns: Fields | None, axes: list[FinSet], length: int) -> Rows:
    sizes = tuple(axis.size for axis in axes)
    if columns is None:
        ensure(math.prod(sizes) == length, "a full table has an entry for each row")
        return box(sizes)
    read = (read_codes(codes, size, length) for codes, size in zip(columns, sizes, strict=True))
    return Rows(sizes, tuple(read), (length,))


def _read_distinct(columns: Fields | None, axes: Axes, carrier: FinSet, length: int) -> Rows:
    rows = read_rows(columns, [_axis(carrier, axis) for axis in axes], length)
    ensure(_count(rows) == length, "the rows of a table differ")
    return rows


def _axis(carrier: FinSet, axis: int) -> FinSet:
    part, start = carrier._part(axis)
    return part._axes[axis - start]


def _count(rows: Rows) -> int:
    return len(rows.distinct()[0])


def write_scalars(values: Scalars) -> Fields:
    if not isinstance(values, Packed):
        return (tuple(values),)
    return (
        write_codes(values.top.values),
        values.bottom and write_codes(values.bottom.values),
        values.unit,
    )


def read_scalars(fields: Fields) -> Scalars:
    if len(fields) == 1:
        return array(list(map(scalar, fields[0])))
    tops, bottoms, unit = fields
    ensure(type(unit) is mpq and unit > 0, "a unit is a positive rational")
    if bottoms is None:
        return Packed(_integers(tops), None, unit)
    ensure(len(bottoms) == len(tops) and min(bottoms, default=1) > 0, "denominators are positive")
    return Packed(_integers(tops), _integers(bottoms), unit)


def write_rule(rule: Rule) -> Fields:
    return tuple(
        (part.axes, write_rows(part.rows), write_codes(part.codes))
        if isinstance(part, Lookup)
        else part
        for part in rule.parts
    )


def read_rule(parts: Fields, dom: FinSet, cod: FinSet) -> Rule:
    def read(part: Any, target: FinSet) -> Part:
        if not isinstance(part, tuple):
            (axis,) = _read_axes((part,), dom)
            ensure(_axis(dom, axis).size == target.size, "a copied axis keeps its size")
            return axis
        axes, columns, codes = _read_axes(part[0], dom), part[1], read_codes(part[2], target.size)
        rows = _read_distinct(columns, axes, dom, len(codes))
        if not rows.is_box:
            ensure((rows.find(dom._image(Rule(axes))) >= 0).all(), "a map is total")
        return Lookup(axes, rows, codes, target.size)

    return Rule([read(part, target) for part, target in zip(parts, cod._axes, strict=True)])


def write_tree(tree: Tree) -> dict[str, Fields]:
    axis_of = {variable: axis for axis, variable in enumerate(tree.axes)}

    def axes(variables: Axes) -> Axes:
        return tuple(axis_of[variable] for variable in variables)

    def end(node: int, other: int) -> Fields:
        port = tree.nodes[node].ports[other]
        return node, axes(port.reads), write_codes(port.keys)

    return {
        "tables": tuple(
            (axes(n.variables), write_rows(n.rows), write_scalars(n.weights)) for n in tree.nodes
        ),
        "links": tuple(
            (
                end(parent, node),
                end(node, parent),
                write_scalars(tree.nodes[node].ports[parent].scale),
            )
            for node, parent in list(tree.walk(0))[1:]
        ),
    }


def read_tree(tables: Fields, links: Fields, carrier: FinSet) -> Tree:
    tree = Tree([], list(range(carrier._width)), {}, carrier._width)
    for number, (axes, columns, entries) in enumerate(tables):
        weights, variables = read_scalars(entries), _read_axes(axes, carrier)
        ensure(len(set(variables)) == len(variables), "the axes of a table differ")
        rows = _read_distinct(columns, variables, carrier, len(weights))
        tree.nodes.append(Node(variables, rows, weights, {}))
        for variable in variables:
            tree.homes.setdefault(variable, number)

    reached, pieces = {0}, Counter(axis for node in tree.nodes for axis in node.variables)
    for (a, *near), (b, *far), entries in links:
        read_codes((a, b), len(tables))
        ensure(a in reached and b not in reached, "each link leads to a new table")
        reached.add(b)
        scale, first, second = read_scalars(entries), tree.nodes[a], tree.nodes[b]
        first.ports[b], second.ports[a] = _port(first, scale, *near), _port(second, scale, *far)
        shared = tuple(sorted(set(first.variables).intersection(second.variables)))
        pieces.subtract(shared)
        both = stack([_keyed(first, b, shared), _keyed(second, a, shared)])
        ensure(_count(both) == _count(both.select((0,))), "a key decides the shared axes")
    ensure(len(reached) == len(tables), "the links join all tables")
    ensure(
        [pieces[axis] for axis in tree.axes] == [1] * len(tree.axes), "each axis has one subtree"
    )
    return tree


def _port(node: Node, scale: Scalars, reads: Axes, keys: Fields) -> Port:
    ensure(
        set(map(type, reads)) <= {int} and set(reads) <= set(node.variables),
        "a key reads its table",
    )
    return Port(read_codes(keys, len(scale), len(node.rows)), scale, reads)


def _keyed(node: Node, neighbour: int, variables: Axes) -> Rows:
    """The key beside some variables, on the rows that have weight."""
    rows = node.key_column(neighbour).beside(node.select(variables))
    return rows.take(np.flatnonzero(node.weights.nonzero()))
