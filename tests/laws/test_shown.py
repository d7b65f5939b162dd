"""Hypothesis shows a failing value as users would write it."""

import pkgutil
from importlib import import_module

import attrs
import pytest
from hypothesis import given, settings

import fiberprod as fp
from fiberprod.laws import strategies


def test_a_failing_example_has_its_labels():
    @settings(database=None, derandomize=True)
    @given(strategies.consistent_pairs(), strategies.kernels())
    def fails(case, k):
        raise ValueError

    with pytest.raises(ValueError) as caught:  # noqa: PT011
        fails()
    shown = "".join(caught.value.__notes__)
    assert "Surjection({'a1': 'm1'})" in shown
    assert "Dist({'b1': 1})" in shown
    assert "Kernel({'a1': " in shown


def test_every_value_with_a_repr_of_its_own_is_shown_by_it():
    modules = [import_module(x.name) for x in pkgutil.walk_packages(fp.__path__, "fiberprod.")]
    classes = {x for module in modules for x in vars(module).values() if isinstance(x, type)}
    written = [
        x
        for x in classes
        if attrs.has(x)
        and not x.__name__.startswith("_")
        and x.__repr__ is not object.__repr__
        and x.__repr__.__code__.co_filename.startswith(fp.__path__[0])
    ]
    assert fp.Dist in written
    assert [x for x in written if not hasattr(x, "_repr_pretty_")] == []
