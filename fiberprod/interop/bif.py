"""Bayesian networks from the Bayesian Interchange Format, BIF.

    variable rain { type discrete [ 2 ] { yes, no }; }
    probability ( wet | rain ) { (yes) 0.8, 0.2; default 0.1, 0.9; }

Commas and bars are only separators. The text is read once, from left to right.
"""

import math
import os
import re
from pathlib import Path
from typing import NamedTuple, NoReturn

import attrs

from fiberprod.combinations import network
from fiberprod.errors import FiberprodError, InputValueError, TooLargeError
from fiberprod.interop.files import checked_path
from fiberprod.probability import Dist, Kernel
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.sets import FinSet, Grid
from fiberprod.sets.lookalikes import as_meant, hint
from fiberprod.text import brief, count, decimal, listing

MAX_BYTES = 100_000_000
MAX_CELLS = 10_000_000
TOLERANCE = mpq(1, 10**6)

_TOKEN = re.compile(
    r"""(?: [\s,|]++ | //[^\n]*+ | /\*.*?\*/ )*+
    (?: "(?P<quoted>[^"\n]*+)"
      | (?P<word>(?:[^\s,|;{}()\[\]"/]|/(?![/*]))++)
      | (?P<sign>[;{}()\[\]])
      | (?P<end>\Z)
      | (?P<open>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_PROPERTY = re.compile(r'(?:"[^"\n]*+"|[^;])*+;')
_NUMBER = re.compile(
    r"\+?(?=\.?[0-9])[0-9]{0,99}(?:\.[0-9]{0,400})?(?:[eE][-+]?[0-9]{1,3})?|-0(?:\.0*)?"
)


def read_bif(path: str | os.PathLike[str]) -> Dist:
    """The distribution of a BIF file, on the grid of its variables and levels, in its order.

    Decimals are read exactly. A row whose sum is within 10^-6 of 1 is rescaled to 1.

    >>> path = getfixture("tmp_path") / "coin.bif"
    >>> _ = path.write_text('''variable side { type discrete [ 2 ] { heads, tails }; }
    ...                        probability ( side ) { table 0.4, 0.6; }''')
    >>> fp.read_bif(path)["heads",]
    mpq(2,5)
    """
    reader = _Reader(source := checked_path(path), _text(source))
    variables, blocks = reader.blocks()
    kernels = [_kernel(reader, block, variables) for block in _checked(reader, variables, blocks)]
    with as_meant():  # One file gives all names, so those that look alike are meant to differ.
        try:
            return network(*kernels).marginal(*variables)
        except InputValueError as error:  # Only a cycle is left to find.
            reader.fail(
                next(x.at for x in blocks.values() if brief(x.child) in str(error)), str(error)
            )


def _text(source: Path) -> str:
    with source.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"{source} is past the limit of {count(MAX_BYTES)} bytes; shrink it.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputValueError(
            f"{source}, line {line}: this is not UTF-8; save the file as that."
        ) from None


class _Variable(NamedTuple):
    at: int
    levels: FinSet


class _Entry(NamedTuple):
    at: int
    numbers: list[mpq]


class _Block(NamedTuple):
    """The entries go by the parents' levels, or by the word "table" or "default"."""

    at: int
    child: str
    parents: list[str]
    entries: dict[tuple[str, ...] | str, _Entry]


@attrs.define
class _Reader:
    """The text, with the last token: its kind, its spelling, and where it starts and ends."""

    source: Path
    text: str
    kind: str = ""
    token: str = ""
    at: int = 0
    end: int = 0
    numbers: dict[str, mpq] = attrs.field(factory=dict)

    def fail(self, at: int, message: str, kind: type[FiberprodError] = InputValueError) -> NoReturn:
        line = self.text.count("\n", 0, at) + 1
        raise kind(f"{self.source}, line {line}: {message}") from None

    def advance(self) -> str:
        """Reads a token, and gives its spelling unless it is quoted."""
        match = _TOKEN.match(self.text, self.end)
        assert match is not None
        assert match.lastgroup is not None
        self.kind, self.token = match.lastgroup, match[match.lastgroup]
        self.at, self.end = match.start(self.kind), match.end()
        if self.kind == "open":
            self.fail(self.at, "a comment or a quote starts here and never ends; close it.")
        return "" if self.kind == "quoted" else self.token

    def expected(self, what: str) -> NoReturn:
        found = "the file ends" if self.kind == "end" else f"found {brief(self.token)}"
        self.fail(self.at, f"expected {what}, but {found}; correct the file.")

    def expect(self, token: str) -> None:
        if self.advance() != token:
            self.expected(brief(token))

    def names_until(self, sign: str) -> list[str]:
        names = []
        while self.advance() != sign:
            if self.kind not in ("word", "quoted"):
                self.expected(f"a name or {brief(sign)}")
            names.append(self.token)
        return names

    def entry(self) -> _Entry:
        at, numbers = self.at, []
        while (token := self.advance()) != ";":
            if token not in self.numbers:
                if not _NUMBER.fullmatch(token):
                    self.expected("a probability such as 0.25, or ';'")
                self.numbers[token] = rational(token)
            numbers.append(self.numbers[token])
        return _Entry(at, numbers)

    def statement(self) -> str | None:
        """The first token of the next statement that is no property, or None at a block's end."""
        while (token := self.advance()) in ("property", ";"):
            if token == "property":
                if (match := _PROPERTY.match(self.text, self.end)) is None:
                    self.fail(self.at, "this property never ends; end it with ';'.")
                self.end = match.end()
        return None if token == "}" else token

    def blocks(self) -> tuple[dict[str, _Variable], dict[str, _Block]]:
        variables: dict[str, _Variable] = {}
        blocks: dict[str, _Block] = {}
        while self.kind != "end":
            token, at = self.advance(), self.at
            if token == "network":
                self.names_until("{")
                if self.statement() is not None:
                    self.expected("a property or '}'")
            elif token == "variable":
                if len(names := self.names_until("{")) != 1:
                    self.fail(at, "a variable needs one name; quote it if it has spaces.")
                if variables.setdefault(names[0], _Variable(at, self.levels(names[0]))).at != at:
                    self.fail(at, f"the variable {brief(names[0])} is declared twice; keep one.")
            elif token == "probability":
                block = self.block()
                if blocks.setdefault(block.child, block) is not block:
                    self.fail(at, f"{brief(block.child)} has a second probability block; keep one.")
            elif token in ("{", "}"):  # Other text may stand between blocks.
                self.expected("'network', 'variable' or 'probability' to start a block")
        return variables, blocks

    def levels(self, name: str) -> FinSet:
        if self.statement() != "type":
            self.expected(f"the type of {brief(name)}")
        self.expect("discrete")
        self.expect("[")
        size, at = " ".join(self.names_until("]")), self.at
        self.expect("{")
        levels = self.names_until("}")
        if (
            not levels
            or size.lstrip("0") != str(len(set(levels)))
            or len(set(levels)) < len(levels)
        ):
            self.fail(
                at,
                f"{brief(name)} is to have {brief(size)} different levels, but has "
                f"{brief(levels)}; correct them, and quote a level that has spaces.",
            )
        if self.statement() is not None:
            self.expected("a property or '}'")
        return FinSet(levels)

    def block(self) -> _Block:
        at = self.at
        self.expect("(")
        if not (names := self.names_until(")")) or len(set(names)) < len(names):
            self.fail(at, f"name a variable and then its parents, each once, not {brief(names)}.")
        self.expect("{")
        block = _Block(at, names[0], names[1:], {})
        while (token := self.statement()) is not None:
            if token not in ("table", "default", "("):
                self.expected("a row, 'table', 'default' or '}'")
            key = tuple(self.names_until(")")) if token == "(" else token
            if block.entries.setdefault(key, entry := self.entry()) is not entry:
                self.fail(
                    entry.at, f"{brief(key)} is given twice for {brief(block.child)}; keep one."
                )
        return block


def _checked(
    reader: _Reader, variables: dict[str, _Variable], blocks: dict[str, _Block]
) -> list[_Block]:
    """The block of each variable, once all names are known and all tables will fit."""
    if not variables:
        reader.fail(reader.at, "the file ends without declaring a variable; is it a BIF file?")
    cells = 0
    for block in blocks.values():
        names = [block.child, *block.parents]
        if unknown := [name for name in names if name not in variables]:
            note = hint(unknown, variables)
            reader.fail(block.at, f"{brief(unknown[0])} is no variable; declare it.{note}")
        cells += math.prod(variables[name].levels.size for name in names)
        if cells > MAX_CELLS:
            message = f"the tables pass the limit of {count(MAX_CELLS)} cells; use fewer parents."
            reader.fail(block.at, message, TooLargeError)
    for name, variable in variables.items():
        if name not in blocks:
            reader.fail(variable.at, f"{brief(name)} has no probability block; add one.")
    return [blocks[name] for name in variables]


def _kernel(reader: _Reader, block: _Block, variables: dict[str, _Variable]) -> Kernel:
    dom = Grid({name: variables[name].levels for name in block.parents})
    cod = Grid({block.child: variables[block.child].levels})
    child, entries = brief(block.child), block.entries
    for key, (at, numbers) in entries.items():
        if isinstance(key, tuple) and key not in dom:
            reader.fail(
                at, f"the row {brief(key)} of {child} is no cell of {brief(dom)}; correct it."
            )
        if len(numbers) != (wanted := cod.size * (dom.size if key == "table" else 1)):
            reader.fail(at, f"{brief(key)} of {child} has {len(numbers)} numbers; give {wanted}.")

    def row(n: int, cell: tuple[str, ...]) -> list[mpq]:
        if cell not in entries and (table := entries.get("table")):
            at, numbers = table.at, table.numbers[n :: dom.size]  # The child is slowest.
        elif entry := entries.get(cell) or entries.get("default"):
            at, numbers = entry
        else:
            reader.fail(block.at, f"{child} has no row for {brief(cell)}; add one, or a default.")
        if abs((total := sum(numbers, mpq(0))) - 1) > TOLERANCE:
            place = f" at {listing(map(brief, cell))}" if cell else ""
            reader.fail(
                at,
                f"the row of {child}{place} adds up to {decimal(total)}, "
                f"off from 1 by {decimal(total - 1)}; correct it.",
            )
        return numbers if total == 1 else [x / total for x in numbers]

    return Kernel.from_matrix([row(n, cell) for n, cell in enumerate(dom)], dom, cod)
