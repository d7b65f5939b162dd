"""The entrywise minimum, against `min`."""

import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.probability import minimum

TOPS = st.sampled_from([0, 1, -1, 2**53 + 1, 2**63 - 1, 2**63, -(2**63)])
NUMBERS = st.builds(mpq, TOPS, st.sampled_from([1, 3, 2**61 - 1]))
CELLS = st.dictionaries(st.tuples(st.integers(0, 2), st.integers(0, 2)), NUMBERS)


@given(CELLS, CELLS, st.sampled_from([3, 1000]))
def test_the_minimum_is_taken_label_by_label(first, second, size):
    v = fp.Vector(first, on=fp.Grid(dict.fromkeys("xy", range(size))))
    w = fp.Vector(second, on=fp.Grid(dict.fromkeys("xy", range(size)[::-1])))
    least = {x: min(first.get(x, 0), second.get(x, 0)) for x in first | second}
    assert dict(minimum(v, w).nonzero()) == {x: n for x, n in least.items() if n}


def test_the_carriers_must_be_equal():
    with pytest.raises(fp.CarrierError):
        minimum(fp.Vector({"a": 1}), fp.Vector({"b": 1}))
