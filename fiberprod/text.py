"""Text of bounded length, for messages and reprs, whatever the size of what it describes.

It can be printed in any encoding of the standard output, and under any gmpy2 context.
"""

import reprlib
import sys
from collections.abc import Iterable
from datetime import date, time
from html import escape
from importlib.util import find_spec
from itertools import islice
from typing import Any, TypeVar

import gmpy2

from fiberprod.errors import InputTypeError, MissingPackageError
from fiberprod.rationals import mpq, mpz

LONGEST_INTEGER = 60
_LONGEST_FRACTION = 20
_OF_PANDAS = "Interval", "Period"  # Like dates, they read better as text than as calls.

T = TypeVar("T")

_IN_ASCII = {"≈": "~", "≠": "!=", "≤": "<=", "→": "->", "✓": "ok", "✗": "X"}


def escaped(text: str) -> str:
    """The text, with Python's escape for each character that the standard output cannot encode."""
    if text.isascii():
        return text
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def printable(text: str) -> str:
    """Like `escaped`, but for the library's own sentences, whose signs have spellings in ASCII."""
    spellings = {ord(sign): plain for sign, plain in _IN_ASCII.items() if escaped(sign) != sign}
    return escaped(text.translate(spellings))


def clip(text: str, width: int) -> str:
    """The text, with its middle left out if it is wider than `width`."""
    half = (width - 3) // 2
    return text if len(text) <= width else f"{text[:half]}...{text[-half:]}"


def number(value: object) -> str:
    """A scalar for a sentence. A rational that is too long to take in leads with its decimal.

    >>> number(mpq(3, 4)), number(mpq(2**9000, 3**5678))
    ('3/4', 'about 1.49788 (a fraction of 5,420 digits)')
    """
    if isinstance(value, mpq) and is_long(value):
        return f"about {decimal(value)} ({exact_or_length(value)})"
    return numeral(value)


def is_long(value: object) -> bool:
    """Whether a rational's size cannot be seen at a glance."""
    if not isinstance(value, mpq):
        return False
    return len(str(value)) > (LONGEST_INTEGER if value.denominator == 1 else _LONGEST_FRACTION)


def exact_or_length(value: mpq) -> str:
    """A rational in full if it fits on a line, and otherwise the number of its digits."""
    if len(text := str(value)) <= LONGEST_INTEGER:
        return text
    top, _, bottom = text.lstrip("-").partition("/")
    return f"a fraction of {len(top + bottom):,} digits" if bottom else f"{len(top):,} digits"


def numeral(value: object) -> str:
    """A scalar as a person writes it, with the middle of a long integer left out.

    >>> numeral(mpq(3, 4)), numeral(10**5000)
    ('3/4', '10000000...00000000 (5001 digits)')
    """
    if isinstance(value, mpq):
        top, bottom = numeral(value.numerator), numeral(value.denominator)
        return top if bottom == "1" else f"{top}/{bottom}"
    if not isinstance(value, int | mpz):
        # A proof gives up at the `str` of an indeterminate, but a message may mention one.
        return clip(getattr(value, "for_message", value.__str__)(), 200)
    digits = str(mpz(value))  # Python's own `str` refuses long integers.
    if len(digits) <= LONGEST_INTEGER:
        return digits
    return f"{digits[:8]}...{digits[-8:]} ({len(digits.lstrip('-'))} digits)"


def decimal(value: object, digits: int = 6) -> str:
    """The leading digits of a rational, however small or large it is. Other values give "".

    Below 10^15 every digit before the point is kept.

    >>> decimal(mpq(2, 3)), decimal(mpq(1, 10**400)), decimal(mpq(10**8, 3))
    ('0.666667', '1e-400', '33333333')
    """
    if not isinstance(value, mpq):
        return ""
    with gmpy2.context():
        if 10**digits <= abs(value) < 10**15:
            return str(round(gmpy2.mpfr(value)))
        return f"{gmpy2.mpfr(value):.{digits}g}"


def percent(share: Any) -> str:
    return decimal(100 * share, 4).removesuffix(".0") + "%"


