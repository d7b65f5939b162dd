"""The laws of a category hold for the library's morphisms, and can be checked on a user's."""

import attrs
import pytest

import fiberprod as fp
from fiberprod import laws
from fiberprod.laws import __main__ as command
from fiberprod.laws.catalogue.category import CATEGORIES

IDENTITIES, COMPOSITION = laws.suites["category"]
FEW = laws.Scope(denominator=2, cases=8)


@pytest.mark.parametrize("morphisms", CATEGORIES)
def test_the_library_has_four_categories(morphisms):
    assert isinstance(morphisms(laws.Source.simplest()), fp.Morphism)
    for law in IDENTITIES, COMPOSITION:
        assert laws.check(law, morphisms, scope=FEW).passed


def test_the_command_checks_all_four():
    jobs = [job for table in command.plan(["category"]).values() for job in table]
    assert len(jobs) == 2 * len(CATEGORIES) * 4


@attrs.frozen
class Scaling:
    """Multiplication by a number: a category with one object."""

    factor: object
    dom = cod = "the line"

    @classmethod
    def identity(cls, on):
        return cls(1)

    def __rshift__(self, other):
        return Scaling(self.factor * other.factor)


class Averaging(Scaling):
    def __rshift__(self, other):
        return Averaging((self.factor + other.factor) / 2)


@pytest.mark.parametrize("law", [IDENTITIES, COMPOSITION])
@pytest.mark.parametrize("by", ["sampling", "enumeration", "proof"])
def test_a_class_of_ones_own(law, by):
    assert isinstance(Scaling(2), fp.Morphism)
    assert laws.check(law, lambda some, dom=None: Scaling(some.number()), by=by).passed
    assert laws.check(law, lambda some, dom=None: Averaging(some.number()), by=by).refuted


def test_the_identity_arrow_changes_nothing():
    f, p = fp.Dist({"a": "1/3", "b": "2/3"}), fp.Map({"a": 0, "b": 0})
    assert fp.Arrow.identity(f.carrier)(f) == f
    for arrow in fp.aggregate(p) >> str, fp.markov(p, p).with_first(f):
        assert fp.Arrow.identity(arrow.dom) >> arrow == arrow == arrow >> arrow.identity(arrow.cod)
    with pytest.raises(fp.CarrierError, match="'a', 'b'"):
        fp.Arrow.identity(p.cod) >> fp.aggregate(p)
    with pytest.raises(fp.InputTypeError):
        p >> fp.aggregate(p)
