"""Markov chains beside FLINT's rational matrices. Each row has its own denominator."""

import numpy as np
from flint import fmpq, fmpq_mat
from gmpy2 import mpq

import fiberprod as fp
from tests.benchmarks.harness import benchmark

WITHIN_THREE = {"flint": 0.33}


def shares(counts):
    return [[mpq(n, total) for n in row] for row in counts.tolist() for total in [sum(row)]]


def in_flint(rows):
    return fmpq_mat([[fmpq(int(x.numerator), int(x.denominator)) for x in row] for row in rows])


def from_flint(entries):
    return [mpq(int(x.p), int(x.q)) for x in entries]


def chain(size, total):
    """A start and a step from about `total` counts in each row, in both libraries."""
    random, states = np.random.default_rng(size), fp.FinSet(range(size))
    start, step = (shares(random.poisson(total / size, (rows, size))) for rows in (1, size))
    ours = fp.Dist(start[0], on=states), fp.Kernel.from_matrix(step, states, states)
    return *ours, in_flint(start), in_flint(step)


def binding(size):
    f, k, row, matrix = chain(size, 50 * size)
    return {
        "fiberprod": lambda: list(f.bind(k).values()),
        "flint": (lambda: (row * matrix).entries(), from_flint),
    }


def power(size, total, steps):
    """FLINT reduces every entry, so every entry is read here too."""
    _, k, _, matrix = chain(size, total)

    def ours():
        repeated = k**steps
        return [mass for state in k.dom for mass in repeated(state).values()]

    return {"fiberprod": ours, "flint": (lambda: (matrix**steps).entries(), from_flint)}


@benchmark("`bind` on 200 states", **WITHIN_THREE)
def bind_200():
    return binding(200)


@benchmark("`bind` on 1,000 states", **WITHIN_THREE)
def bind_1000():
    return binding(1000)


@benchmark("`k ** 4` on 200 states", **WITHIN_THREE)
def power_200():
    return power(200, 200, 4)


@benchmark("`k ** 2` on 1,000 states", **WITHIN_THREE)
def power_1000():
    return power(1000, 100, 2)
