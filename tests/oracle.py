"""Brute force on dicts, which shares no code with the library, and inputs to compare it on."""

from itertools import product

from gmpy2 import mpq
from hypothesis import strategies as st

import fiberprod as fp

EDGES = [2**31, 2**53 - 1, 2**53 + 1, 2**62, 2**63 - 1, 2**63, 2**64 + 1, 10**40]
masses = st.one_of(st.integers(0, 3), st.integers(1, 9), st.sampled_from(EDGES))
signed = st.builds(mpq, st.integers(-2, 2) | st.sampled_from(EDGES), st.sampled_from([1, 1, 2, 3]))


class Undefined(Exception):
    pass


def aggregate(f, p, onto):
    return {k: sum((x for i, x in f.items() if p(i) == k), mpq(0)) for k in onto}


def normalize(f):
    total = sum(f.values(), mpq(0))
    return {i: x / total for i, x in f.items()}


def combine(f, p, g, q, margin):
    """`margin` is "first", "second" or a dict."""
    base = {p(i) for i in f}
    f_m, g_m = aggregate(f, p, base), aggregate(g, q, base)

    def cell(i, j, k):
        if margin == "first":
            has_weight, top, bottom = any(f[x] for x in f if p(x) == k), 1, g_m[k]
        elif margin == "second":
            has_weight, top, bottom = any(g[x] for x in g if q(x) == k), 1, f_m[k]
        else:
            has_weight, top, bottom = margin[k] != 0, margin[k], f_m[k] * g_m[k]
        if has_weight and bottom == 0:
            raise Undefined
        return f[i] * g[j] * top / bottom if has_weight else mpq(0)

    return {(i, j): cell(i, j, p(i)) for i, j in product(f, g) if p(i) == q(j)}


def picker(names, chosen):
    return lambda cell: tuple(cell[names.index(name)] for name in chosen)


def glue(f, f_names, g, g_names, margin):
    shared = [name for name in f_names if name in g_names]
    own = [name for name in g_names if name not in f_names]
    pairs = combine(f, picker(f_names, shared), g, picker(g_names, shared), margin)
    return {i + picker(g_names, own)(j): x for (i, j), x in pairs.items()}, [*f_names, *own]


@st.composite
def onto(draw, base, most=5):
    """A surjection with ragged fibers, whose codomain comes in any order."""
    images = draw(
        st.permutations(base + draw(st.lists(st.sampled_from(base), max_size=most - len(base))))
    )
    return fp.Surjection({f"i{n}": k for n, k in enumerate(images)})


@st.composite
def tables(draw, carrier, entries=masses):
    """A dict on the carrier that is not zero everywhere."""
    values = draw(st.lists(entries, min_size=carrier.size, max_size=carrier.size))
    return dict(zip(carrier, map(mpq, values if any(values) else [1, *values[1:]]), strict=True))


@st.composite
def stored(draw, f, carrier):
    """The vector f, built in one of the ways that lead to different storage."""
    way = draw(st.sampled_from(["list", "mapping", "shuffled"]))
    if way == "list":
        return fp.Vector([f[label] for label in carrier], on=carrier)
    if way == "shuffled" and type(carrier) is fp.FinSet:
        return fp.Vector(dict(draw(st.permutations(list(f.items())))))
    return fp.Vector({label: x for label, x in f.items() if x}, on=carrier)
