"""Maximum likelihood in the Markov combination of saturated models (Theorem 35).

For counts x with aggregates u on I and v on J, the estimate is u_i v_j / (u_M,k · x̄): the Markov
combination of the two empirical margins.
"""

from functools import cached_property
from operator import mul

import attrs

from fiberprod.combinations import Combination
from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.models.families import invented
from fiberprod.models.model import Model
from fiberprod.probability import Dist, Vector, nonnegative
from fiberprod.rationals import mpq
from fiberprod.scalars.annotations import Entry
from fiberprod.scalars.folds import in_pairs
from fiberprod.scalars.symbolic import RationalFunction
from fiberprod.sets import Map, Pullback, check_onto, recoding
from fiberprod.text import brief, count, number, require

MAX_HORN_ENTRIES = 10**7


def mle(counts: Vector) -> Dist:
    """The most likely distribution for counts on a pullback. A block without counts gets zero.

    >>> p = fp.Surjection({"a": 0, "b": 0})
    >>> mle(fp.Vector([1, 2, 3, 4], on=fp.Pullback(p, p)))["a", "a"]
    mpq(3,25)
    """
    square, u, v = _margins(counts)
    return Combination(square)(u, v)


def mle_parameters(counts: Vector, prefix: str) -> dict[str, Entry]:
    """The point at which the combination of `saturated_pair(p, q, prefix)` is the estimate.

    A block without counts leaves its conditionals free, and gets uniform ones.

    >>> p = fp.Surjection({"a": 0, "b": 0})
    >>> mle_parameters(fp.Vector([1, 2, 3, 4], on=fp.Pullback(p, p)), prefix="")["λ_a"]
    mpq(3,10)
    """
    require(prefix, str, "`prefix`")
    square, u, v = _margins(counts)
    h = dict(u.aggregate(square.p).items())
    point = {name: h[k] for k, name in invented(square.p.cod, prefix + "h").items()}
    for letter, leg, margin in ("λ", square.p, u), ("μ", square.q, v):
        filled = Vector({i: margin[i] if h[k] else 1 for i, k in leg.items()}, on=leg.dom)
        shares = filled / filled.aggregate(leg).pull(leg)
        point |= zip(invented(leg.dom, prefix + letter).values(), shares.values(), strict=True)
    return point


def likelihood(model: Model, counts: Vector) -> RationalFunction:
    """∏ F[x] ^ counts[x], for whole counts on the model's carrier, as a formula.

    >>> (t,) = fp.parameters("t")
    >>> likelihood(fp.Model({"H": t, "T": 1 - t}), fp.Vector({"H": 3, "T": 1}))
    t**3*(1 - t)
    """
    require(model, Model, "The model")
    observed = nonnegative(counts)
    recoding(observed.carrier, model.carrier, "The carriers of the counts and of the model")
    factors = []
    for label, n in observed.nonzero():
        if not isinstance(n, mpq) or n.denominator != 1:
            raise InputValueError(f"The count of {brief(label)} is {number(n)}; give whole counts.")
        factors.append(model[label] ** int(n))
    return in_pairs(mul, factors, RationalFunction.of(1))


@attrs.frozen
class HornPair:
    """The pair (H, λ) with mle(x)_c = λ_c ∏_r (H x)_r ^ H_rc (Remark 37). Calling it gives that.

    >>> HornPair(fp.Pullback(fp.Map({"a": 0}), fp.Map({"x": 0, "y": 0}))).coefficients
    (1, 1)
    """

    pullback: Pullback

    def __attrs_post_init__(self) -> None:
        require(self.pullback, Pullback, "The carrier of a Horn pair")
        check_onto(self.pullback)

    @cached_property
    def matrix(self) -> tuple[tuple[int, ...], ...]:
        """H, with rows for I, J, M and the total, and columns in the pullback's order."""
        square = self.pullback
        legs = (square.fst, 1), (square.snd, 1), (square.base, -1), (Map.terminal(square), -1)
        _check_entries(square.size * sum(leg.cod.size for leg, _ in legs))
        rows: list[tuple[int, ...]] = []
        for leg, sign in legs:
            block = {label: [0] * square.size for label in leg.cod}
            for column, (_, label) in enumerate(leg.items()):
                block[label][column] = sign
            rows += map(tuple, block.values())
        return tuple(rows)

    @property
    def coefficients(self) -> tuple[int, ...]:
        """λ, which is all ones."""
        _check_entries(self.pullback.size)
        return (1,) * self.pullback.size

    def __call__(self, counts: Vector) -> Dist:
        require(counts, Vector, "The counts")
        return mle(Vector(counts, on=self.pullback))


def horn_pair(pullback: Pullback) -> HornPair:
    """The Horn pair of `mle`. It is not reduced if M or a fiber has a single label.

    >>> horn_pair(fp.Pullback(fp.Map({"a": 0}), fp.Map({"x": 0, "y": 0}))).matrix
    ((1, 1), (1, 0), (0, 1), (-1, -1), (-1, -1))
    """
    return HornPair(pullback)


def _margins(counts: Vector) -> tuple[Pullback, Dist, Dist]:
    require(counts, Vector, "The counts")
    if not isinstance(square := counts.carrier, Pullback):
        raise InputTypeError(
            f"The counts are on {brief(square)}; build them with `on=Pullback(p, q)`, or for "
            "named variables use `fiberprod.decomposable.DecomposableModel(cliques).fit(counts)`."
        )
    check_onto(square)
    empirical = counts.normalize()
    return square, empirical.aggregate(square.fst), empirical.aggregate(square.snd)


def _check_entries(size: int) -> None:
    if size > MAX_HORN_ENTRIES:
        raise TooLargeError(
            f"This would list {count(size)} entries, past the limit of {MAX_HORN_ENTRIES:,}; "
            "call the pair on counts instead."
        )
