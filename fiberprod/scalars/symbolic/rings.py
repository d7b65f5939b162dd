"""FLINT's rings of integer polynomials, seen as lists of terms in named parameters."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz_mpoly_ctx

from fiberprod.errors import TooLargeError
from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic.arithmetic import check_bits, height
from fiberprod.text import count

MAX_TERMS = 200_000
MAX_EXPONENT_CELLS = 2 * 10**7  # FLINT stores an exponent for each term and each parameter.

Monomial: TypeAlias = tuple[tuple[str, int], ...]
Terms: TypeAlias = tuple[tuple[Monomial, int], ...]


def check_size(terms: int, names: int = 0) -> None:
    if terms > MAX_TERMS or terms * names > MAX_EXPONENT_CELLS:
        raise TooLargeError(
            f"This would multiply out a polynomial of up to {count(terms)} terms, past the limit "
            f"of {MAX_TERMS:,} terms or {MAX_EXPONENT_CELLS:,} terms times parameters; "
            "substitute numbers for some parameters first."
        )


class Ring:
    """The polynomials in some parameters. Names never reach FLINT, and elements never change.

    In "degrevlex" the names are taken backwards, so the order of terms reverses a `Polynomial`'s.
    """

    def __init__(self, names: Sequence[str], order: str = "degrevlex") -> None:
        size = len(names)
        places = range(size) if order == "lex" else reversed(range(size))
        self.names, self.places = tuple(names), dict(zip(names, places, strict=True))
        # FLINT keeps every context for ever, so sizes are rounded up to a few.
        step = 1 << max(size.bit_length() - 4, 0)
        self.width = -(-size // step) * step
        self.context: Any = fmpz_mpoly_ctx.get(("x", self.width), order)

    def element(self, terms: Terms) -> Any:
        check_size(len(terms), len(self.names))
        dense = {}
        for monomial, coefficient in terms:
            exponents = [0] * self.width
            for name, exponent in monomial:
                exponents[self.places[name]] = exponent
            dense[tuple(exponents)] = coefficient
        return self.context.from_dict(dense)

    def terms(self, element: Any) -> dict[Monomial, int]:
        places = self.places.items()
        return {
            tuple([(x, int(exponents[i])) for x, i in places if exponents[i]]): int(c)
            for exponents, c in element.terms()
        }

    def take(self, other: "Ring", element: Any) -> Any:
        """An element of another ring, in which only parameters of this one occur."""
        if other is self:
            return element
        moves = {i: self.places[x] for x, i in other.places.items() if x in self.places}
        return element.project_to_context(self.context, moves)

    def over_q(self, element: Any) -> Any:
        return fmpq_mpoly(element, fmpq_mpoly_ctx.from_context(self.context))

    def value(self, element: Any, point: Mapping[str, mpq]) -> mpq:
        degrees, values = element.degrees(), [fmpq()] * self.width
        for name, i in self.places.items():
            check_bits(height(x := point[name]) * int(degrees[i]))
            values[i] = fmpq(int(x.numerator), int(x.denominator))
        result = self.over_q(element)(*values)
        return mpq(int(result.p), int(result.q))


ring_on = lru_cache(maxsize=256)(Ring)
