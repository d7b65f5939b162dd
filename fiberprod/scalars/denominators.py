"""Common denominators, where they are not far longer than the fractions themselves.

A product of matrices of fractions is one of integers, once each row of the first and each column of
the second is *cleared*: put over one denominator.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fiberprod.rationals import lcm, mpz
from fiberprod.scalars.integers import WORD, Array, Integers, Layout, matrices, objects

_SHORT = 4096
_SPARE_BITS = 2**22  # What a common denominator may add to a whole array.


class Fractions(NamedTuple):
    """Numerators, and positive denominators that broadcast to them."""

    top: Integers
    bottom: Integers


def multipliers(bottom: Integers, entries: int) -> tuple[Integers, int] | None:
    """What takes each denominator to their least common multiple, and that multiple."""
    bottoms = bottom.values
    if bottoms.size > _SHORT and bottom.bound < WORD:
        distinct, places = np.unique(bottoms, return_inverse=True)
    else:
        distinct, places = bottoms.ravel(), None
    spare = max(64, _SPARE_BITS // max(entries, 1))
    if (common := _common_multiple(distinct.tolist(), spare)) is None:
        return None
    if (whole := int(common)) < WORD > bottom.bound:
        return Integers(whole // bottoms, whole), whole
    quotients = whole // distinct.astype(object)
    quotients = quotients if places is None else quotients[places]
    return Integers(quotients.reshape(bottoms.shape), max(whole, WORD)), whole


def contract(a: Fractions, left: Layout, b: Fractions, right: Layout) -> Fractions | None:
    """The entries of the products of two stacks of matrices, unless clearing them is too costly."""
    a, b = _laid(a, left), _laid(b, right)
    if a.top.values.size > b.top.values.size:
        first, second = _cleared_into(a, 2, b)
    else:
        second, first = _cleared_into(b, 1, a)
    if first is None or second is None:
        return None
    top = first.top.contract(((), (), left[2]), second.top, ((), (), right[2]))
    bottom = first.bottom * second.bottom
    return Fractions(top, Integers(bottom.values.ravel(), bottom.bound))


def _laid(fractions: Fractions, layout: Layout) -> Fractions:
    size = math.prod(layout[2])
    return Fractions(
        *[Integers(matrices(np.broadcast_to(x.values, size), layout), x.bound) for x in fractions]
    )


def _cleared_into(
    larger: Fractions, axis: int, smaller: Fractions
) -> tuple[Fractions | None, Fractions | None]:
    """Both stacks cleared along the summed axis, which for the larger is `axis`.

    In a kernel each row has its own denominator, and the sum runs over the rows. Those
    denominators go to the smaller operand, so that only its entries grow long.
    """
    other_axis, bottoms = 3 - axis, larger.bottom.values
    cleared = _cleared(smaller, other_axis)
    if cleared and 1 < larger.bottom.bound < WORD and bottoms.size > _SHORT:
        lines = np.lcm.reduce(bottoms, other_axis, keepdims=True)  # It may wrap.
        if lines.min() > 0 and not (lines % bottoms).any():
            spare = max(2**13, _SPARE_BITS * 64 // smaller.top.values.size)
            if common := _common_multiple(lines.ravel().tolist(), spare):
                shares = Integers.of(int(common) // lines.swapaxes(1, 2).astype(object))
                shape = list(lines.shape)
                shape[axis], shape[other_axis] = 1, bottoms.shape[other_axis]
                whole = Integers.of(np.full(shape, int(common), object))
                own = larger.top * Integers.of(lines // bottoms)
                return Fractions(own, whole), Fractions(cleared.top * shares, cleared.bottom)
    return _cleared(larger, axis), cleared


def _cleared(fractions: Fractions, axis: int) -> Fractions | None:
    """The matrices over one denominator for each line along an axis."""
    bottoms: Array = fractions.bottom.values
    if bottoms.shape[axis] == 1:
        return fractions
    lines = np.moveaxis(bottoms, axis, 2)
    multiples = [_common_multiple(x, 2**13) for matrix in lines.tolist() for x in matrix]
    if None in multiples:
        return None
    common = np.expand_dims(objects(multiples).reshape(lines.shape[:2]), axis)
    return Fractions(fractions.top * Integers.of(common // bottoms), Integers.of(common))


def _common_multiple(numbers: list[Any], spare_bits: int) -> mpz | None:
    """The least common multiple, unless it is far longer than the numbers."""
    distinct, common = set(numbers), mpz(1)
    if len(distinct) <= 64 <= spare_bits // max(distinct, default=1).bit_length():
        return lcm(1, *distinct)
    affordable = 2 * max(distinct, default=1).bit_length() + spare_bits
    for number in distinct:
        if (common := lcm(common, number)).bit_length() > affordable:
            return None
    return common
