"""Elimination orders, found from scopes alone.

Eliminating a variable joins all factors that hold it into a *clique*, and leaves a message on the
clique's other variables, its *separator*. A variable whose factors all fit in one of them costs
nothing extra, and such variables are all that a tree has. The rest are ordered greedily, by the
fewest new pairs of neighbours (least fill-in), each weighed by the logarithms of its sizes, and
then by the smallest clique.
"""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import NamedTuple, TypeAlias

Scope: TypeAlias = frozenset[int]

_LARGE = 2**22  # Among cliques past this size, only the size counts.
_HOPELESS = 2**80  # Once the smallest clique is past this size, no order is worth finding.


class Clique(NamedTuple):
    """Variables that are eliminated together, and the others that their factors hold."""

    eliminated: Scope
    separator: Scope


def ears(scopes: Iterable[Scope], kept: Scope) -> tuple[list[Clique], list[Scope]]:
    """The cliques that need no search, and the scopes that are left to eliminate after them.

    >>> order, _ = ears(map(frozenset, [{0, 1}, {1, 2}]), kept=frozenset({2}))
    >>> [(set(eliminated), set(separator)) for eliminated, separator in order]
    [({0}, {1}), ({1}, {2})]
    """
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


def least_fill(
    scopes: list[Scope], kept: Scope, sizes: Mapping[int, int], attempt: int
) -> Iterator[Clique]:
    """A greedy order. Each further `attempt` weighs the variables in another fixed way."""
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            neighbours[variable] |= scope

    size, noise = sizes.__getitem__, Random(attempt) if attempt else None
    weights = {variable: noise.uniform(1, 3) for variable in sizes} if noise else {}
    # About 4 log₂ of the size. By sizes themselves, one variable of many levels would decide all.
    lengths = {variable: (size(variable) ** 4).bit_length() - 1 for variable in neighbours}
    length, is_even = lengths.__getitem__, len(set(lengths.values())) == 1

    def rank(variable: int) -> tuple[float, float, int, int]:
        clique = neighbours[variable]
        cells, weight = math.prod(map(size, clique)), weights.get(variable, 1)
        if cells > _LARGE:
            return cells if cells > _HOPELESS else cells * weight, 0, cells, variable
        fill = 0
        for other in clique:
            if strangers := clique - neighbours[other]:
                fill += len(strangers) if is_even else length(other) * sum(map(length, strangers))
        return 0, fill * weight, cells, variable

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
