"""Proofs that some tables have no extension.

Take a vector c_t on the grid of each table, such that their sum is at least 0 on every allowed
cell. Then Σ_t ⟨c_t, T_t⟩ ≥ 0 whenever the T_t are the margins of one joint table. By Farkas's
lemma, tables that have no extension break such an inequality. Bell's inequalities are of this kind.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import islice
from typing import Any

import attrs

from fiberprod.probability import Vector, require_rational
from fiberprod.scalars.field import Scalar
from fiberprod.sets import named
from fiberprod.text import brief, escaped, number, pretty, require

SHOWN_TERMS = 24  # On each side.


@attrs.frozen(repr=False)
class Certificate(Sequence[Vector]):
    """A vector of coefficients for each table. It prints as the inequality that the tables break.

    In that inequality, `T2(x=0)` is the entry of the second table at the cell where x is 0.
    """

    coefficients: tuple[Vector, ...]

    def __attrs_post_init__(self) -> None:
        require(self.coefficients, tuple, "`coefficients`")
        for vector in self.coefficients:
            require(vector, Vector, "Each member of a certificate")
            require_rational(vector, "A certificate")
            named(vector.carrier)

    def __getitem__(self, index: Any) -> Any:
        return self.coefficients[index]

    def __len__(self) -> int:
        return len(self.coefficients)

    def __str__(self) -> str:
        return f"{self._side(1)} >= {self._side(-1)}"

    def __repr__(self) -> str:
        return f"<Certificate {self}>"

    _repr_pretty_ = pretty

    def _repr_html_(self) -> str:
        return f"<p><code>{escape(self._side(1))} &ge; {escape(self._side(-1))}</code></p>"

    def _side(self, sign: int) -> str:
        terms = list(islice(self._terms(sign), SHOWN_TERMS + 1))
        return " + ".join(terms if len(terms) <= SHOWN_TERMS else [*terms[:-1], "..."]) or "0"

    def _terms(self, sign: int) -> Iterator[str]:
        for position, vector in enumerate(self.coefficients, 1):
            names = named(vector.carrier).variables
            for cell, coefficient in (sign * vector).nonzero():
                if coefficient > 0:
                    levels = (f"{escaped(x)}={brief(y)}" for x, y in zip(names, cell, strict=True))
                    yield f"{_factor(coefficient)}T{position}({', '.join(levels)})"


def _factor(coefficient: Scalar) -> str:
    return "" if coefficient == 1 else f"{number(coefficient)} "
