"""The Markov combination of many operands over one base (section 4.1).

Over one M every bracketing gives the same values, so this folds from the left.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, pairwise

import attrs

from fiberprod.combinations.arrows import Arrow, S, V
from fiberprod.combinations.combination import Combination, markov
from fiberprod.engine import Rule
from fiberprod.errors import InputTypeError
from fiberprod.sets import Map, Pullback, Surjection, codes
from fiberprod.text import listing, pretty


@attrs.frozen(repr=False)
class WideCombination:
    """What `wide_markov` builds. Its labels nest to the left, as ((i, j), k)."""

    maps: tuple[Map, ...]

    @cached_property
    def _steps(self) -> list[Combination]:
        steps = [markov(*self.maps[:2])]
        for q in self.maps[2:]:
            last = steps[-1].pullback
            steps.append(markov(last.snd >> last.q, q))
        return steps

    @property
    def pullback(self) -> Pullback:
        """The carrier of the result."""
        return self._steps[-1].pullback

    @cached_property
    def legs(self) -> tuple[Surjection, ...]:
        """The projection onto each operand's carrier."""
        ends = pairwise(accumulate((codes.cells(p.dom).width for p in self.maps), initial=0))
        return tuple(
            codes.map_of(Surjection, self.pullback, p.dom, Rule(range(*axes)))
            for p, axes in zip(self.maps, ends, strict=True)
        )

    def __call__(self, *operands: V) -> V:
        if len(operands) != len(self.maps):
            raise InputTypeError(
                f"Got {len(operands)} operands for {len(self.maps)} maps; give one for each."
            )
        joint = operands[0]
        for step, operand in zip(self._steps, operands[1:], strict=True):
            joint = step(joint, operand)
        return joint

    def __rshift__(self, other: Callable[[V], S]) -> Arrow[..., S]:
        return Arrow((self,), None, self.pullback)._then(other, Arrow)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"wide_markov({listing(map(repr, self.maps))})"

    _repr_pretty_ = pretty


def wide_markov(p: Map, q: Map, *more: Map) -> WideCombination:
    """f_i g_j h_l ⋯ / m_k^(n − 1), for n operands with the same aggregate m.

    >>> p, f = fp.Surjection({"a": 1, "b": 1}), fp.Dist({"a": "1/3", "b": "2/3"})
    >>> star = wide_markov(p, p, p)
    >>> star(f, f, f)[("a", "b"), "a"], star(f, f, f).aggregate(star.legs[2]) == f
    (mpq(2,27), True)
    """
    combination = WideCombination((p, q, *more))
    _ = combination.pullback  # Maps that do not fit are refused now, not at the first call.
    return combination
