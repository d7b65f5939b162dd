"""Texts that a person takes for one, and Python for two.

Two texts look alike if they have one `skeleton`. They are never matched, since they may be meant to
differ, but where taking them for different would change a result in silence, they are refused.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from itertools import chain, islice

from fiberprod.errors import InputValueError
from fiberprod.text import brief, clip

_ARE_MEANT = ContextVar("are_meant", default=False)
_SEARCHED = 100_000  # Labels, for a hint in a message.
_MARKS = str.maketrans("‐‒–—−‘’ʼ“”", "-----'''\"\"")
# Unicode files these under marks and letters, though they show nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u3164\ufe00-\ufe0f]")
_SPACE = re.compile(r"(?<![0-9]) | (?![0-9])")  # 1 1/2 is not 11/2.
# Two characters that are no common word, or a genotype such as AaBb.
_CODE = re.compile(r"(?!no|ja|s[ií]|ok).{0,2}|(?:([a-z])\1)++")


def _visible(text: str) -> str:
    if not text.isprintable():
        text = "".join(
            c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf")
        )
    return _BLANK.sub("", text)


def _unspaced(text: str) -> str:
    words = text.split()
    return words[0] if len(words) == 1 else _SPACE.sub("", " ".join(words))


def _unstopped(text: str) -> str:
    return text if text.endswith("..") or text == "." else text.removesuffix(".")


def _caseless(text: str) -> str:
    folded = text.casefold()
    return text if _CODE.fullmatch(folded) else folded


_STEPS: dict[str, Callable[[str], str]] = {
    "invisible characters": _visible,
    "Unicode form": partial(unicodedata.normalize, "NFKC"),
    "the kind of dash or quote": lambda text: text.translate(_MARKS),
    "spacing": _unspaced,
    "a final stop": _unstopped,
    "case": _caseless,
}


@lru_cache(maxsize=2**15)
def skeleton(text: str) -> str:
    """What is left of a text without the differences that people overlook.

    >>> skeleton(" New  Town."), skeleton("Aa")
    ('newtown', 'Aa')
    """
    if text.isascii() and text.isprintable():  # The earlier steps would change nothing.
        return _caseless(_unstopped(_unspaced(text)))
    return _reduced(text)


def _reduced(text: str, skipped: str | None = None) -> str:
    for cause, step in _STEPS.items():
        if cause != skipped:
            text = step(text)
    return text


def difference(first: str, second: str) -> str:
    r"""A clause that tells two look-alikes apart.

    >>> print(difference("Oslo", "oslo\u200b"))
    'Oslo' and 'oslo\u200b' differ only in invisible characters and case
    """
    causes = [step for step in _STEPS if _reduced(first, step) != _reduced(second, step)]
    shown = f"{brief(first)} and {brief(second)}"
    if not shown.isascii():
        shown += f" (that is, {clip(ascii(first), 200)} and {clip(ascii(second), 200)})"
    return f"{shown} differ only in {' and '.join(causes) or 'Unicode form'}"


def twins(groups: Sequence[Collection[object]]) -> tuple[str, str] | None:
    """Two look-alikes among groups of distinct labels, in time linear in all the labels.

    A group that holds all spellings of a text shows that they are meant to differ.

    >>> twins([["age", "sex"], ["Age"]]), twins([["age", "Age"], ["Age"]])
    (('age', 'Age'), None)
    """
    spellings = _spellings(chain.from_iterable(groups))
    if not spellings:
        return None
    for group in groups:
        for key, held in Counter(skeleton(x) for x in group if isinstance(x, str)).items():
            if held == len(spellings.get(key, ())):
                del spellings[key]
    return _first_pair(spellings)


def twins_among(labels: Iterable[object]) -> tuple[str, str] | None:
    """Two look-alikes among the labels, if there are any."""
    return _first_pair(_spellings(labels))


def _spellings(labels: Iterable[object]) -> dict[str, list[str]]:
    """The skeletons that several of the labels have, each with those labels."""
    firsts: dict[str, str] = {}
    several: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        if isinstance(label, str):
            key = skeleton(label)
            if (first := firsts.setdefault(key, label)) != label:
                several.setdefault(key, [first]).append(label)
    return several


def _first_pair(spellings: dict[str, list[str]]) -> tuple[str, str] | None:
    return next(((texts[0], texts[-1]) for texts in spellings.values()), None)


def check_variables(tables: Sequence[Collection[str]]) -> None:
    """Refuses look-alikes among the variables of tables that are to be joined by name."""
    if (pair := twins(tables)) and not _ARE_MEANT.get():
        raise InputValueError(
            f"The variables {difference(*pair)}, so the tables would not be joined on them; "
            "rename one, to the same name if they are one variable, or else to a distinct one."
        )


@contextmanager
def as_meant() -> Iterator[None]:
    """Suspends `check_variables`, to put together the parts of a value that has all their names."""
    token = _ARE_MEANT.set(True)
    try:
        yield
    finally:
        _ARE_MEANT.reset(token)


def hint(wanted: Iterable[object], known: Iterable[object]) -> str:
    """A sentence to end a message with, if a wanted label is not known but looks like one that is.

    >>> hint(["oslo"], ["Bergen", "Oslo"]), hint(["Bodø"], ["Bergen", "Oslo"])
    (" Note that 'oslo' and 'Oslo' differ only in case.", '')
    """
    texts = [label for label in islice(wanted, _SEARCHED) if isinstance(label, str)]
    if not texts:
        return ""
    present = dict.fromkeys(label for label in islice(known, _SEARCHED) if isinstance(label, str))
    spelt = {skeleton(text): text for text in present}
    for text in texts:
        if text not in present and skeleton(text) in spelt:
            return f" Note that {difference(text, spelt[skeleton(text)])}."
    return ""
