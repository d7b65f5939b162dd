"""Deals keep keys, and every matching is as likely as any other."""

import math
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiberprod.probability import deal


@given(st.lists(st.sampled_from([0, 1, 2, 300, 2**53 + 1, 2**63 - 1]), max_size=9), st.randoms())
def test_each_unit_gets_a_card_of_its_own_with_its_key(keys, random):
    cards, units = (np.array(random.sample(keys, len(keys)), np.int64) for _ in range(2))
    dealt = deal(units, cards, np.random.default_rng(0))
    assert sorted(dealt) == list(range(len(keys)))
    assert cards[dealt].tolist() == units.tolist()


class Coarse(np.random.Generator):
    """Random words with so few bits that most lines tie."""

    def integers(self, *arguments, **options):
        return super().integers(*arguments, **options) & np.uint64(0xC0000000C0000000)


@pytest.mark.parametrize("kind", [np.random.Generator, Coarse])
@pytest.mark.parametrize("cards", [[0, 0, 0, 0], [1, 0, 1, 0, 1]])
def test_every_matching_is_equally_likely(cards, kind):
    units, deals = sorted(cards), 24_000
    matchings = [p for p in permutations(range(len(cards))) if [cards[n] for n in p] == units]
    dealt = deal(np.tile(units, (deals, 1)), np.array(cards), kind(np.random.PCG64(1)))
    seen, mean = Counter(map(tuple, dealt.tolist())), deals / len(matchings)
    assert sorted(seen) == matchings
    assert all(abs(times - mean) < 4 * math.sqrt(mean) for times in seen.values())


def test_long_lines_are_shuffled_evenly():
    dealt = deal(np.zeros((400, 1000), int), np.zeros(1000, int), np.random.default_rng(2))
    assert (np.sort(dealt) == np.arange(1000)).all()
    assert np.abs(dealt.mean(axis=0) - 499.5).max() < 5 * 289 / 20
