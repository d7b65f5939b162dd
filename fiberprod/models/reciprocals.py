"""Rule Z inside formulas.

Where a margin m may vanish, f_i g_j / m is not the value of a cell. So a model multiplies instead
by a symbol m⁺, which stands for 1/m where m is not zero and for 0 where it is. Formulas in these
symbols are right at every point, and the symbols are resolved only to show a formula or to decide
a question. Two facts keep that cheap:

- A mass is a sum of non-negative terms that vanish with their m, so setting m⁺ = 1 keeps its zeros.
- A cell is at most its block's weight, so a model is continuous on its space.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeAlias

from fiberprod.errors import TooLargeError, UndecidedError, ZeroMassError
from fiberprod.models.space import Point, Space
from fiberprod.models.space.clock import question, tick
from fiberprod.models.space.shortcuts import branches, is_any_between, is_flat
from fiberprod.models.space.signs import FALSE, condition
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import (
    Constraint,
    Monomial,
    RationalFunction,
    as_function,
    expand,
    parameters,
)

MAX_CASES = 4096
_FEW, _SHORT = 8, 64  # A sum with more symbols or terms is not searched for what cancels.

Divisors: TypeAlias = Mapping[str, RationalFunction]
"""The m of each symbol m⁺. It may hold symbols that come earlier."""

_MARK = "\0"


def symbol(margin: RationalFunction) -> RationalFunction:
    """m⁺, which is the same symbol wherever the same m occurs."""
    digest = hashlib.blake2b(ascii(margin.to_data()).encode(), digest_size=16)
    return parameters([_MARK + digest.hexdigest()])[0]


def _symbols(f: RationalFunction) -> list[str]:
    return [name for name in f.parameters if name.startswith(_MARK)]


def vanishes(mass: RationalFunction) -> Constraint:
    """The condition that a mass of a model is zero."""
    return condition(mass.replaced(dict.fromkeys(_symbols(mass), 1)), "==")


def needed(functions: Iterable[RationalFunction], divisors: Divisors) -> Divisors:
    """The divisors that the functions depend on, directly or not."""
    names = {name for f in functions for name in _symbols(f)}
    for name in reversed(list(divisors) if names else ()):
        if name in names:
            names.update(_symbols(divisors[name]))
    return {name: m for name, m in divisors.items() if name in names} if names else {}


def value_at(f: RationalFunction, divisors: Divisors, point: Point) -> Scalar:
    """The value of a mass at a point of its space."""
    point = dict(point)
    for name, margin in needed([f], divisors).items():
        point[name] = 1 / m if (m := margin.at(point)) else m
    return f.at(point)


def divides(m: RationalFunction, f: RationalFunction) -> bool:
    """Whether f / m has no pole that f lacks."""
    return all(f.powers.get(p, 0) >= e for p, e in m.powers.items() if e > 0)


def cancelled(f: RationalFunction, divisors: Divisors, space: Space) -> RationalFunction:
    """f with x for each x·m·m⁺ in it in which x evidently vanishes wherever m does.

    A bare m·m⁺ stays. It may be a whole mass, which is 1 at some points and 0 at others.
    """
    names = _symbols(f) if divisors else []
    if len(names) > _FEW or sum(p.size for p in f.powers) > _SHORT:
        return f
    for name in names:
        m, (plus,), by_power = divisors[name], parameters([name]), _coefficients(f, name)
        quotients = {n: c / m for n, c in by_power.items() if n and divides(m, c)}
        if shorter := {n: x for n, x in quotients.items() if _vanishes_with(x, m, space)}:
            kept = [c * plus**n for n, c in by_power.items() if n not in shorter]
            f = RationalFunction.sum([*kept, *(x * plus ** (n - 1) for n, x in shorter.items())])
    return f


def _coefficients(f: RationalFunction, name: str) -> dict[int, RationalFunction]:
    """The coefficient of each power of a symbol, unless f divides by it or would swell."""
    own = {p: e for p, e in f.powers.items() if name in p.names}
    if any(e < 0 for e in own.values()) or sum(e for p, e in own.items() if p.size > 1) > 2:
        return {}
    rest = f / RationalFunction.from_powers(mpq(1), own)
    terms: dict[int, dict[Monomial, int]] = defaultdict(dict)
    for monomial, c in expand(own):
        exponents = dict(monomial)
        n = exponents.pop(name, 0)
        terms[n][tuple(exponents.items())] = c
    return {n: rest * RationalFunction.from_terms(x) for n, x in terms.items()}


def _vanishes_with(x: RationalFunction, m: RationalFunction, space: Space) -> bool:
    if divides(m, x):
        return True
    plain = {p: e for p, e in x.powers.items() if not any(n.startswith(_MARK) for n in p.names)}
    if not plain or _symbols(m):
        return False
    factors = [sign * as_function(p) for p, e in plain.items() if e > 0 for sign in (1, -1)]
    return is_any_between(space, [RationalFunction.from_powers(x.constant, plain), *factors], m)


def typical(divisors: Divisors, space: Space) -> dict[str, RationalFunction]:
    """1/m for each symbol, or 0 if m is zero on the whole space."""
    zeros = {name: vanishes(margin) for name, margin in divisors.items()}
    empty = set()
    # 1/m is right wherever m is not zero, even if that should be nowhere.
    with suppress(UndecidedError), question():
        some, point = Constraint.any(zeros.values()), space._witness
        if point is None or (some.holds(point) and space.implies(some)):
            empty = {name for name, is_zero in zeros.items() if space.implies(is_zero)}
    values: dict[str, RationalFunction] = {}
    for name, margin in divisors.items():
        m = RationalFunction.of(0 if name in empty else margin.replaced(values))
        values[name] = 1 / m if m else m
    return values


def agree(f: RationalFunction, g: RationalFunction, divisors: Divisors) -> Constraint:
    """The condition that two masses are equal, by cases on which margins vanish."""
    cases: list[tuple[list[Constraint], RationalFunction]] = [([], f - g)]
    for name, margin in reversed(list(needed([cases[0][1]], divisors).items())):
        is_zero, split = vanishes(margin), []
        for known, gap in cases:
            tick()
            if name not in gap.parameters:
                split.append((known, gap))
                continue
            for case, value in (~is_zero, 1 / margin), (is_zero, 0):
                with suppress(ZeroMassError):  # A later margin was taken to be nonzero, but is not.
                    split.append(([*known, case], gap.replaced({name: value})))
        if len(cases := split) > MAX_CASES:
            raise TooLargeError(
                f"Comparing two masses takes more than {MAX_CASES:,} cases of margins that may be "
                "zero; restrict the models to where their margins are positive."
            )
    parts = ((known, condition(gap, "==")) for known, gap in cases)
    return Constraint.any(Constraint.all([*known, c]) for known, c in parts if c != FALSE)


@question()
def parting(
    f: RationalFunction, g: RationalFunction, divisors: Divisors, space: Space
) -> Point | None:
    """A point of the space at which two masses differ, if there is one."""
    if f == g:
        return None
    divisors = needed([f, g], divisors)
    if divisors and is_flat(space):
        values = typical(divisors, space)
        f, g = f.replaced(values), g.replaced(values)
        zeros = [vanishes(divisors[name]) for name, value in values.items() if value]
        return space.counterexample(Constraint.any([condition(f - g, "=="), *zeros]))
    return space.counterexample(agree(f, g, divisors))


@question()
def image_dimension(masses: list[RationalFunction], divisors: Divisors, space: Space) -> int:
    """The greatest dimension of the image, over the patterns of margins that vanish."""
    divisors = needed(masses, divisors)
    best, todo, seen = -1, [space], set[Space]()
    while todo and best < len(masses) - 1:
        if (part := todo.pop()).is_empty:
            continue
        if divisors and (parts := branches(part)):
            todo += parts
            continue
        values = typical(divisors, part)
        zeros = [vanishes(divisors[name]) for name, value in values.items() if value]
        inside = part if (flat := is_flat(part)) else Space([part, *(~zero for zero in zeros)])
        best = max(best, inside.image_dimension([f.replaced(values) for f in masses]))
        if not flat:
            faces = [face for zero in zeros if (face := part & zero) not in seen]
            seen.update(faces)
            todo += [face for face in faces if face.dimension > best]
    return best
