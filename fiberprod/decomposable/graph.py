"""Perfect sequences of sets, and the chordal graphs that have them.

The separator S_l of the set C_l is what it shares with the earlier sets, and its residual R_l is
the rest. A sequence is perfect if no residual is empty and each separator lies in one earlier set.

Maximum cardinality search visits next the vertex with the most visited neighbours. A graph is
chordal exactly if those neighbours are always adjacent, and then its cliques appear in a perfect
order.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fiberprod.combinations import cardinality_search
from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.text import brief, count, listing, require

_EXTEND = "To fit the model as it is, give its margins to `extend`."

MAX_EDGES = 2_000_000

Names: TypeAlias = tuple[str, ...]
Visits: TypeAlias = dict[int, set[int]]  # Each vertex, in order, with its earlier neighbours.


class Step(NamedTuple):
    """One set of a perfect sequence. The set numbered `parent` holds its separator."""

    clique: Names
    separator: Names
    residual: Names
    parent: int


def read_names(given: Any, role: str) -> Names:
    """Distinct names in the order given, or sorted if they come in no order."""
    if isinstance(given, str | bytes) or not np.iterable(given):
        raise InputTypeError(f"{role} must be a list of variable names, not {brief(given)}.")
    names = list(given)
    for name in names:
        require(name, str, "The name of a variable")
    if len(set(names)) < len(names):
        raise InputValueError(f"{role} names a variable twice: {brief(given)}; name each once.")
    return tuple(map(str, sorted(names) if isinstance(given, set | frozenset) else names))


def read_sets(given: Any, role: str) -> list[Names]:
    if isinstance(given, str | bytes) or not np.iterable(given):
        raise InputTypeError(f"Give a list of lists of variable names, not {brief(given)}.")
    sets = [read_names(names, role) for names in given]
    return sorted(sets) if isinstance(given, set | frozenset) else sets


def edges_and_vertices(graph: Any) -> list[Names]:
    """The sets that generate a networkx graph, or a list of edges."""
    import networkx as nx

    vertices: list[Names] = []
    if isinstance(graph, nx.Graph):
        if graph.is_directed():
            raise InputTypeError("The graph is directed; give an undirected one, or moralise it.")
        vertices, graph = [(name,) for name in read_names(graph, "The graph")], graph.edges()
    edges = read_sets(graph, "An edge")
    for edge in edges:
        if len(edge) not in (1, 2):
            raise InputValueError(
                f"{brief(edge)} is no edge; give two names, or one for an isolated variable."
            )
    return vertices + edges


def steps(sets: Sequence[Names]) -> tuple[Step, ...] | None:
    """The separators and residuals of the sets, or None if the sequence is not perfect."""
    homes: dict[str, int] = {}
    members, found = list(map(frozenset, sets)), []
    for number, clique in enumerate(sets):
        separator = tuple(name for name in clique if name in homes)
        residual = tuple(name for name in clique if name not in homes)
        parent = owner(separator, homes)
        if not residual or not members[parent].issuperset(separator):
            return None
        homes |= dict.fromkeys(residual, number)
        found.append(Step(clique, separator, residual, parent))
    return tuple(found)


def owner(names: Iterable[str], homes: dict[str, int]) -> int:
    """The first set that holds all the names, if any does, given the first that holds each."""
    return max((homes[name] for name in names), default=0)


class Graph:
    """The graph in which each of some sets is complete. Vertices are numbered as they appear."""

    def __init__(self, sets: Sequence[Names]) -> None:
        self.sets = sets
        self.names = list(dict.fromkeys(chain.from_iterable(sets)))
        self.numbers = {name: n for n, name in enumerate(self.names)}
        self.neighbours: list[set[int]] = [set() for _ in self.names]
        edges = 0
        for names in sets:
            members = {self.numbers[name] for name in names}
            for v in members:
                edges += self._join(v, members - self.neighbours[v] - {v})
                _check_edges(edges)

    def cliques(self, first: Set[int] = frozenset()) -> list[Names]:
        """The cliques in a perfect order; those of the graph on a cut `first` come before them."""
        visits = self._search(first)
        cliques: list[set[int]] = []
        for place, (v, earlier, rest) in enumerate(_with_latest(visits)):
            if rest:
                raise self._chordless(v, set(list(visits)[:place]))
            if cliques and earlier == cliques[-1] and place != len(first):
                cliques[-1].add(v)
            else:
                cliques.append({v, *earlier})
        return list(map(self._named, cliques))

    def reordered(self) -> list[Names]:
        """The maximal sets in a perfect order, which needs them to be the cliques."""
        given, cliques = {frozenset(names): names for names in self.sets}, self.cliques()
        for clique in cliques:
            if frozenset(clique) not in given:
                raise InputValueError(
                    f"The model is not decomposable: every two of {brief(clique)} share a set, but "
                    "no set holds them all. Add this missing clique, as "
                    f"`DecomposableModel.triangulated` does. {_EXTEND}"
                )
        return [given[frozenset(clique)] for clique in cliques]

    def cut_sequence(self, names: Iterable[str]) -> list[Names]:
        cut = {self.numbers[name] for name in names}
        if detour := self._detour(cut, set(range(len(self.names))) - cut):
            a, *between, b = (self.names[v] for v in detour)
            raise InputValueError(
                f"The set is not a cut: {brief(a)} and {brief(b)} are not adjacent, yet a path "
                f"outside the set joins them. Add {listing(map(brief, between))} to the set."
            )
        return self.cliques(cut)

    def triangulate(self) -> list[Names]:
        """Adds the edges that eliminating the vertices, last visited first, fills in."""
        visits, added = self._search(), []
        places = {v: place for place, v in enumerate(visits)}
        for v in reversed(visits):
            if visits[v]:
                latest = max(visits[v], key=places.__getitem__)
                new = visits[v] - visits[latest] - {latest}
                visits[latest] |= new
                added += [self._named({u, latest}) for u in sorted(new)]
                self._join(latest, new)
                _check_edges(len(added))
        return added

    def _join(self, v: int, others: set[int]) -> int:
        self.neighbours[v] |= others
        for u in others:
            self.neighbours[u].add(v)
        return len(others)

    def _named(self, vertices: Collection[int]) -> Names:
        return tuple(self.names[v] for v in sorted(vertices))

    def _search(self, first: Set[int] = frozenset()) -> Visits:
        visits: Visits = {}
        for v in cardinality_search(len(self.names), self.neighbours.__getitem__, first):
            visits[v] = {u for u in self.neighbours[v] if u in visits}
        return visits

    def _detour(self, ends: set[int], through: set[int]) -> list[int] | None:
        """A chordless path between two non-adjacent `ends`, with its inner vertices `through`."""
        import networkx as nx

        whole: nx.Graph[int] = nx.from_dict_of_lists(dict(enumerate(map(sorted, self.neighbours))))
        for part in sorted(nx.connected_components(whole.subgraph(through)), key=min):
            boundary = ends & set().union(*(self.neighbours[v] for v in part))
            for a in sorted(boundary):
                if apart := boundary - self.neighbours[a] - {a}:
                    b = min(apart)
                    return list(nx.shortest_path(whole.subgraph(part | {a, b}), a, b))
        return None

    def _chordless(self, v: int, visited: set[int]) -> InputValueError:
        """The graph on `visited` is chordal and with v it is not, so a cycle goes through v."""
        path = self._detour(visited & self.neighbours[v], visited - self.neighbours[v])
        assert path is not None
        cycle = listing((brief(self.names[u]) for u in [*path, v]), 12)
        remedy = "Add chords"
        with suppress(TooLargeError):
            remedy = f"Add the edges {listing(map(brief, self.triangulate()))}"
        return InputValueError(
            f"The model is not decomposable: {cycle} is a chordless cycle. {remedy}, as "
            f"`DecomposableModel.triangulated` does. {_EXTEND}"
        )


def _with_latest(visits: Visits) -> Iterator[tuple[int, set[int], set[int]]]:
    """Each visit, with those of its earlier neighbours that the latest of them does not touch."""
    places = {v: place for place, v in enumerate(visits)}
    for v, earlier in visits.items():
        latest = max(earlier, key=places.__getitem__, default=v)
        yield v, earlier, earlier - visits[latest] - {latest}


def _check_edges(edges: int) -> None:
    if edges > MAX_EDGES:
        raise TooLargeError(
            f"The graph has more than the limit of {count(MAX_EDGES)} edges; list its cliques in a "
            "perfect order, which needs no graph."
        )
