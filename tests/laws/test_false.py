"""Plausible claims that are false. Each has a known witness, and the checkers find their own."""

from itertools import permutations, product

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws, staged
from fiberprod.laws.catalogue.models import VARIANTS

TWO = fp.FinSet([0, 1])
SAME, END, SWAP = fp.Map.identity(TWO), fp.Map.terminal(TWO), fp.Bijection({0: 1, 1: 0})
U, W = fp.Dist.uniform(TWO), fp.Dist({0: "1/3", 1: "2/3"})
HEADS, TAILS = (fp.Dist.point(x, on=TWO) for x in TWO)


@laws.law(about=fp.left_markov, inputs="any")
def left_keeps_f(some, left):
    p, q = some.cospan()
    f, g = some.operands(p, q)
    return left(p, q)(f, g).aggregate(fp.Pullback(p, q).fst), f


left_commutes = laws.Law(laws.commutativity.statement, fp.left_markov, "any")


def defined(side):
    try:
        return side()
    except fp.ZeroMassError:
        return None


def bracketings(some, x, y):
    """(f x g) y h and f x (g y h), each None where it is not defined."""
    p, q, r = some.cospan(legs=3)
    f, g, h = some.operands(p, q, r)
    ij, jk, rebracket = fp.Pullback(p, q), fp.Pullback(q, r), fp.associator(p, q, q, r)
    return (
        defined(lambda: y(ij.base, r)(x(p, q)(f, g), h).aggregate(rebracket)),
        defined(lambda: x(p, jk.base)(f, y(q, r)(g, h))),
    )


@laws.law(inputs="any")
def right_left_associates(some):
    sides = bracketings(some, fp.right_markov, fp.left_markov)
    some.assume(None not in sides)
    return sides


@laws.law(inputs="any")
def bracketings_are_defined_together(some):
    first, second = bracketings(some, fp.left_markov, fp.left_markov)
    return first is None, second is None


@laws.law(about=fp.left_markov, inputs="any")
def left_exchanges(some, left):
    p, q, r = some.cospan(legs=3)
    f, g, h = some.operands(p, q, r)
    first = left(fp.Pullback(p, q).base, r)(left(p, q)(f, g), h)
    second = left(fp.Pullback(p, r).base, q)(left(p, r)(f, h), g)
    return dict(first.items()), {((i, j), k): mass for ((i, k), j), mass in second.items()}


@laws.law
def every_joint_is_a_combination(some):
    square = fp.Pullback(*some.cospan())
    joint = some.dist(square)
    return fp.Combination(square)(joint.aggregate(square.fst), joint.aggregate(square.snd)), joint


def combined(some):
    p, q = some.cospan()
    f, g = some.operands(p, q)
    return f, g, fp.markov(p, q)(f, g)


@laws.law
def sides_are_independent(some):
    f, g, joint = combined(some)
    return dict(joint.items()), {(i, j): f[i] * g[j] for i, j in joint}


@laws.law
def is_the_conditioned_product(some):
    f, g, joint = combined(some)
    conditioned = (f @ g).given(set(joint))
    return dict(joint.items()), {x: conditioned[x] for x in joint}


def mean(f, g):
    return fp.Dist({x: (mass + g[x]) / 2 for x, mass in f.items()}, on=f.carrier)


@laws.law
def commutes_with_mixing(some):
    p, q = some.cospan()
    (f, g), (u, v), star = some.operands(p, q), some.operands(p, q), fp.markov(p, q)
    return star(mean(f, u), mean(g, v)), mean(star(f, g), star(u, v))


@laws.law
def squaring_copies(some):
    p = some.surjection()
    f, same = some.dist(p.dom), fp.Map.identity(p.dom)
    return fp.markov(p, p)(f, f), f.aggregate(fp.Pullback(p, p).lift(same, same))


@laws.law(inputs="any")
def zero_over_zero_keeps_mass(some):
    p, q = some.cospan()
    f, g = some.operands(p, q)
    m = f.aggregate(p)
    return sum(f[i] * g[j] / m[p(i)] for i, j in fp.Pullback(p, q) if m[p(i)]), 1


@laws.law(provable=False)
def bounds_add_up(some):
    f, g, joint = combined(some)
    event = some.event(joint.carrier)
    cells = (fp.frechet_bounds(joint.carrier, f, g, {x}).high for x in event)
    return fp.frechet_bounds(joint.carrier, f, g, set(event)).high, sum(cells)


def triangle(some):
    """Pairwise consistent f, g and h; h meets g along (r, s), and f along (t, s)."""
    p, q, r, s = some.zigzag()
    t = some.map(p.dom, s.cod)
    some.assume(all(t.fiber(k) for k in t.cod))
    f, g, h = some.chain(p, q, r, s)
    some.assume(f.aggregate(t) == h.aggregate(s))
    inner, square = fp.markov(p, q)(f, g), fp.Pullback(p, q)
    return [fp.markov(link, s)(inner, h) for link in (square.snd >> r, square.fst >> t)]


