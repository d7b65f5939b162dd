"""An error on abstract values may be none on numbers, so a law that catches one is no theorem."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from gmpy2 import mpq
from toolz import excepts

import fiberprod as fp
from fiberprod import laws
from tests.laws.test_theorems import attempt, is_derived

# Each gives c on numbers, and 0 on abstract values.


def by_except(c):
    try:
        return mpq(c)
    except TypeError:
        return 0


def by_suppress(c):
    with suppress(Exception):
        return mpq(c)
    return 0


def by_finally(c):
    found = 0
    try:
        found = mpq(c)
    finally:
        return found  # noqa: B012


def in_another_library(c):
    return excepts(TypeError, mpq, lambda error: 0)(c)


def in_a_generator(c):
    return next(by_except(x) for x in [c])


def as_a_refusal(c):
    with suppress(fp.ZeroMassError):
        try:
            return mpq(c)
        except TypeError:
            raise fp.ZeroMassError("There is no number.") from None
    return 0


def after_an_import(c):
    with suppress(ImportError):
        __import__("fiberprod.nothing")
    return by_except(c)


def in_a_thread(c):
    with ThreadPoolExecutor(1) as pool:
        return 0 if pool.submit(mpq, c).exception() else c


def under_a_debugger(c):
    sys.settrace(lambda *event: None)
    return by_except(c)


@pytest.mark.parametrize(
    "convert",
    [
        by_except,
        by_suppress,
        by_finally,
        in_another_library,
        in_a_generator,
        as_a_refusal,
        after_an_import,
        in_a_thread,
        under_a_debugger,
    ],
)
def test_a_caught_error_makes_no_theorem(convert):
    tracer = sys.gettrace()
    assert convert(mpq(2)) == 2
    sys.settrace(tracer)
    assert not is_derived(lambda some: (convert(some.number()), 0))


def test_a_law_that_is_seldom_false_is_left_open_at_the_line_of_the_error():
    law = laws.law(lambda some: (by_except(some.number()) == mpq(1234, 5), False))
    reason = laws.check(law, by="theorem", scope=laws.Scope(cases=5)).reason
    assert "(`return mpq(c)`) an error that numbers may not raise is caught (TypeError)" in reason


def test_an_error_is_seen_in_a_cell_in_a_late_case_and_after_the_last_claim():
    def in_a_cell(some):
        v = some.vector(some.finset())
        return fp.Vector.from_function(v.carrier, lambda x: by_except(v[x])).total, 0

    def in_a_late_case(some):
        c = some.number()
        return by_except(c) if c else 0, 0

    def at_the_end(some):
        yield (c := some.number()), c
        with suppress(TypeError):
            yield mpq(c), 0

    assert not any(map(is_derived, [in_a_cell, in_a_late_case, at_the_end]))


def test_an_error_skips_no_case():
    def strict(c):
        if c:
            try:
                return mpq(c)
            except TypeError:
                raise fp.InputTypeError("That is no number.") from None
        return 0

    def assuming(some):
        c = some.number()
        some.assume(c == 0 or by_except(c))
        return 0 if c == 0 else 1, 0

    any_inputs = laws.Law(lambda some, convert: (convert(some.number()), 0), strict, "any")
    for law in any_inputs, laws.law(assuming):
        assert "is caught (TypeError)" in attempt(law).reason
        assert laws.check(law, by="enumeration").refuted


def test_loops_imports_and_caches_catch_nothing(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)

    def statement(some):
        __import__("colorsys")
        c, half = some.number(), fp.Dist({"a": "1/2", "b": "1/2"})
        some.assume(any(x for x in [True, False]))
        return 2 * half["a"] * c, half.total * c

    assert is_derived(statement)


def test_another_tracer_keeps_its_events_and_its_place():
    def statement(some):
        return (c := some.number()), c

    def tracer(frame, event, value):
        events.append(event)
        return tracer

    events, before = [], sys.gettrace()
    sys.settrace(mine := lambda f, *x: tracer(f, *x) if f.f_code is statement.__code__ else None)
    try:
        assert is_derived(statement)
        assert not is_derived(lambda some: (by_except(some.number()), 0))
        assert sys.gettrace() is mine
    finally:
        sys.settrace(before)
    assert events == ["call", "line", "return"]