def count(value: int) -> str:
    """A number of things, such as `1,024`."""
    return f"{value:,}" if value < 10**18 else f"about 10^{len(str(mpz(value))) - 1}"


def ordinal(n: int) -> str:
    """A place, counted from 1.

    >>> [ordinal(n) for n in (2, 4, 12, 23)]
    ['second', '4th', '12th', '23rd']
    """
    ending = "th" if n % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return {1: "first", 2: "second", 3: "third"}.get(n, f"{n}{ending}")


class _Repr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = self.maxlist = self.maxset = self.maxfrozenset = self.maxdict = 12
        self.maxtuple = 64
        self.maxstring = self.maxother = 200

    def repr_int(self, x: int, level: int) -> str:
        return numeral(x)


_REPR = _Repr()


def brief(value: object) -> str:
    """The `repr` of a label or argument, shortened if it is long or deeply nested."""
    return escaped(clip(_REPR.repr(value), 300))


def spelling(label: object) -> str:
    """The whole `repr` of a label, but with the members of a frozenset in one order in every run.

    >>> spelling((frozenset("ba"),))
    "(frozenset({'a', 'b'}),)"
    """
    if type(label) is tuple:
        parts = ", ".join(map(spelling, label))
        return f"({parts},)" if len(label) == 1 else f"({parts})"
    if isinstance(label, frozenset) and label:
        return f"frozenset({{{', '.join(sorted(map(spelling, label)))}}})"
    return str(mpz(label)) if type(label) is int else repr(label)


def label_text(label: object) -> str:
    """A label as a cell of a table shows it: plain text has no quotes."""
    if isinstance(label, date | time) or type(label).__name__ in _OF_PANDAS:
        label = str(label)
    is_plain = isinstance(label, str) and label.isprintable() and escaped(label) == label
    return clip(str(label) if is_plain else brief(label), 60)


class Formula(str):
    """A cell that a terminal shows as it is, and a notebook as `latex`."""

    latex: str


def as_html(rows: list[list[str]], remark: str) -> str:
    """A table for a notebook, whose first row is its heading."""
    tags = ["th", *["td"] * len(rows)]
    body = "".join(
        "<tr>" + "".join(f"<{tag}>{_markup(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in zip(tags, rows, strict=False)
    )
    table = f"<table>{body}</table>" if rows else ""
    return f"{table}<p>{_markup(remark)}</p>" if remark else table


def _markup(text: str) -> str:
    if isinstance(text, Formula):
        return rf"\({escape(text.latex)}\)"
    if "$" in text or "\\" in text:  # A notebook would typeset what lies between such signs.
        return f'<span class="tex2jax_ignore mathjax_ignore">{escape(text)}</span>'
    return escape(text)


def pretty(value: object, printer: Any, is_cycle: bool) -> None:
    """A `_repr_pretty_`. Without one, Hypothesis shows an attrs value by its private fields."""
    printer.text(repr(value))


def call(text: str) -> str:
    """A constructor call, in brackets if a part was left out, since it then rebuilds nothing."""
    return f"<{text}>" if "..." in text else text


def listing(texts: Iterable[str], most: int = 5) -> str:
    """The first few texts, joined by commas.

    >>> listing("abc", most=2)
    'a, b, ...'
    """
    first = list(islice(texts, most + 1))
    return ", ".join(first if len(first) <= most else [*first[:most], "..."])


def require_package(name: str) -> None:
    """Refuses to go on without an optional package."""
    if find_spec(name) is None:
        raise MissingPackageError(f"This needs the package {name}; run `pip install {name}`.")


def progress(steps: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """The steps, with a bar on a terminal once they have taken a second."""
    from tqdm import tqdm

    return tqdm(steps, title, total, delay=1, disable=None, leave=False)


def require(value: object, kind: type, role: str) -> None:
    """Refuses a value that is not of the given class, naming the `role` that it was to play."""
    if not isinstance(value, kind):
        is_ours = kind.__module__.startswith("fiberprod")
        remedy = f"; build one with {kind.__name__}(...)" if is_ours else ""
        raise InputTypeError(
            f"{role} must be of type {kind.__name__}, not {type(value).__name__}: {brief(value)}"
            f"{remedy}."
        )
