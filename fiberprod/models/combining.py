"""The Markov combination of parametric models (Definition 7.2, Algorithm 39).

The formula is that of vectors. What is added here is that margins are read on a space: they may
agree, or vanish, at some of its points or at all of them.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_

from fiberprod.combinations import Combination, glued
from fiberprod.errors import InconsistentError, TooLargeError, ZeroMassError
from fiberprod.models.formulas import Formulas, nonempty, scalars, spelled, summable
from fiberprod.models.reciprocals import agree, divides, parting, symbol, value_at, vanishes
from fiberprod.models.space import Point, Space
from fiberprod.models.space.shortcuts import narrowed, shortened, unsettled
from fiberprod.probability import Keep, Margin, Vector, differences, formula, gaps, indicator, parts
from fiberprod.scalars.arrays import array
from fiberprod.scalars.symbolic import RationalFunction
from fiberprod.sets import FinSet, Pullback, recoding

MAX_GUARD_TERMS = 5_000

_ROLES = "first operand", "second operand", "margin"


def common_space(spaces: Iterable[Space], *, check: bool = True) -> Space:
    """The points at which all of some models are valid."""
    space = reduce(and_, spaces)
    return nonempty(space, "The operands are never valid at the same point") if check else space


def combined(star: Combination, operands: Sequence[Formulas], *, check: bool) -> Formulas:
    """The combination of two operands, perhaps under a third as the margin."""
    meeting, square = _Meeting(operands, check), star.pullback
    f, g = meeting.margins(square)
    first, second, *given = meeting.vectors
    w = meeting.weights(f, g, Margin.given(*given) if given else star.margin)  # type: ignore[arg-type]
    if meeting.has_poles:  # They must cancel before any sum is rewritten.
        second = parts.tabulated(Vector(second, on=square.q.dom) * w.pull(square.q))
        w = indicator(w)
    joint = formula.combine(square, first, second, summable(w, meeting.divisors, meeting.space))
    return meeting.result(joint)


def glued_formulas(operands: Sequence[Formulas], margin: str | None, *, check: bool) -> Formulas:
    """The result of `glue`. If `margin` is "given", it is the last operand."""
    meeting = _Meeting(operands, check)
    tables = list(meeting.vectors)
    kept = tables.pop() if margin == "given" else margin
    return meeting.result(glued(tables, kept, meeting.weights))  # type: ignore[arg-type]


def agreement(square: Pullback, operands: Sequence[Formulas]) -> Space:
    """The equations that make two models consistent, after checking that some point meets them."""
    meeting = _Meeting(operands, check=True)
    f, g = meeting.margins(square)
    # Both margins sum to 1, so the last equation follows from the others.
    pairs = list(zip(*meeting.masses(square.p.cod, f, g), strict=True))[:-1]
    equations = Space(agree(a, b, meeting.divisors) for a, b in pairs)
    if (meeting.space & equations).is_empty:
        raise meeting.inconsistency(
            "The models are consistent at no point; for one, {}. Use upper_markov, which keeps "
            "either margin.",
            (f, g),
            meeting.space.witness() or {},
        )
    return equations


class _Meeting:
    """Operands on their common space. It gathers the symbols and conditions that links need.

    Without `check`, the operands are known to have a common point and to be consistent.
    """

    def __init__(self, operands: Sequence[Formulas], check: bool) -> None:
        spaces = [x.space for x in operands]
        self.space = common_space(spaces, check=check)
        self.divisors = {name: m for x in operands for name, m in x.divisors.items()}
        self.vectors = [summable(x.vector, self.divisors, self.space) for x in operands]
        self.check, self.has_poles = check, False
        self._spaces = dict(zip(map(id, self.vectors), spaces, strict=True))
        self._masses: dict[Margin, list[RationalFunction]] = {}
        self._guards: list[tuple[RationalFunction, RationalFunction]] = []  # Weight and divisor.

    def margins(self, square: Pullback) -> list[Margin]:
        """The margins of the first two operands. They can be long, so they are summed on demand."""
        sides = list(zip(_ROLES, self.vectors, (square.p, square.q), strict=False))
        for role, vector, leg in sides:
            recoding(vector.carrier, leg.dom, f"The {role}'s carrier and the domain of its map")
        return [Margin.of(*side) for side in sides]

    def result(self, joint: Vector) -> Formulas:
        """The entries, on the part of the space where rule Z succeeds."""
        guards = [vanishes(h) | ~vanishes(m) for h, m in self._guards]
        space = narrowed(self.space, guards) if guards else self.space
        return Formulas(joint, self.divisors, space)

    def weights(self, f: Margin, g: Margin, margin: Margin | Keep | None) -> Vector:
        """The factor w, from margins that are safe to divide by at every point."""
        base = g.find()[1].cod
        if isinstance(margin, Margin):
            first, second = self._divisor(base, f, margin), self._divisor(base, g, margin, True)
            # The guards leave out the points at which an empty block has weight.
            blocks = zip(*self.masses(base, margin), first, second, strict=True)
            h = _read(base, [mass if a and b else 0 * mass for mass, a, b in blocks])
            return formula.block_weights(_read(base, first), _read(base, second), h)
        if margin == "second":
            m = self._divisor(base, f, g)
        elif margin == "first":
            m = self._divisor(base, g, f, True)
        else:
            if self.check:
                self._require_consistent(base, f, g)
            m = self._divisor(base, g, None, True)
        # The kept margin does not enter w, and on the space it vanishes wherever m does.
        read = _read(base, m)
        return formula.block_weights(read, read, margin)

    def masses(self, base: FinSet, *margins: Margin) -> list[list[RationalFunction]]:
        """Each margin, in the order of the base."""
        for margin in margins:
            if margin not in self._masses:
                sums = parts.entries_of(Vector(margin.masses, on=base))
                self._masses[margin] = shortened(self.space, list(map(RationalFunction.of, sums)))
        return [list(self._masses[margin]) for margin in margins]

    def _divisor(
        self, base: FinSet, margin: Margin, weight: Margin | None, may_cancel: bool = False
    ) -> list[RationalFunction]:
        """For each block its mass m, if that cancels or is never zero, and else 1/m⁺."""
        (masses,) = self.masses(base, margin)
        risky = {k: m for k, m in enumerate(masses) if any(e > 0 for e in m.powers.values())}
        cancelling = _cancelling(margin, risky) if may_cancel and risky else set()
        self.has_poles |= bool(cancelling)
        asked = set(risky) - cancelling if weight is None else range(len(masses))
        needs = {k: ~vanishes(masses[k]) for k in sorted(asked)}
        own = self._spaces.get(id(margin.find()[0]), self.space)
        unknown = set(unsettled(own, needs.values()) if needs else ())
        doubtful = [k for k, need in needs.items() if need in unknown]
        if doubtful and weight is not None:
            self._guard(base, weight, {k: masses[k] for k in doubtful})
        for k in doubtful:
            if k in risky and k not in cancelling:
                plus = symbol(masses[k])
                self.divisors[plus.parameters[0]], masses[k] = masses[k], 1 / plus
        return masses

    def _guard(self, base: FinSet, weight: Margin, doubtful: dict[int, RationalFunction]) -> None:
        """Demands of each block that its divisor is not zero, or that it has no weight."""
        operand = weight.find()[0]
        if weight.owner == _ROLES[0] and any(operand is x for x in self.vectors[1:]):
            # `glued` offers a table first, which may have weight where the joint has none.
            raise ZeroMassError("A block may be empty, so the joint's own margin is needed.")
        (weights,) = self.masses(base, weight)
        for k, m in doubtful.items():
            if (h := weights[k]) != m:
                _check_length(h, m)
                self._guards.append((h, m))

    def _require_consistent(self, base: FinSet, f: Margin, g: Margin) -> None:
        for a, b in zip(*self.masses(base, f, g), strict=True):
            if a != b and (point := parting(a, b, self.divisors, self.space)) is not None:
                raise self.inconsistency(
                    "The models are not meta-consistent; {}. Use lower_markov for the points "
                    "where the margins agree, or left_markov or right_markov to keep one.",
                    (f, g),
                    point,
                )

    def inconsistency(self, text: str, margins: Sequence[Margin], at: Point) -> InconsistentError:
        """The error that shows two margins at a point at which they differ."""
        base = margins[0].masses.carrier
        f, g = (
            Vector([value_at(mass, self.divisors, at) for mass in masses], on=base)
            for masses in self.masses(base, *margins)
        )
        differing, place = differences(f, g), f"at {spelled(at)}: " if at else ""
        return InconsistentError(text.format(place + gaps(differing)), differing)


def _read(base: FinSet, masses: Sequence[RationalFunction]) -> Margin:
    return Margin.given(parts.from_entries(base, scalars(masses)))


def _cancelling(margin: Margin, masses: dict[int, RationalFunction]) -> set[int]:
    """The blocks of a table whose entries all have the mass as a factor, so 0/0 is no risk."""
    operand, leg = margin.find()
    if not parts.is_table(operand):
        return set()
    positions = parts.from_entries(leg.cod, array(range(leg.cod.size)))
    blocks = set(masses)
    for entry, k in zip(*parts.nonzero_entries(operand, positions.pull(leg)), strict=True):
        if k in blocks and not divides(masses[k], RationalFunction.of(entry)):
            blocks.remove(k)
    return blocks


def _check_length(*masses: RationalFunction) -> None:
    if any(p.size > MAX_GUARD_TERMS for m in masses for p in m.powers):
        raise TooLargeError(
            f"Saying where rule Z succeeds takes a margin of more than {MAX_GUARD_TERMS:,} terms; "
            "restrict the operands to positive margins, as `f.restrict([f[x] > 0 for x in f])` "
            "does, or evaluate them before combining."
        )
