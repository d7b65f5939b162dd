"""What a value must satisfy beyond the structure of its record.

Anyone can compute a checksum, so a file may hold what no constructor would accept.
"""

from collections import deque
from contextlib import suppress

from fiberprod.combinations import Combination
from fiberprod.errors import TooLargeError
from fiberprod.interop.coded import ensure
from fiberprod.models.model import Model
from fiberprod.models.recipes import Gluing, Mixing
from fiberprod.models.space import Space
from fiberprod.models.space.clock import question
from fiberprod.probability import Kernel
from fiberprod.probability.dist import Dist
from fiberprod.probability.sample import Sample
from fiberprod.probability.vector import Vector
from fiberprod.scalars.symbolic import RationalFunction, equal
from fiberprod.sets import codes
from fiberprod.sets.finset import FinSet
from fiberprod.sets.maps import Bijection, Map
from fiberprod.sets.pullback import Pullback
from fiberprod.text import require

MAX_LISTED = 10_000  # Labels of a projection's codomain, or of a constant model, that are listed.
MAX_NESTED = 50  # Pullbacks in a map's codomain that are checked, from the outside in.
MAX_FACTORS = 2_000  # In all entries of a model that is checked at every point, with repeats.
SECONDS = 1  # For one question about a model.


def lands_in_codomain(p: Map) -> None:
    """Codes can pair any two labels, but a pullback has only the pairs over one metacategory."""
    todo, checked = deque([p]), 0
    while todo and checked < MAX_NESTED:
        p = todo.popleft()
        if isinstance(square := p.cod, Pullback):
            first, second = p >> square.fst, p >> square.snd
            with suppress(TooLargeError):
                ensure(first >> square.p == second >> square.q, "a map lands in its codomain")
            todo += first, second
            checked += 1


def may_project(kind: type[Map], p: Map) -> None:
    """What the sizes say of a map that copies different axes. On grids, they decide."""
    dom, cod = p.dom, p.cod
    if kind is not Map:
        ensure(dom.size >= cod.size, "a surjection is onto")
    if not codes.is_full(dom):
        with suppress(TooLargeError):
            kind(p)
    if kind is Bijection:
        ensure(dom.size == cod.size, "a bijection is one-to-one")


def drawn_from_carrier(sample: Sample) -> None:
    if isinstance(carrier := sample.carrier, Pullback):
        drawn = (label for label, _ in sample.counts().nonzero())
        ensure(all(label in carrier for label in drawn), "a sample lies in its carrier")


def suits(step: object, operands: tuple[Model, ...]) -> None:
    """Refuses what is no step of a model, or has the wrong operands."""
    for operand in operands:
        require(operand, Model, "An operand")
    match step:
        case Combination():
            fits = len(operands) in (2, 3) and isinstance(step.margin, str | None)
        case Gluing():
            fits = len(operands) == 3 if step.margin == "given" else len(operands) >= 2
        case Mixing():
            fits = len(operands) >= 2 and operands[0].carrier == FinSet(range(len(operands) - 1))
        case Kernel():
            fits = type(step) is Kernel and len(operands) == 1
        case _:
            fits = isinstance(step, Map | Space) and len(operands) == 1
    ensure(fits, "the step suits its operands")


@question()
def is_distribution(entries: Vector, space: Space) -> None:
    """At one point of the space, and for short formulas at every point."""
    ensure((point := space.witness()) is not None, "the space has a point")
    if isinstance(entries, Dist) and entries.carrier.size > MAX_LISTED:
        return
    masses = [RationalFunction.of(f) for _, f in entries.nonzero()]
    Dist(dict(enumerate(f.at(point) for f in masses)))
    if sum(abs(e) for f in masses for _, e in f.factors) <= MAX_FACTORS:
        claims = [*(f >= 0 for f in masses), equal(RationalFunction.sum(masses), 1)]
        ensure(all(map(space.implies, claims)), "the entries are a distribution at every point")
