"""Distributions: the non-negative vectors of total 1.

They form a monad, with `point` as its unit and `flatten` as its multiplication.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, cast, overload

import attrs
import numpy as np

from fiberprod import engine
from fiberprod.abstract import primitive
from fiberprod.engine import Product
from fiberprod.errors import InputValueError, ZeroMassError
from fiberprod.probability import algebra, events, independence, information
from fiberprod.probability.events import Event, Observable
from fiberprod.probability.independence import Names
from fiberprod.probability.refusals import naming_variables
from fiberprod.probability.sample import Sample, sample
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import ONE
from fiberprod.scalars.logarithms import Logarithm
from fiberprod.sets import FinSet, Label, Map, codes, named, product, subgrid
from fiberprod.text import brief, number, require

if TYPE_CHECKING:
    from fiberprod.probability.kernel import Kernel
    from fiberprod.scalars.annotations import Entry

MAX_IDLE_CALLS = 100_000  # On a larger grid or pullback, `bind` skips the labels without mass.


@attrs.frozen(init=False, eq=False, repr=False)
class Dist(Vector):
    """A `Vector` that is non-negative and sums to exactly 1.

    >>> coin = Dist({"H": "1/3", "T": "2/3"})
    >>> (coin @ coin)["H", "T"]
    mpq(2,9)
    """

    @staticmethod
    @primitive
    def uniform(on: Iterable[Label]) -> Dist:
        """The same mass on every label.

        >>> Dist.uniform("ab")
        Dist({'a': '1/2', 'b': '1/2'})
        """
        on = on if isinstance(on, FinSet) else FinSet(on)
        if not on:
            raise InputValueError("There is no distribution on an empty set; give it a label.")
        return Dist._of(on, Product.ones(codes.cells(on)).scaled(ONE / on.size))

    @staticmethod
    @primitive
    def point(label: Label, on: FinSet | None = None) -> Dist:
        """All mass on one label.

        >>> Dist.point("a", on=fp.FinSet("ab"))
        Dist({'a': 1, 'b': 0})
        """
        (label,) = alone = FinSet([label])
        return Dist({label: 1}, on=alone if on is None else on)

    def __matmul__(self, other: Dist) -> Dist:
        """The independent product, on pairs: the Markov combination over a point (Example 11)."""
        if hasattr(type(other), "__rmatmul__") and hasattr(other, "carrier"):
            return NotImplemented  # A model knows how.
        require(other, Dist, "The other factor of `@`")
        pairs = product(self.carrier, other.carrier)
        return Dist._of(pairs, (self.pull(pairs.fst) * other.pull(pairs.snd))._product)

    @naming_variables
    def prob(self, event: Event) -> Entry:
        """The probability of a set of labels, a predicate, or evidence.

        Evidence is a dict. A key is a grid's variable or a map out of the carrier, and its value is
        one level or a set of them. Unlike a predicate, it never lists cells.

        >>> dice = Dist.uniform(fp.Grid({"x": range(1, 7), "y": range(1, 7)}))
        >>> dice.prob({(6, 6)}), dice.prob(lambda xy: sum(xy) == 7), dice.prob({"x": {1, 2}})
        (mpq(1,36), mpq(1,6), mpq(1,3))
        """
        return cast("Entry", events.mass(self._product, self.carrier, event))

    @naming_variables
    def given(self, event: Event) -> Dist:
        """The distribution conditioned on an event (see `prob`), on the same carrier.

        >>> Dist.uniform(fp.FinSet("abc")).given({"a", "b"})
        Dist({'a': '1/2', 'b': '1/2', 'c': 0})
        """
        if (inside := engine.normalized(self.where(event)._product)) is None:
            raise ZeroMassError(
                f"The event {brief(event)} has probability 0, so nothing is conditional on it; "
                "check `prob` first."
            )
        return Dist._of(self.carrier, inside)

    @naming_variables
    def likelihoods(self, frame: Any) -> tuple[Entry, ...]:
        """On a grid, the probability of each row of a dataframe as evidence. A null is unobserved.

        >>> import pandas as pd
        >>> f = Vector([1, 2, 3, 4], on=fp.Grid({"x": "ab", "y": "cd"})).normalize()
        >>> f.likelihoods(pd.DataFrame({"x": ["a", "b"], "y": ["d", None]}))
        (mpq(1,5), mpq(7,10))
        """
        from fiberprod.probability import cases

        return cases.likelihoods(self._product, named(self.carrier), frame)

    @naming_variables
    def posteriors(self, frame: Any, *names: str) -> tuple[Dist, ...]:
        """For each row of a dataframe as in `likelihoods`, `given(row).marginal(*names)`."""
        from fiberprod.probability import cases

        onto = subgrid(grid := named(self.carrier), names)
        products, places = cases.posteriors(self._product, grid, frame, onto)
        dists = [Dist._of(onto, product) for product in products]
        return tuple([dists[place] for place in places.tolist()])

    @naming_variables
    def expect(self, func: Observable, *more: Observable) -> Entry:
        """The mean of `func(label)`, or of the product of several functions.

        A `Map` onto numbers, such as `grid.coordinate(name)`, is never called cell by cell.

        >>> Dist({1: "1/4", 3: "3/4"}).expect(lambda n: n * n)
        mpq(7,1)
        """
        return cast(
            "Entry", engine.total(events.weighted(self._product, self.carrier, (func, *more)))
        )

    def covariance(self, a: Observable, b: Observable) -> Entry:
        """E[ab] − E[a] E[b], for functions as in `expect`.

        >>> Dist({1: "1/4", 3: "3/4"}).covariance(abs, abs)
        mpq(3,4)
        """
        return self.expect(a, b) - self.expect(a) * self.expect(b)

    def is_independent(self, a: Names, b: Names, given: Names = ()) -> bool:
        """On a grid, whether a and b are independent given others. Each is a name or a tuple.

        >>> bits = fp.Grid({"x": [0, 1], "y": [0, 1], "z": [0, 1]})
        >>> xor = Dist({(x, y, x ^ y): "1/4" for x in (0, 1) for y in (0, 1)}, on=bits)
        >>> xor.is_independent("x", "y"), xor.is_independent("x", "y", given="z")
        (True, False)
        """
        left, right = independence.sides(self, a, b, given)
        return left == right

    @overload
    def entropy(self, base: Any = None, *, exact: Literal[False] = False) -> float: ...
    @overload
    def entropy(self, *, exact: Literal[True]) -> Logarithm: ...
    @naming_variables
    def entropy(self, base: Any = None, *, exact: bool = False) -> Any:
        """−Σ f log f: a float, in nats unless a base is given, or if `exact` a `Logarithm`.

        >>> Dist({"a": "1/2", "b": "1/4", "c": "1/4"}).entropy(base=2)
        1.5
        """
        return information.entropy([self._product], [], base, exact)

    @overload
    def mutual_information(
        self,
        a: Names,
        b: Names,
        given: Names = (),
        *,
        base: Any = None,
        exact: Literal[False] = False,
    ) -> float: ...
    @overload
    def mutual_information(
        self, a: Names, b: Names, given: Names = (), *, exact: Literal[True]
    ) -> Logarithm: ...
    def mutual_information(
        self, a: Names, b: Names, given: Names = (), *, base: Any = None, exact: bool = False
    ) -> Any:
        """I(a; b | given), for names as in `is_independent`, and in the forms of `entropy`.

        >>> twins = Dist(["1/2", 0, 0, "1/2"], on=fp.Grid({"x": "ab", "y": "cd"}))
        >>> twins.mutual_information("x", "y", base=2)
        1.0
        """
        joint, common, *each = (f._product for f in independence.margins(self, a, b, given))
        return information.entropy(each, [joint, common], base, exact)

    @overload
    def kl_divergence(
        self, other: Dist, base: Any = None, *, exact: Literal[False] = False
    ) -> float: ...
    @overload
    def kl_divergence(self, other: Dist, *, exact: Literal[True]) -> Logarithm | float: ...
    def kl_divergence(self, other: Dist, base: Any = None, *, exact: bool = False) -> Any:
        """Σ f log(f / g), in the forms of `entropy`. It is `math.inf` if f has mass and g none.

        >>> Dist({"a": 1, "b": 0}).kl_divergence(Dist.uniform(fp.FinSet("ab")), base=2)
        1.0
        """
        require(other, Dist, "The argument of `kl_divergence`")
        theirs = other._on(self.carrier, "The carriers")
        return information.divergence(self._product, theirs, base, exact)

    def total_variation(self, other: Dist) -> Entry:
        """Half of Σ |f − g|, exactly.

        >>> Dist({"a": 1, "b": 0}).total_variation(Dist.uniform(fp.FinSet("ab")))
        mpq(1,2)
        """
        require(other, Dist, "The argument of `total_variation`")
        theirs = other._on(self.carrier, "The carriers")
        return cast("Entry", information.total_variation(self._product, theirs))

    @naming_variables
    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Sample:
        """`n` independent labels, drawn with no bias at all (Algorithms 41 and 42).

        >>> list(Dist({"a": 1, "b": 0}).sample(3, seed=0))
        ['a', 'a', 'a']
        """
        return sample(self.carrier, self._product, n, seed)

    @naming_variables
    def conditional(self, *given: Map | str) -> Kernel:
        """The kernel to the distribution given a map's value, or given some variables of a grid.

        It starts from the values that have mass. For a map it ends in the whole carrier, and for
        names in the grid of the other variables.

        >>> Dist.uniform(fp.FinSet("abc")).conditional(fp.Map({"a": 1, "b": 2, "c": 2}))(2)
        Dist({'a': 0, 'b': '1/2', 'c': '1/2'})
        >>> f = Dist(["1/8", "3/8", "1/2", 0], on=fp.Grid({"x": "ab", "y": "cd"}))
        >>> f.conditional("x")(("a",))
        Dist({('c',): '1/4', ('d',): '3/4'}, on=Grid({'y': ['c', 'd']}))
        """
        from fiberprod.probability.conditionals import disintegrate

        if len(given) == 1 and not isinstance(p := given[0], str):
            require(p, Map, "The argument of `conditional`, unless it is a name,")
            return disintegrate(self, p, Map.identity(self.carrier))
        grid = named(self.carrier)
        p = grid.project(*given)  # type: ignore[arg-type]
        return disintegrate(self, p, grid.project(*(x for x in grid.variables if x not in given)))

    def bind(self, kernel: Kernel | Callable[[Label], Dist]) -> Dist:
        """The mixture Σ_x f[x] · k(x), for a kernel or function k that is needed only where f > 0.

        >>> Dist({0: 1, 1: 0}).bind(fp.Kernel({0: Dist({"a": "1/3", "b": "2/3"})}))
        Dist({'a': '1/3', 'b': '2/3'})
        """
        return kernel_for(self, kernel).__rrshift__(self)  # type: ignore[no-any-return]

    def __rshift__(self, other: Kernel | Map) -> Dist:
        """A distribution is a state, so a kernel after it is `bind` and a map is `aggregate`."""
        return self.aggregate(other) if isinstance(other, Map) else self.bind(following(other))

    def _rows_of(self, function: Callable[[Label], Dist]) -> dict[Label, Dist]:
        """A function's value at each label of mass, and at the others where it has one."""
        rows = {label: function(label) for label, _ in self.nonzero()}
        is_huge = type(self.carrier) is not FinSet and self.carrier.size > MAX_IDLE_CALLS
        if is_huge or not all(map(_is_on_plain_labels, rows.values())):
            return rows  # Rows on a grid all have one carrier, so others could add no label.
        for label in self.carrier:
            if label not in rows:
                with suppress(Exception):
                    if _is_on_plain_labels(row := function(label)):
                        rows[label] = row
        return {label: rows[label] for label in self.carrier if label in rows}

    def flatten(self) -> Dist:
        """The mixture of a distribution over distributions.

        >>> Dist({Dist.point("a"): "1/4", Dist.point("b"): "3/4"}).flatten()
        Dist({'a': '1/4', 'b': '3/4'})
        """
        from fiberprod.probability.kernel import Kernel

        for label in self:
            require(label, Dist, "To flatten a distribution, each of its labels")
        return self.bind(Kernel({label: label for label in self}))

    @property
    def _is_nonnegative(self) -> bool:
        return True

    def _validate(self) -> None:
        object.__setattr__(self, "_product", algebra.nonnegative(self._product, self.carrier))
        if (total := engine.total(self._product)) != 1:
            raise InputValueError(
                f"The masses add up to {number(total)}, which is off from 1 by "
                f"{number(total - 1)}; correct them, or use `Vector(...).normalize()`."
            )


def following(other: Kernel | Map) -> Kernel:
    """The right side of `>>` as a kernel."""
    from fiberprod.probability.kernel import Kernel

    other = Kernel.from_map(other) if isinstance(other, Map) else other
    require(other, Kernel, "What follows `>>`, unless it is a map,")
    return other


def kernel_for(dist: Dist, kernel: Kernel | Callable[[Label], Any]) -> Kernel:
    """The argument of `bind` as a kernel."""
    from fiberprod.probability.kernel import Kernel

    if callable(kernel) and not isinstance(kernel, Kernel):
        return Kernel(dist._rows_of(kernel))
    require(kernel, Kernel, "The argument of `bind`")
    return kernel


def _is_on_plain_labels(row: object) -> bool:
    return isinstance(row, Dist) and not codes.has_names(row.carrier)
