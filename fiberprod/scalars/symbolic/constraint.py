"""Comparisons of rational functions, joined by "and" and "or".

A comparison holds at a point only if both of its sides are defined there.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NoReturn

import attrs

from fiberprod.errors import InputTypeError, TooLargeError, ZeroMassError
from fiberprod.scalars.oracle import current, formally, refuse
from fiberprod.scalars.symbolic.arithmetic import BranchError, reading
from fiberprod.scalars.symbolic.function import RationalFunction, parameters
from fiberprod.scalars.symbolic.names import by_name, renaming
from fiberprod.text import brief, clip, numeral, pretty, require

MAX_NESTING = 50
# A space would let an indeterminate vary, though it stands for one number.
_IN_A_SPACE = "puts a mass into a space or a model"

SIGNS = {
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    "==": frozenset({0}),
    "!=": frozenset({-1, 1}),
    ">=": frozenset({0, 1}),
    ">": frozenset({1}),
}
"""The signs of left − right that each relation allows."""
RELATIONS = {signs: relation for relation, signs in SIGNS.items()}
ANY_SIGN = frozenset({-1, 0, 1})


class Constraint(ABC):
    """A condition on parameters. Build one with `<`, `<=`, `equal` and the like, and `& | ~`.

    >>> (t,) = fp.parameters("t")
    >>> ends = (t <= 0) | ~fp.equal(t, 1)
    >>> ends, ends.holds({"t": 1})
    ((t <= 0) | ~equal(t, 1), False)
    """

    __slots__ = ()

    @abstractmethod
    def comparisons(self) -> Iterator["Comparison"]:
        """The comparisons that it is made of. @private"""

    @abstractmethod
    def map(self, change: Callable[["Comparison"], "Constraint"]) -> "Constraint":
        """The constraint with each comparison changed. @private"""

    @abstractmethod
    def holds(self, point: Mapping[Any, Any]) -> bool:
        """Whether it holds at a point.

        >>> (t,) = fp.parameters("t")
        >>> (t < 1).holds({t: "1/2"})
        True
        """

    @abstractmethod
    def __invert__(self) -> "Constraint":
        """The opposite. Where a side is undefined, neither a comparison nor its opposite holds."""

    @abstractmethod
    def to_data(self) -> list[Any]:
        """Nested lists of strings and small ints, fit for JSON. @private"""

    @staticmethod
    def from_data(data: Any) -> "Constraint":
        """The inverse of `to_data`. @private"""
        with reading("a constraint", data):
            return _read(data, 0)

    @staticmethod
    def all(parts: Iterable["Constraint"]) -> "Constraint":
        """The conjunction, which always holds if there are no parts.

        >>> fp.Constraint.all(x > 0 for x in fp.parameters("s t"))
        (s > 0) & (t > 0)
        """
        return _join("&", parts)

    @staticmethod
    def any(parts: Iterable["Constraint"]) -> "Constraint":
        """The disjunction, which never holds if there are no parts.

        >>> fp.Constraint.any(x > 0 for x in fp.parameters("s t"))
        (s > 0) | (t > 0)
        """
        return _join("|", parts)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that occur in it, sorted."""
        sides = [side for c in self.comparisons() for side in (c.left, c.right)]
        refuse(_IN_A_SPACE, *sides)
        return tuple(sorted({name for side in sides for name in side.parameters}))

    def substitute(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> "Constraint":
        """Replaces parameters by rationals or functions. It holds only where these are defined.

        >>> s, t = fp.parameters("s t")
        >>> (s < t).substitute(t="1/2")
        s < '1/2'
        """
        return self.replaced(by_name("A substitution", values, **named))

    def replaced(self, values: Mapping[str, Any]) -> "Constraint":
        """`substitute` by plain names, whose cost does not grow with `values`. @private"""

        def change(c: Comparison) -> Constraint:
            used = [RationalFunction.of(values[x]) for x in c.parameters if x in values]
            try:
                guards = [guard.left.replaced(values) for guard in defined(c.left, c.right)]
                left, right = (RationalFunction.of(f.replaced(values)) for f in (c.left, c.right))
            except ZeroMassError:
                return Constraint.any([])
            # A pole may cancel, and the sides would no longer show it.
            needed = [*(~equal(f, 0) for f in guards if f._powers), *defined(*used)]
            shown = {p for f in (left, right) for p, e in f._powers.items() if e < 0}
            lost = [guard for guard in needed if _zeros(guard) - shown]
            return Constraint.all([Comparison(left, c.relation, right), *lost])

        return self.map(change)

    def rename(self, names: Mapping[Any, Any]) -> "Constraint":
        """Replaces names by names, all at once.

        >>> (t,) = fp.parameters("t")
        >>> (t > 0).rename({t: "s"})
        s > 0
        """
        return self.replaced({x: parameters([y])[0] for x, y in renaming(names).items()})

    def __and__(self, other: "Constraint") -> "Constraint":
        return _join("&", (self, self._partner(other)))

    def __or__(self, other: "Constraint") -> "Constraint":
        return _join("|", (self, self._partner(other)))

    __rand__, __ror__ = __and__, __or__

    def _partner(self, other: Any) -> Any:
        """Among numbers an inequality is a bool, which may then be joined to an `equal`."""
        if not isinstance(other, bool):
            return other
        oracle = current()
        sides = (side for c in self.comparisons() for side in (c.left, c.right))
        if all(not f._powers or (oracle and oracle.concerns(f)) for f in sides):
            return _join("&" if other else "|", ())
        return other

    def __bool__(self) -> NoReturn:
        raise BranchError(
            f"The constraint {self!r} is neither true nor false by itself; write 0 <= t <= 1 as "
            "(0 <= t) & (t <= 1), or ask a space whether it `implies` the constraint."
        )


@attrs.frozen(repr=False, cache_hash=True)
class Comparison(Constraint):
    """`left relation right`, for one of the relations in `SIGNS`."""

    left: RationalFunction
    relation: str
    right: RationalFunction

    def comparisons(self) -> Iterator["Comparison"]:
        yield self

    def map(self, change: Callable[["Comparison"], Constraint]) -> Constraint:
        refuse(_IN_A_SPACE, self.left, self.right)
        return change(self)

    def holds(self, point: Mapping[Any, Any]) -> bool:
        try:
            gap = self.left.at(point) - self.right.at(point)
        except ZeroMassError:
            return False
        return (1 if gap > 0 else -1 if gap else 0) in SIGNS[self.relation]

    def __invert__(self) -> "Comparison":
        return Comparison(self.left, RELATIONS[ANY_SIGN - SIGNS[self.relation]], self.right)

    def to_data(self) -> list[Any]:
        return [self.relation, self.left.to_data(), self.right.to_data()]

    def __repr__(self) -> str:
        form = {"==": "equal({0}, {2})", "!=": "~equal({0}, {2})"}.get(self.relation, "{} {} {}")
        return form.format(_side(self.left), self.relation, _side(self.right))

    _repr_pretty_ = pretty


@attrs.frozen(repr=False, cache_hash=True)
class Junction(Constraint):
    """All of the parts (`&`), or at least one (`|`)."""

    connective: str
    parts: tuple[Constraint, ...]

    @cached_property
    def depth(self) -> int:
        return 1 + max((c.depth for c in self.parts if isinstance(c, Junction)), default=0)

    def comparisons(self) -> Iterator[Comparison]:
        for part in self.parts:
            yield from part.comparisons()

    def map(self, change: Callable[[Comparison], Constraint]) -> Constraint:
        return _join(self.connective, [part.map(change) for part in self.parts])

    def holds(self, point: Mapping[Any, Any]) -> bool:
        return (all if self.connective == "&" else any)(part.holds(point) for part in self.parts)

    def __invert__(self) -> Constraint:
        return _join("|" if self.connective == "&" else "&", [~part for part in self.parts])

    def to_data(self) -> list[Any]:
        return [self.connective, *(part.to_data() for part in self.parts)]

    def __repr__(self) -> str:
        if not self.parts:
            return "Constraint.all([])" if self.connective == "&" else "Constraint.any([])"
        calls = [isinstance(c, Comparison) and c.relation in ("==", "!=") for c in self.parts[:50]]
        texts = (
            repr(c) if call else f"({c!r})" for c, call in zip(self.parts, calls, strict=False)
        )
        return clip(f" {self.connective} ".join(texts), 400)

    _repr_pretty_ = pretty


class _Settled(int, Constraint):  # type: ignore[misc]
    """An inequality of constant functions in a proof, which may stand for one of numbers.

    So it is a truth value as well as a constraint.
    """

    def comparisons(self) -> Iterator[Comparison]:
        return iter(())

    def map(self, change: Callable[[Comparison], Constraint]) -> Constraint:
        return _join("&" if self else "|", ())

    def holds(self, point: Mapping[Any, Any]) -> bool:
        return bool(self)

    def __invert__(self) -> "_Settled":
        return _Settled(not self)

    def to_data(self) -> list[Any]:
        return ["&" if self else "|"]


def compared(left: RationalFunction, relation: str, right: RationalFunction) -> Any:
    """An inequality as a constraint; in a proof, as the truth value that numbers would give."""
    comparison = Comparison(left, relation, right)
    if oracle := current():
        if oracle.concerns(left) or oracle.concerns(right):
            return oracle.has_sign(left - right, relation)
        if not (left._powers or right._powers):
            return _Settled(comparison.holds({}))
    return comparison


def checked(constraint: Any) -> Constraint:
    """Refuses what is not a constraint."""
    if not isinstance(constraint, Constraint):
        raise InputTypeError(
            f"{brief(constraint)} is not a constraint; write an inequality in parameters, or "
            "equal(a, b), since a == b gives a plain bool."
        )
    return constraint


def parts_of(constraint: Constraint, connective: str) -> tuple[Constraint, ...]:
    """What the connective joins in the constraint: the constraint itself, if nothing."""
    if isinstance(constraint, Junction) and constraint.connective == connective:
        return constraint.parts
    return (constraint,)


def _join(connective: str, parts: Iterable[Constraint]) -> Constraint:
    require(parts, Iterable, "The list of constraints")
    listed = [c for part in parts for c in parts_of(checked(part), connective)]
    with formally():
        flat = tuple(dict.fromkeys(listed))
    if len(flat) == 1:
        return flat[0]
    joined = Junction(connective, flat)
    _check_nesting(joined.depth)
    return joined


def _check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise TooLargeError(f"`&` and `|` alternate more than {MAX_NESTING} deep; flatten them.")


def _read(data: Any, depth: int) -> Constraint:
    _check_nesting(depth)
    head, *rest = data
    if head in ("&", "|"):
        return _join(head, [_read(part, depth + 1) for part in rest])
    left, right = map(RationalFunction.from_data, rest)
    return Comparison(left, RELATIONS[SIGNS[head]], right)


def _side(f: RationalFunction) -> str:
    return repr(f if f._powers or f.constant.denominator == 1 else numeral(f.constant))


def _zeros(guard: Comparison) -> set[object]:
    return {p for p, exponent in guard.left._powers.items() if exponent > 0}


def defined(*functions: RationalFunction) -> list[Comparison]:
    """The conditions under which all of the functions have values."""
    divisors = (p for f in functions if min(f._powers.values(), default=0) < 0 for p in f.factors)
    return list(dict.fromkeys(~equal(p, 0) for p, exponent in divisors if exponent < 0))


def equal(left: Any, right: Any) -> Comparison:
    """The constraint that two functions or numbers are equal. `~equal(a, b)` says they differ.

    >>> a, b = fp.parameters("a b")
    >>> fp.equal(a + b, 1).holds({"a": "1/4", "b": "3/4"})
    True
    """
    return Comparison(RationalFunction.of(left), "==", RationalFunction.of(right))
