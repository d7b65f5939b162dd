"""Populations of whole units."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chisquare

import fiberprod as fp
from fiberprod.extensions import populations
from tests.extensions.oracle import has_margins, pairs, random_problem, table

BALANCED = [table([1, 1, 1, 1], *two) for two in combinations("abcd", 2)]


@pytest.mark.parametrize("seed", range(12))
def test_margins_and_forbidden_cells(seed):
    problem, _ = random_problem(seed, entries=(0, 1, 2, 5, 40))
    if problem.extreme(set()) is None:
        with pytest.raises(fp.NoExtensionError):
            fp.populate(*problem.tables, within=problem.within)
    else:
        people = fp.populate(*problem.tables, within=problem.within, seed=seed)
        assert has_margins(people.counts(), problem.tables)
        assert set(people) <= set(problem.allowed)
        assert people == fp.populate(*problem.tables, within=problem.within, seed=seed)


def test_every_population_of_an_acyclic_family_is_equally_likely():
    tables, rng = [table([1, 1, 0, 1], *"sa"), table([1, 1, 1, 0], *"bs")], np.random.default_rng(1)
    seen = Counter(tuple(fp.populate(*tables, seed=rng)) for _ in range(200))
    assert len(seen) == 6 * 2
    assert chisquare(list(seen.values())).pvalue > 1e-4


def test_counts_stay_near_the_extension():
    counts = np.random.default_rng(0).integers(9, size=(4, 4, 4))
    tables = pairs(table(counts, **dict.fromkeys("abc", range(4))))
    assert max(map(abs, (fp.populate(*tables, seed=0).counts() - fp.extend(*tables)).values())) < 2


def test_fractions_only(monkeypatch):
    with pytest.raises(fp.InconsistentError, match="whole") as caught:
        fp.populate(*BALANCED)
    assert type(caught.value) is fp.InconsistentError
    monkeypatch.setattr(populations, "MAX_SECONDS", 0)
    with pytest.raises(fp.UndecidedError):
        fp.populate(*(table([2, 2, 2, 2], *two) for two in combinations("abcdefgh", 2)))


def test_nobody():
    assert len(fp.populate(*(0 * t for t in BALANCED))) == 0


def test_refusals():
    with pytest.raises(fp.InputValueError, match=r"Table 2 has 3/2 at \(0,\)"):
        fp.populate(table([3, 1], "a"), table(["3/2", "5/2"], "b"))
    with pytest.raises(fp.TooLargeError, match="population"):
        fp.populate(table([2**63, 1], "a"))
    with pytest.raises(fp.InputTypeError, match="seed"):
        fp.populate(table([3, 1], "a"), seed="1")
