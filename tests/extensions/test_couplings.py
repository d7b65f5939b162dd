"""Fréchet bounds, against a list of all couplings.

With whole margins, the vertices of the polytope of couplings are tables of whole numbers, so the
extremes over those tables are the sharp bounds.
"""

from collections import Counter
from itertools import permutations
from unittest.mock import patch

import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.extensions import couplings

UNITS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=5)
BLOCKS = st.lists(UNITS, min_size=1, max_size=3).filter(any)


def problem(blocks):
    """The pullback and the two margins of some units (i, j), listed by block."""
    p = fp.Surjection({(k, n): k for k in range(len(blocks)) for n in range(3)})
    q = fp.Surjection({(k, n): k for k in reversed(range(len(blocks))) for n in range(4)})
    f, g = (
        fp.Vector(Counter((k, u[side]) for k, us in enumerate(blocks) for u in us), on=leg.dom)
        for side, leg in enumerate((p, q))
    )
    return fp.Pullback(p, q), f.normalize(), g.normalize()


def by_matching_units(blocks, event):
    hits = [
        [
            sum(((k, i), (k, j)) in event for (i, _), (_, j) in zip(units, order, strict=True))
            for order in permutations(units)
        ]
        for k, units in enumerate(blocks)
    ]
    return tuple(mpq(sum(map(end, hits)), sum(map(len, blocks))) for end in (min, max))


@given(BLOCKS, st.randoms(use_true_random=True), st.sampled_from([1, 2]))
def test_any_event(blocks, random, few):
    square, f, g = problem(blocks)
    event = {cell for cell in square if random.random() < 0.5}
    found = fp.frechet_bounds(square, f, g, event)
    assert found == by_matching_units(blocks, event)
    with patch.multiple(couplings, _FEW_LINES=few, _BATCH_BITS=2):  # Merges, flows and batches.
        assert found == fp.frechet_bounds(square, f, g, event.__contains__)
    assert {type(end) for end in found} == {mpq}


@given(BLOCKS, st.randoms(use_true_random=True))
def test_evidence(blocks, random):
    square, f, g = problem(blocks)
    a, b = ({x for x in side if random.random() < 0.6} for side in (f, g))
    expected = by_matching_units(blocks, {(i, j) for i in a for j in b})
    assert fp.frechet_bounds(square, f, g, {square.fst: a, square.snd: b}) == expected


def test_evidence_that_reads_both_sides():
    blocks = [[(0, 0), (0, 1), (1, 2), (2, 2)]]
    square, f, g = problem(blocks)
    same = fp.Map.from_function(square, lambda cell: cell[0] == cell[1])
    expected = by_matching_units(blocks, set(same.fiber(True)))
    assert fp.frechet_bounds(square, f, g, {same: True}) == expected == (0, mpq(3, 4))


def test_flows_are_exact():
    tiny = mpq(1, 2**200)
    f, g = (fp.Dist({0: mpq(1, 2) + x, 1: mpq(1, 2) - x}) for x in (tiny, 3 * tiny))
    assert fp.frechet_bounds((f @ g).carrier, f, g, {(0, 0), (1, 1)}) == (4 * tiny, 1 - 2 * tiny)


@pytest.mark.parametrize("bits", [4, 20, 31, 61, 62, 63, 700])
def test_masses_with_unlike_denominators(bits):
    """A block's common denominator is short, wraps a word, or is long."""
    shares = [mpq(n, 2**bits + 2 * n - 1) for n in (1, 2, 3, 4)]
    a = [x / 4 for share in shares for x in (1 - share, share)]
    b = [1 - shares[0], *[shares[0] / 7] * 7]
    f, g = (fp.Dist(dict(enumerate(x))) for x in (a, b))
    square = (f @ g).carrier
    diagonal = sum(max(x + y - 1, 0) for x, y in zip(a, b, strict=True)), sum(map(min, a, b))
    assert fp.frechet_bounds(square, f, g, lambda pair: pair[0] == pair[1]) == diagonal
    corner = fp.frechet_bounds(square, f, g, {square.fst: 4, square.snd: 0})
    assert corner == (max(a[4] + b[0] - 1, 0), min(a[4], b[0]))


def test_masses_without_a_short_common_denominator():
    shares = [mpq(1, 2**61 + n) for n in range(300)]
    f = fp.Dist(dict(enumerate(x / 300 for share in shares for x in (1 - share, share))))
    g = fp.Dist({0: "1/3", 1: "2/3"})
    odd = sum(shares) / 300
    found = fp.frechet_bounds((f @ g).carrier, f, g, lambda pair: pair[0] % 2 == pair[1])
    assert found == (mpq(1, 3) - odd, mpq(1, 3) + odd)


def test_a_pullback_too_large_to_list():
    f = fp.Dist.uniform(fp.FinSet(range(10**4)))
    square = (f @ f).carrier
    assert fp.frechet_bounds(square, f, f, {(0, 0), (1, 1)}) == (0, mpq(2, 10**4))
    most = {square.fst: range(9000), square.snd: range(8000)}
    assert fp.frechet_bounds(square, f, f, most) == (mpq(7, 10), mpq(8, 10))
    side = int(couplings.MAX_FLOW_CELLS**0.5) + 1
    with pytest.raises(fp.TooLargeError, match="simpler event"):
        fp.frechet_bounds(square, f, f, {(n, n) for n in range(side)})


def test_refusals():
    square, f, g = problem([[(0, 0)], [(1, 1)]])
    with pytest.raises(fp.InconsistentError):
        fp.frechet_bounds(square, f, fp.Dist.point((0, 0), on=g.carrier), set())
    with pytest.raises(fp.UnknownLabelError):
        fp.frechet_bounds(square, f, g, {((0, 0), (1, 0))})
    with pytest.raises(fp.InputTypeError, match="Dist"):
        fp.frechet_bounds(square, fp.Vector(f), g, set())
    with pytest.raises(fp.InputTypeError, match="Pullback"):
        fp.frechet_bounds(f, f, g, set())
    s, t = fp.parameters("s t")
    coin = fp.Dist({0: s / (s + t), 1: t / (s + t)})
    with pytest.raises(fp.InputTypeError, match="rational"):
        fp.frechet_bounds((coin @ coin).carrier, coin, coin, set())
