"""Elimination orders, found from scopes alone.

Eliminating a variable joins all factors that hold it into a *clique*, and leaves a message on the
clique's other variables, its *separator*. A variable whose factors all fit in one of them costs
nothing extra, and such variables are all that a tree has. The rest are ordered greedily, by the
fewest new pairs of neighbours (least fill-in) and then by the smallest clique.
"""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

Scope: TypeAlias = frozenset[int]

_LARGE = 2**22  # Among cliques past this size, only the size counts.
_HOPELESS = 2**80  # Once the smallest clique is past this size, no order is worth finding.


class Clique(NamedTuple):
    """Variables that are eliminated together, and the others that their factors hold."""

    eliminated: Scope
    separator: Scope


def eliminate(scopes: Iterable[Scope], kept: Scope, sizes: Mapping[int, int]) -> list[Clique]:
    """The cliques, in order, that eliminate every variable of the scopes that is not kept.

    >>> order = eliminate(map(frozenset, [{0, 1}, {1, 2}]), frozenset({2}), {0: 2, 1: 2, 2: 2})
    >>> [(set(eliminated), set(separator)) for eliminated, separator in order]
    [({0}, {1}), ({1}, {2})]
    """
    cliques, core = _ears(scopes, kept)
    return cliques + list(_least_fill(core, kept, sizes)) if core else cliques


def _ears(scopes: Iterable[Scope], kept: Scope) -> tuple[list[Clique], list[Scope]]:
    """The cliques that need no search, and the scopes that are left to eliminate after them."""
    holders: defaultdict[int, dict[Scope, None]] = defaultdict(dict)
    for scope in scopes:
        for variable in scope:
            holders[variable][scope] = None
    cliques, waiting = [], set(holders) - kept
    queue = deque(sorted(waiting))
    while queue:
        waiting.discard(variable := queue.popleft())
        if not (bucket := holders[variable]):
            continue
        whole = max(bucket, key=len)
        if len(bucket) > 1 and not all(map(whole.issuperset, bucket)):
            continue
        for scope in list(bucket):
            for other in scope:
                del holders[other][scope]
        separator = frozenset([x for x in whole if holders[x] or x in kept])
        cliques.append(Clique(whole - separator, separator))
        for other in separator:
            holders[other][separator] = None
            if other not in waiting and other not in kept:
                waiting.add(other)
                queue.append(other)
    core = {scope: None for x, bucket in holders.items() if x not in kept for scope in bucket}
    return cliques, list(core)


def _least_fill(scopes: list[Scope], kept: Scope, sizes: Mapping[int, int]) -> Iterator[Clique]:
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            neighbours[variable] |= scope

    def rank(variable: int) -> tuple[int, int, int, int]:
        clique = neighbours[variable]
        if (cells := math.prod(map(sizes.__getitem__, clique))) > _LARGE:
            return cells, 0, cells, variable
        return 0, sum([len(clique - neighbours[other]) for other in clique]), cells, variable

    ranks = {variable: rank(variable) for variable in neighbours if variable not in kept}
    heap = sorted(ranks.values())
    while ranks:
        if ranks.get((best := heapq.heappop(heap))[-1]) != best:
            continue
        clique = frozenset(neighbours[best[-1]])
        if best[0] > _HOPELESS:
            yield Clique(frozenset(ranks), frozenset().union(*scopes) & kept)
            return
        eliminated = frozenset([x for x in clique if x in ranks and neighbours[x] <= clique])
        yield Clique(eliminated, separator := clique - eliminated)
        for variable in eliminated:
            del ranks[variable]
        for variable in separator:
            neighbours[variable] |= separator
            neighbours[variable] -= eliminated
        for variable in separator & ranks.keys():
            ranks[variable] = rank(variable)
            heapq.heappush(heap, ranks[variable])
