"""The one gate through which numbers enter.

Whatever denotes one rational exactly becomes an `mpq`. A float does not: 0.1 is not 1/10.
"""

import numbers
import re
from decimal import Decimal
from typing import Any

import numpy as np

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.field import FieldElement, Scalar
from fiberprod.text import brief

MAX_EXPONENT = 100_000

# gmpy2's own parser reads "1 1/2" as 11/2 and "1e2x" as 100.
_DIGITS = r"[0-9]++(?:_[0-9]++)*+"
_SPELLING = re.compile(
    rf"""(?P<sign>[-+]?)
    (?: (?P<top>{_DIGITS}) \s*+ / \s*+ (?P<bottom>{_DIGITS})
      | (?=\.?[0-9]) (?P<whole>{_DIGITS})? (?:\.(?P<part>{_DIGITS})?)?
        (?:[eE](?P<power>[-+]?[0-9]+))?
    )""",
    re.VERBOSE,
)


def rational(value: Any) -> mpq:
    """The rational that `value` denotes.

    >>> rational("3/4"), rational("1e-3"), rational(Decimal("0.15"))
    (mpq(3,4), mpq(1,1000), mpq(3,20))
    """
    if type(value) in (int, mpq, mpz):
        return mpq(value)
    if isinstance(value, str | Decimal):
        return _parse(str(value))
    if isinstance(value, bool | np.bool_):
        raise InputTypeError(f"the bool {value} is not a number; write {int(value)} instead.")
    if isinstance(value, numbers.Rational) and not isinstance(value, np.timedelta64):
        return mpq(int(value.numerator), int(value.denominator))
    if isinstance(value, float | np.floating):
        remedy = f'write "{value}" instead' if np.isfinite(value) else "give a finite number"
        raise InputTypeError(f"the float {value} is not exact; {remedy}.")
    raise InputTypeError(
        f'{brief(value)} is not an exact number; give an int, an mpq or a string such as "3/4".'
    )


def scalar(value: Any) -> Scalar:
    """Like `rational`, but an element of a larger field passes as it is."""
    return value if type(value) is mpq or isinstance(value, FieldElement) else rational(value)


def natural(value: Any, role: str) -> int:
    """A whole number that is at least 0, such as a size."""
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, numbers.Integral):
        raise InputTypeError(f"{role} must be an int, not {brief(value)}.")
    if value < 0:
        raise InputValueError(f"{role} must be at least 0, not {brief(value)}.")
    return int(value)


def _parse(text: str) -> mpq:
    match = _SPELLING.fullmatch(text.strip())
    if match is None:
        raise InputValueError(
            f'{brief(text)} does not spell a number; write it like "3/4", "0.15" or "1e-3".'
        )
    sign, top, bottom, whole, part, power = (group.replace("_", "") for group in match.groups(""))
    if top:
        if not mpz(bottom, 10):
            raise InputValueError(f"{brief(text)} divides by zero; give a nonzero denominator.")
        size = mpq(mpz(top, 10), mpz(bottom, 10))
    else:
        exponent = mpz(power.lstrip("+") or "0", 10)
        if abs(exponent) > MAX_EXPONENT:  # GMP aborts the process when it runs out of memory.
            raise TooLargeError(
                f"the exponent of {brief(text)} is past the limit of ±{MAX_EXPONENT:,}; "
                "rescale the numbers."
            )
        size = mpq(10) ** (exponent - len(part)) * mpz(whole + part, 10)
    return -size if sign == "-" else size
