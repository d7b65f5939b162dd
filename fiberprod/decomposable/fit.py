"""The maximum likelihood estimate, which is the Markov combination of the observed clique tables.

With e(A) = ∏ n_A^n_A over the table of counts on A, the greatest likelihood is ∏ e(C_l) / e(S_l),
and that of the saturated model is e(V) / e(∅).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic

import attrs
import numpy as np
from flint import arb, ctx

from fiberprod.decomposable.conditional import ConditionalTest, Statistic, conditional_test
from fiberprod.decomposable.counts import (
    check_whole,
    joint,
    multiplicities,
    positive_cells,
    read_counts,
    self_powers,
)
from fiberprod.decomposable.structure import M, Structure, check_model
from fiberprod.errors import InputValueError
from fiberprod.frames import Backend
from fiberprod.probability import Dist, Vector, parts, reciprocal, require_observations
from fiberprod.probability.factors import inner
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.scalars.logarithms import Logarithm
from fiberprod.scalars.powers import Powers, check_length
from fiberprod.sets import SHOWN, Grid, named
from fiberprod.text import brief, count, decimal, number, pretty, require

MAX_DF = 10**12  # Far past it, FLINT takes minutes for one tail.


@attrs.frozen(init=False, eq=False, repr=False)
class Fit(Generic[M]):
    """A model fitted to counts. A variable in no clique is uniform, and independent of the rest.

    >>> from fiberprod.decomposable import DecomposableModel
    >>> counts = fp.Vector([3, 1, 1, 3], on=fp.Grid({"x": "ab", "y": [0, 1]}))
    >>> fit = Fit(DecomposableModel([["x"], ["y"]]), counts)
    >>> fit.dist["a", 0], fit.expected["a", 0], fit.pearson, fit.df
    (mpq(1,4), mpq(2,1), mpq(2,1), 1)
    >>> print(fit)
    model           DecomposableModel([('x',), ('y',)])
    observations    8
    parameters      2
    log-likelihood  -11.0904
    deviance        2.09299
    df              1
    p-value         0.147976
    """

    model: M
    _grid: Grid
    _cliques: list[Vector]
    _tally: Callable[[], Vector]

    def __init__(self, model: M, counts: Vector) -> None:
        check_model(model)
        plain = read_counts(counts)
        cliques = [plain.marginal(*clique) for clique in model.cliques]
        self.__attrs_init__(model, named(plain.carrier), cliques, lambda: counts)

    @staticmethod
    def _of(model: M, grid: Grid, cliques: list[Vector], tally: Callable[[], Vector]) -> Fit[M]:
        made: Fit[M] = object.__new__(Fit)
        made.__attrs_init__(model, grid, cliques, tally)
        return made

    def __attrs_post_init__(self) -> None:
        require_observations(self._cliques[0] if self._cliques else self.counts)

    @cached_property
    def counts(self) -> Vector:
        """The observed counts."""
        return self._tally()

    @cached_property
    def dist(self) -> Dist:
        """The estimate, on the grid of the counts. It is zero where a clique's count is."""
        return joint(self._cliques, self._grid)

    @property
    def expected(self) -> Vector:
        """The fitted counts."""
        return self._total * self.dist

    @property
    def log_likelihood(self) -> float:
        """Σ n log p at the estimate."""
        return self._likelihood.log()

    @property
    def exact_log_likelihood(self) -> Logarithm:
        """The same as a `Logarithm`, so that two fits compare exactly, however many the counts."""
        return self._likelihood.exact_log()

    @cached_property
    def likelihood_ratio(self) -> mpq:
        """The saturated model's likelihood over this one's: exp(deviance / 2), exactly."""
        check_whole(self.counts, "use `deviance`")
        return mpq(self._ratio.exact("use `deviance`"))

    @cached_property
    def deviance(self) -> float:
        """Twice the logarithm of `likelihood_ratio`, found without it."""
        return 2 * self._ratio.log()

    @cached_property
    def pearson(self) -> mpq:
        """Σ (n − m)² / m over the cells whose fitted count m is positive, exactly."""
        # The denominators of 1 / m are made of the cliques' counts.
        distinct = {n.numerator for table in self._cliques for n, _ in multiplicities(table)}
        check_length(sum(n.bit_length() for n in distinct), "use `deviance`")
        return inner(self.counts * self.counts, reciprocal(self.expected)) - self._total

    @property
    def df(self) -> int:
        """The nominal degrees of freedom: cells − 1 − parameters."""
        return self._grid.size - 1 - self.model.dimension(self._grid)

    @cached_property
    def adjusted_df(self) -> int:
        """`df`, counting only the positive cells of the estimate, its cliques and separators."""
        parameters = sum(
            positive_cells(clique) - positive_cells(separator)
            for clique, separator in self._margins
        )
        return positive_cells(self.dist) - 1 - parameters

    @property
    def p_value(self) -> float:
        """The chance that a χ² variable on `adjusted_df` degrees of freedom exceeds the deviance.

        It needs whole counts, and at least as many observations as degrees of freedom.
        """
        if obstacle := self._obstacle:
            raise InputValueError(f"There is no p-value, because {'; '.join(obstacle)}.")
        return chi_squared_tail(self.deviance, self.adjusted_df)

    def test(
        self,
        against: Structure | None = None,
        *,
        statistic: Statistic = "deviance",
        draws: int = 10_000,
        seed: int | np.random.Generator | None = None,
    ) -> ConditionalTest:
        """The exact test, given the clique counts, against a larger model or the saturated one.

        The statistic is "deviance", "pearson" or "probability", which is Fisher's. All tables are
        accounted for if there are at most `draws`, and otherwise that many may be drawn.

        >>> from fiberprod.decomposable import DecomposableModel
        >>> cups = fp.Vector([3, 1, 1, 3], on=fp.Grid({"poured": "mt", "guessed": "mt"}))
        >>> DecomposableModel([["poured"], ["guessed"]]).fit(cups).test().p_value
        mpq(17,35)
        """
        if obstacle := self._not_observations:
            raise InputValueError(f"There is no exact test, because {'; '.join(obstacle)}.")
        return conditional_test(self.model, against, self.counts, statistic, draws, seed)

    def to_frame(
        self, backend: Backend = "pandas", *, floats: bool = False, zeros: bool = True
    ) -> Any:
        """A row for each cell, with its `observed` count n, `expected` count m and `residual`.

        That is Pearson's, (n − m) / √m, as a float, and 0 where m is. `zeros=False` leaves those
        cells out. The other options are those of `Vector.to_frame`.
        """
        require(zeros, bool, "`zeros`")
        vectors = self.expected, self.counts, self.counts - self.expected
        m, n, gaps = map(parts.entries_of, vectors) if zeros else parts.nonzero_entries(*vectors)
        roots = np.sqrt(m.floats())
        residuals = gaps.floats() / np.where(roots > 0, roots, 1)
        columns: dict[str, Any] = {"observed": n, "expected": m, "residual": residuals.ravel()}
        return parts.frame_along(vectors[0], zeros, columns, backend, floats)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fit) and (self.model, self.counts) == (other.model, other.counts)

    def __hash__(self) -> int:
        return hash((self.model, self._grid, self._total))

    def __reduce__(self) -> tuple[object, ...]:
        return Fit, (self.model, self.counts)

    def __repr__(self) -> str:
        if self._grid.size > SHOWN:
            return f"<Fit of {self.model!r} to {number(self._total)} observations>"
        return f"Fit({self.model!r}, {self.counts!r})"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        df, obstacle = count(self.df), self._obstacle
        if self.adjusted_df != self.df:
            df += f" ({count(self.adjusted_df)} without the empty cells)"
        lines = {
            "model": brief(self.model),
            "observations": (number if self._total.denominator == 1 else decimal)(self._total),
            "parameters": count(self.model.dimension(self._grid)),
            "log-likelihood": f"{self.log_likelihood:.6g}",
            "deviance": f"{self.deviance:.6g}",
            "df": df,
            "p-value": f"none, because {obstacle[0]}" if obstacle else f"{self.p_value:.6g}",
        }
        return "\n".join(f"{name:16}{text}" for name, text in lines.items())

    @cached_property
    def _obstacle(self) -> tuple[str, str] | None:
        """Why there is no p-value, and what to do instead."""
        if self._not_observations:
            return self._not_observations
        if self._total < self.adjusted_df:
            return (
                "there are fewer observations than degrees of freedom",
                "the chi-squared test fails on so sparse a table, so use the exact `test`",
            )
        if self.adjusted_df > MAX_DF:
            return f"it has over {count(MAX_DF)} degrees of freedom", "fit fewer variables"
        return None

    @cached_property
    def _not_observations(self) -> tuple[str, str] | None:
        """Why the counts are no numbers of observations, and what to do instead."""
        if isinstance(self.counts, Dist):
            return "a Dist has shares and no sample size", "fit the counts that it came from"
        if any(n.denominator != 1 for n, _ in multiplicities(self.counts)):
            return "the counts are not whole", "fit the numbers of observations, without weights"
        return None

    @cached_property
    def _margins(self) -> list[tuple[Vector, Vector]]:
        """The counts on each clique and on its separator."""
        pairs = zip(self._cliques, self.model.separators, strict=True)
        return [(table, table.marginal(*separator)) for table, separator in pairs]

    @cached_property
    def _total(self) -> mpq:
        return rational((self._cliques[0] if self._cliques else self.counts).total)

    @cached_property
    def _likelihood(self) -> Powers:
        uniform = self.model._uniform(self._grid, self._total)
        below = [uniform, *(self_powers(separator) for _, separator in self._margins)]
        return Powers.of_all(map(self_powers, self._cliques), over=below)

    @cached_property
    def _ratio(self) -> Powers:
        total = Powers.of([(self._total, self._total)])
        return self_powers(self.counts) / total / self._likelihood


def chi_squared_tail(statistic: float, df: int) -> float:
    """Γ(a, x) / Γ(a) for a = df / 2 and x = statistic / 2, to the nearest float.

    >>> round(chi_squared_tail(3.841458820694124, 1), 12)
    0.05
    """
    if not df or not statistic:
        return 1.0
    precision = 128
    while True:
        with ctx.workprec(precision):
            tail = (arb(statistic) / 2).gamma_upper(arb(df) / 2, regularized=1)
            if float(tail.lower()) == float(tail.upper()):
                return abs(float(tail))  # Never −0.0.
        precision *= 2
