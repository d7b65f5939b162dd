"""Limits and colimits of 10^5 labels, and of a tenth as many.

Each time includes listing the result. Growth is linear if the small case, run ten times, is about
as fast as the large one: the target allows a factor of 3 for the processor's caches.
"""

import random

import networkx as nx

import fiberprod as fp
from tests.benchmarks.harness import benchmark

LARGE = 100_000


def _parallel(size):
    """Two random maps between sets of `size` labels. Neither is onto."""
    rng, cod = random.Random(0), fp.FinSet(f"y{n}" for n in range(size))
    return [fp.Map({x: f"y{rng.randrange(size)}" for x in range(size)}, cod) for _ in range(2)]


def _product(p, q):
    both = p.dom * fp.FinSet("ab")
    return list(both.lift(both.fst, both.snd).items())


def _coproduct(p, q):
    return list((p.dom + q.dom).descend(p, q).items())


def _pullback(p, q):
    square = fp.Pullback(p, q)
    return list(square.lift(square.fst, square.snd).items())


def _pushout(p, q):
    out = fp.Pushout(p, q)
    return list(out.descend(out.inl, out.inr).items())


CONSTRUCTIONS = {
    "product": _product,
    "coproduct": _coproduct,
    "pullback": _pullback,
    "pushout": _pushout,
    "equalizer": lambda p, q: list(fp.equalizer(p, q).items()),
    "coequalizer": lambda p, q: list(fp.coequalizer(p, q).items()),
    "image": lambda p, q: list(p.factor()[0].items()),
}


def _growth(name, construct):
    def prepare():
        large, small = _parallel(LARGE), _parallel(LARGE // 10)

        def repeated(maps, times):
            for _ in range(times):
                construct(*maps)

        return {"fiberprod": lambda: repeated(large, 1), "tenths": lambda: repeated(small, 10)}

    prepare.__name__ = name
    benchmark(f"{name} of 10^5 labels, beside ten of 10^4", seconds=0.5, tenths=0.33)(prepare)


for _name, _construct in CONSTRUCTIONS.items():
    _growth(_name, _construct)


@benchmark("the classes of 10^5 labels under 10^5 equations", networkx=2)
def classes():
    p, q = _parallel(LARGE)
    labels, pairs = list(p.cod), [(p(x), q(x)) for x in p.dom]

    def union_find():
        joined = nx.utils.UnionFind(labels)
        for pair in pairs:
            joined.union(*pair)
        firsts = {}
        return {y: firsts.setdefault(joined[y], y) for y in labels}

    return {"fiberprod": lambda: dict(fp.coequalizer(p, q).items()), "networkx": union_find}