@laws.law(provable=False)
def all_bracketings_agree(some):
    return tuple(dict(joint.nonzero()) for joint in triangle(some))


@laws.law(provable=False)
def three_links_have_a_joint(some):
    # A joint law that obeys two links lies in the support of their combination.
    through_g, through_f = triangle(some)
    return any(x in through_f for x, _ in through_g.nonzero()), True


ALL_PAIRS = fp.Pullback(END, END)
WITNESSES = {
    left_keeps_f: (SAME, SAME, U, W),
    left_commutes: (SAME, SAME, U, W),
    right_left_associates: (SAME, SAME, SAME, U, U, W),
    left_exchanges: (SAME, SAME, SAME, U, U, W),
    every_joint_is_a_combination: (END, END, fp.Dist(["1/2", 0, 0, "1/2"], on=ALL_PAIRS)),
    sides_are_independent: (SAME, SAME, U, U),
    is_the_conditioned_product: (SAME, SAME, W, W),
    commutes_with_mixing: (END, END, HEADS, HEADS, TAILS, TAILS),
    squaring_copies: (END, U),
    zero_over_zero_keeps_mass: (SAME, SAME, HEADS, U),
    bounds_add_up: (END, END, U, U, fp.FinSet([(0, 0), (0, 1)])),
    all_bracketings_agree: (END, END, SAME, SAME, SAME, U, U, U),
    three_links_have_a_joint: (SAME, SAME, SAME, SAME, SWAP, U, U, U),
    bracketings_are_defined_together: (SAME, SAME, SAME, HEADS, U, HEADS),
}


@pytest.mark.parametrize("claim", WITNESSES)
def test_the_known_witness_refutes(claim):
    assert laws.replay(claim, *WITNESSES[claim]).witness.difference is not None


@pytest.mark.parametrize(
    ("claim", "by"),
    [
        (claim, by)
        for claim in WITNESSES
        for by in ["sampling", "enumeration", "proof"][: 2 + claim.provable]
        # Drawn margins are seldom consistent around a whole triangle.
        if (claim, by) != (three_links_have_a_joint, "sampling")
    ],
)
def test_the_checkers_find_a_witness(claim, by):
    verdict = laws.check(claim, by=by, scope=laws.Scope(fiber=2, cases=1000))
    assert verdict.refuted, str(verdict)
    assert verdict.witness.error is None


def test_images_nest_in_no_other_way():
    (t,), p = fp.parameters("t"), fp.Surjection({0: 0, 1: 0, 2: 1})
    start = mpq(1, 4), mpq(1, 2), mpq(1, 4)
    f, g = (
        fp.Model([(1 - t) * a + t * b for a, b in zip(start, end, strict=True)], ends, p.dom)
        for end in [(mpq(1, 2), mpq(1, 4), mpq(1, 4)), [mpq(1, 3)] * 3]
        for ends in [fp.equal(t * (1 - t), 0)]
    )
    images = {}
    for kind, variant in VARIANTS.items():
        model = variant(p, p)(f, g)
        names = model.space.parameters
        points = (dict(zip(names, x, strict=True)) for x in product((0, 1), repeat=len(names)))
        images[kind] = {model.at(point) for point in points if point in model.space}
    rank = {"lower": 0, "upper": 1, "super": 2}
    for a, b in permutations(images, 2):
        is_below = rank[a[-5:]] <= rank[b[-5:]] and ("restricted" in a or "restricted" not in b)
        assert (images[a] <= images[b]) == is_below, (a, b)


def test_cancelling_does_not_commute_with_evaluation():
    (t,), p = fp.parameters("t"), fp.Surjection({0: 0, 1: 0, 2: 1})
    left = fp.left_markov(p, SAME)
    cancelled = left(fp.Vector([t, t, 1 - 2 * t], on=p.dom), U)
    assert [mass for _, mass in cancelled.items()] == [mpq(1, 4), mpq(1, 4), mpq(1, 2)]
    with pytest.raises(fp.ZeroMassError):
        left(fp.Dist([0, 0, 1], on=p.dom), U)


def test_combining_staged_trees_may_give_none():
    first, second = (staged.StagedTree([(x,) for x in labels]) for labels in ("ab", "acd"))
    with pytest.raises(fp.InputValueError, match="'a'"):
        staged.combine(fp.Map.terminal(first.paths), fp.Map.terminal(second.paths))(first, second)


def test_separate_invariance_is_not_enough_for_shared_parameters():
    (t,) = fp.parameters("t")
    coin = fp.Model({0: t, 1: 1 - t})
    assert coin.is_invariant(SWAP, {"t": 1 - t})
    assert coin.is_invariant(SAME, {})
    joint = fp.markov(END, END)(coin, coin)
    moved = joint.at(t=0).aggregate(ALL_PAIRS.map(SWAP, SAME, into=ALL_PAIRS))
    # No point gives the moved distribution, so no reparametrization can.
    assert fp.Space([joint.space, *(fp.equal(joint[x], moved[x]) for x in joint)]).is_empty
