"""Group actions, against the definitions of section 6.1 read literally."""

import pickle
from itertools import permutations, product

import pytest

import fiberprod as fp

P = fp.Surjection({0: "a", 1: "a", 2: "b", 3: "b"})
Q = fp.Surjection({"z": "b", "x": "a", "y": "b", "w": "a"})
SQUARE = fp.Pullback(P, Q)


def symmetries(on):
    return [dict(zip(on, image, strict=True)) for image in permutations(on)]


def test_definition_31_remark_32_and_theorem_34_part_1():
    compatible = 0
    for a, b in product(symmetries(P.dom), symmetries(Q.dom)):
        first, second = fp.Action([a]), fp.Action([b])
        expected = all(P(a[i]) == Q(b[j]) for i, j in SQUARE)
        assert first.is_compatible(second, SQUARE) == expected
        if not expected:
            with pytest.raises(fp.InputValueError, match=r"not compatible.*Generator 0"):
                first.on_pullback(second, SQUARE)
            continue
        compatible += 1
        (on_base,), (on_pairs,) = (
            action.generators for action in (first.induced(P), first.on_pullback(second, SQUARE))
        )
        assert second.induced(Q) == first.induced(P)
        assert all(on_base(P(i)) == P(a[i]) for i in P.dom)
        assert dict(on_pairs.items()) == {(i, j): (a[i], b[j]) for i, j in SQUARE}
        assert on_pairs >> on_pairs.inverse == fp.Map.identity(SQUARE)
    assert compatible == 2 * 4 * 4


def test_generators_are_matched_by_label():
    action = fp.Action([{0: 1, 1: 0, 2: 2, 3: 3}, {3: 3, 2: 1, 1: 2, 0: 0}])
    assert [b(1) for b in action.generators] == [0, 2]
    assert (action.orbit(0), action.orbit(3)) == (fp.FinSet([0, 1, 2]), fp.FinSet([3]))
    assert eval(repr(action), {name: getattr(fp, name) for name in fp.__all__}) == action
    assert {pickle.loads(pickle.dumps(action))} == {action}


SWAP = fp.Action([{0: 1, 1: 0, 2: 2, 3: 3}])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fp.Action([]), "needs a generator"),
        (lambda: fp.Action({0: 1, 1: 0}), "list of generators"),
        (lambda: fp.Action(3), "Iterable"),
        (lambda: fp.Action([{0: 1, 1: 1}]), "one-to-one"),
        (lambda: fp.Action([{0: 1, 1: 2}]), "codomain"),
        (lambda: fp.Action([{0: 0}, {1: 1}]), "differ"),
        (lambda: SWAP.orbit(9), "9 is not in"),
        (lambda: SWAP.induced(Q), "differ"),
        (lambda: SWAP.induced(fp.Map({0: 0, 1: 1, 2: 1, 3: 1})), "splits the fiber of 1"),
        (lambda: SWAP.is_compatible(fp.Action(symmetries(Q.dom)), SQUARE), "1 and 24"),
        (lambda: SWAP.is_compatible(Q, SQUARE), "Action"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fp.FiberprodError, match=message):
        call()
