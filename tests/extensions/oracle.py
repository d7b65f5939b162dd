"""The marginal problem as one exact linear program on all cells, by z3; and random problems."""

from functools import partial
from itertools import combinations, product
from random import Random
from typing import NamedTuple

import z3
from gmpy2 import mpq
from toolz import groupby

import fiberprod as fp

ENTRIES = 0, 0, 1, 2, 5, 2**53 + 1, 2**63, mpq(1, 3)
SCOPES = [
    ["ab", "bc", "ca"],
    ["ab", "cb", "cd", "da"],
    ["sa", "sb"],
    ["sab", "sbc", "sca"],
    ["a", "b", "c"],
    ["ab", "bc", "ca", "d"],
]


def table(values, *names, **levels):
    return fp.Vector(values, on=fp.Grid({name: [0, 1] for name in names} | levels))


def pairs(joint):
    return [joint.marginal(*two) for two in combinations(joint.carrier.variables, 2)]


def ring(*chances):
    """Fair bits in a cycle, with the chance that each differs from the next."""
    return [
        table([1 - d, d, d, 1 - d], f"x{n}", f"x{(n + 1) % len(chances)}").normalize()
        for n, d in enumerate(map(mpq, chances))
    ]


def has_margins(joint, tables):
    return all(joint.marginal(*t.carrier.variables) == t for t in tables)


class Problem(NamedTuple):
    tables: list
    within: set | None = None

    @property
    def levels(self):
        return {x: t.carrier.levels(x) for t in self.tables for x in t.carrier.variables}

    @property
    def allowed(self):
        return [
            x for x in product(*self.levels.values()) if self.within is None or x in self.within
        ]

    def under(self, cell, vector):
        row = dict(zip(self.levels, cell, strict=True))
        return tuple(row[name] for name in vector.carrier.variables)

    def extreme(self, event, given=None, sign=1):
        """The greatest of sign · mass, times sign, or None. A ratio is by Charnes and Cooper."""
        x = {cell: z3.Real(f"x{n}") for n, cell in enumerate(self.allowed)}
        scale, solver = z3.Real("scale"), z3.Optimize()

        def mass(cells):
            return z3.Sum([z3.RealVal(0), *(x[cell] for cell in cells if cell in x)])

        solver.add(*(unknown >= 0 for unknown in x.values()))
        solver.add(scale == 1 if given is None else mass(given) == 1)
        for t in self.tables:
            fibers = groupby(partial(self.under, vector=t), x)
            for key, value in t.items():
                solver.add(mass(fibers.get(key, ())) == scale * z3.RealVal(str(value)))
        goal = solver.maximize(sign * mass(event if given is None else event & given))
        return sign * mpq(str(goal.value())) if solver.check() == z3.sat else None

    def bounds(self, event, given=None):
        return self.extreme(event, given, -1), self.extreme(event, given)

    def is_refuted_by(self, certificate):
        terms = zip(certificate, self.tables, strict=True)
        value = sum(c[key] * x for c, t in terms for key, x in t.items())
        sums = (sum(c[self.under(cell, c)] for c in certificate) for cell in self.allowed)
        return value < 0 and all(total >= 0 for total in sums)


def random_problem(seed, entries=ENTRIES):
    """The margins of a table with zeros, each in its own order, and perhaps forbidden cells."""
    random = Random(seed)
    scopes = SCOPES[seed % len(SCOPES)]
    names = dict.fromkeys("".join(scopes))
    grid = fp.Grid({name: range(3 if name == "a" else 2) for name in names})
    values = random.sample(entries, 4)
    joint = fp.Vector([1, *random.choices(values, k=grid.size - 1)], on=grid)
    tables = []
    for scope in scopes:
        shuffled = {x: random.sample(list(grid.levels(x)), grid.levels(x).size) for x in scope}
        tables.append(fp.Vector(joint.marginal(*scope), on=fp.Grid(shuffled)))
    within = {cell for cell in grid if random.random() < 0.8} if random.random() < 0.6 else None
    return Problem(tables, within), random
