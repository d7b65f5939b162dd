"""Parameter spaces: the decision procedure, finite sets and dimensions."""

import itertools
import json
import math
import multiprocessing
import pickle
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from operator import and_, ge, gt, invert, or_

import pytest
import z3
from gmpy2 import mpq
from hypothesis import given as drawn
from hypothesis import strategies as st

from fiberprod import errors
from fiberprod.models.space import Space, simplex, solver, time_limit, worker
from fiberprod.scalars.symbolic import Algebraic, Constraint, RationalFunction, equal, parameters

a, b, c, t = parameters("a b c t")
SQUARE = Space([a >= 0, a <= 1, b >= 0, b <= 1])
ROUNDS = 120
ROOT = Algebraic.roots([-2, 0, 1])[1]


@pytest.fixture
def without_z3(monkeypatch):
    monkeypatch.setattr(solver, "solve", lambda system: pytest.fail(f"z3 was asked {system}"))


@pytest.mark.parametrize(
    ("where", "claim", "expected"),
    [
        (simplex("a b c"), equal(a * t + b * t, t - c * t), True),
        (simplex("a b c"), a + b <= 1, True),
        (simplex("a b c"), a + c > 0, False),
        (simplex("a b c"), equal(a, b), False),
        (SQUARE, a * b <= 1, True),
        (SQUARE, a * b < 2, True),
        (SQUARE, a / (a + b) <= 1, False),
        (SQUARE & equal(a / (a + b), a / (a + b)), a / (a + b) <= 1, True),
        (SQUARE, a * b <= b / 2, False),
        (SQUARE, equal(a, 0) | ~equal(a + b, 0), True),
        (SQUARE, (a >= 0) & (b < 1), False),
        ([t >= 0], 1 / t > 0, False),
        ([t >= 0], (t > 0) & (1 / t > 0), False),
        ([t >= 0], equal(t, 0) | (1 / t > 0), True),
        ([equal(t, 0)], 1 / t > 5, False),
        ([equal(t, 0)], ~(1 / t > 5), False),
        ([1 / t <= 1 / t + 1], ~equal(t, 0), True),
        ([equal(t**2, 2)], t > 0, False),
        ([equal(t**2, 2), t > 0], t > "1.41", True),
        ([equal(a * b, 1)], ~equal(a, 0), True),
        ([t > 1, t < 0], equal(a, 5), True),
        ([equal(t**2 + t + 1, 0)], equal(a, 5), True),
        ([], t**2 + 1 > 0, True),
    ],
)
def test_implications_that_need_no_solver(where, claim, expected, without_z3):
    space = Space(where, claim.parameters)
    assert space.implies(claim) is expected
    point = space.counterexample(claim)
    assert point is None if expected else point in space and not claim.holds(point)


def test_verdicts_agree_with_a_solver_that_is_asked_directly():
    draw, reals = random.Random(1), z3.Reals("a b c")

    def comparison():
        def side(x, y, z):
            forms = [x, y, z, 1 - x, 1 - x - y, x - y, x * y - z, 2 * x * x - 1, x * y + z * x - 1]
            forms += [x + y + z - 1, x * x + y * y, 2 - x - y * z, 1 - y, 1 + x]
            return math.prod(forms[i] for i in chosen)

        chosen = draw.choices(range(14), k=draw.choice([1, 1, 1, 2]))
        f, g = side(a, b, c), side(*reals)
        pairs = [(f >= 0, g >= 0), (f > 0, g > 0), (f <= 0, g <= 0), (equal(f, 0), g == 0)]
        return draw.choices([*pairs, (~equal(f, 0), g != 0)], [5, 2, 1, 2, 1])[0]

    def constraint():
        (f, g), (h, k) = comparison(), comparison()
        return (f | h, z3.Or(g, k)) if draw.random() < 0.2 else (f, g)

    for _ in range(ROUNDS):
        *given, (claim, formula) = [constraint() for _ in range(draw.randint(2, 6))]
        if draw.random() < 0.5:
            given += [(x >= 0, y >= 0) for x, y in zip((a, b, c), reals, strict=True)]
        space, oracle = Space([f for f, _ in given], "a b c"), z3.Tactic("qfnra-nlsat").solver()
        oracle.add(*(g for _, g in given), z3.Not(formula))
        point = space.counterexample(claim)
        assert (point is None) == (oracle.check() == z3.unsat), (space, claim)
        assert point is None or (point in space and not claim.holds(point)), (space, claim)
        assert space.is_finite == (space.dimension <= 0), space
        if space.is_finite:
            assert all(x in space for x in space.points())
            assert point is None or point in space.points()


@pytest.mark.parametrize(
    ("where", "points"),
    [
        ([equal(1 - 4 * t, 3 * t)], [[mpq(1, 7)]]),
        ([equal(t**2, 2)], [[-ROOT], [ROOT]]),
        ([SQUARE, equal(a**2 + b**2, 0)], [[0, 0]]),
        ([equal((a - 1) ** 2 + (a - b) ** 2, 0)], [[1, 1]]),
        ([SQUARE, a + b >= 2], [[1, 1]]),
        ([equal(a * (1 - a), 0), equal(b * (1 - b), 0)], [[0, 0], [0, 1], [1, 0], [1, 1]]),
        ([equal(a**2 + b**2, 4), equal(a**2, b**2), b > 0], [[-ROOT, ROOT], [ROOT, ROOT]]),
        ([equal(a**2 + b**2, 4), equal(a**2 + 2 * b**2, 6), a > b], [[ROOT, -ROOT]]),
        ([equal(a**2, 2), equal(b**2, 8), a > 0, b > 0], [[ROOT, 2 * ROOT]]),
        ([equal(a**2 + b**2, 1), equal((a - 2) ** 2 + b**2, 1)], [[1, 0]]),
        ([t > 0, t < 0], []),
        ([], [[]]),
    ],
)
def test_finite_spaces_list_their_points(where, points):
    space = Space(where)
    assert [list(point.values()) for point in space.points()] == points
    assert space.is_finite
    assert space.dimension == (0 if points else -1)
    assert (space.witness() in space.points()) == bool(points)


def test_two_binomial_models_meet_in_irrational_points(without_z3):
    def masses(n, x, classes):
        return [sum(math.comb(n, i) * x**i * (1 - x) ** (n - i) for i in k) for k in classes]

    first, second = masses(4, a, [[0, 3], [1, 4]]), masses(3, b, [[0, 2], [1]])
    space = Space([SQUARE, *map(equal, first, second)])
    points = space.points()
    assert any(isinstance(point["a"], Algebraic) for point in points)
    assert all(point in space for point in points)


@pytest.mark.parametrize(
    ("where", "dimension"),
    [
        ([simplex("a b c"), simplex("x y")], 3),
        ([SQUARE, equal(a * (1 - b), 0)], 1),
        ([SQUARE, equal(4 * a**2 + 4 * b**2, 3)], 1),
        ([SQUARE, equal(t * (1 - t), 0)], 2),
        ([SQUARE, equal(a * b, c * t)], 3),
        ([SQUARE, equal(a, 0) | equal(b, 0)], 1),
        ([a <= b, b <= c, c <= a], 1),
        ([equal(a**2 + b**2 + c**2, 3), equal(a**2 + 2 * b**2 + 4 * c**2, 6)], 1),
        ([equal(t**2, 2), a > t], 1),
        (Space([], "a b"), 2),
    ],
)
def test_dimension(where, dimension):
    space = Space(where)
    assert (space.dimension, space.is_finite) == (dimension, False)
    with pytest.raises(errors.InputValueError, match="infinitely many"):
        space.points()


def test_dimension_of_an_image():
    assert SQUARE.image_dimension([a * b, 1 - a * b]) == 1
    assert SQUARE.image_dimension([a + b, (a + b) ** 2 + 1, 1 / (a + b)]) == 1
    assert SQUARE.image_dimension([1, mpq(1, 2)]) == 0
    assert Space([SQUARE, equal(t * (1 - t), 0)]).image_dimension([t * a, (1 - t) * b]) == 1
    circle = Space(equal(a**2 + b**2, 3))
    assert (circle.image_dimension([a]), circle.image_dimension([a**2 + b**2])) == (1, 0)
    assert Space(equal(t, 0)).image_dimension([1 / t]) == -1
    w, *x = parameters("w x0 x1 x2 x3 x4 x5 x6 x7")
    rows = [[x[i], x[i + 1], 1 - x[i] - x[i + 1]] for i in (0, 2, 4, 6)]
    table = [
        w * rows[0][i] * rows[1][j] + (1 - w) * rows[2][i] * rows[3][j]
        for i, j in itertools.product(range(3), repeat=2)
    ]
    assert Space([], [w, *x]).image_dimension(table) == 7  # 3×3 tables of rank 2, not 8.


def test_a_tree_of_many_simplices(without_z3):
    paths, florets = {"e": RationalFunction.of(1)}, []
    for _ in range(5):
        edges = {v: parameters([f"{v}{i}" for i in range(3)]) for v in paths}
        florets += map(simplex, edges.values())
        paths = {str(x): paths[v] * x for v in paths for x in edges[v]}
    space, cells = Space(florets), list(paths.values())
    assert space.implies(equal(RationalFunction.sum(cells), 1))
    assert all(space.implies(cell >= 0) for cell in cells)
    assert space.counterexample(equal(cells[0], cells[-1])) in space
    assert space.dimension == space.image_dimension(cells) == 242


def test_a_point_is_checked():
    assert SQUARE.check({"b": 1, "a": "1/2"}) == {"a": mpq(1, 2), "b": 1}
    assert {"a": ROOT / 2, "b": 0} in SQUARE
    assert {"a": ROOT, "b": 0} not in SQUARE
    with pytest.raises(errors.InputValueError, match="a <= 1 fails at a = 2"):
        SQUARE.check({"a": 2, "b": 0})
    with pytest.raises(errors.UnknownLabelError, match="lacks 'b'"):
        SQUARE.check({"a": 0})
    with pytest.raises(errors.UnknownLabelError, match="'z' is not a parameter"):
        SQUARE.check({"a": 0, "b": 0, "z": 0})
    with pytest.raises(errors.InputTypeError, match=r"At 'a': the float 0\.5"):
        SQUARE.check({"a": 0.5, "b": 0})


def test_substitution_keeps_poles_that_cancel():
    assert Space(a / b >= 0).substitute({"a": t, "b": t}).implies(~equal(t, 0))
    assert Space(a * b >= 0).substitute({"a": t, "b": 1 / t}).implies(~equal(t, 0))
    assert Space(1 / a >= 0).substitute({"a": 0}).is_empty
    assert SQUARE.substitute({"a": "1/2"}) == Space([b <= 1, b >= 0])
    assert simplex("a b").rename({"a": "b", "b": "c"}) == simplex([b, c])


def test_spaces_are_values():
    space = Space([SQUARE, (a > b) | ~equal(a, "1/3")], "z")
    assert not space.is_empty
    saved = Space.from_data(json.loads(json.dumps(space.to_data())))
    rebuilt = eval(repr(space), {**globals(), "Space": Space})
    assert {space, saved, rebuilt, pickle.loads(pickle.dumps(space))} == {space}
    assert len(repr(simplex([f"x{i}" for i in range(500)]))) < 1000


@pytest.mark.parametrize(
    "call",
    [
        lambda: Space([a == b]),
        lambda: Space(True),
        lambda: Space("a >= 0"),
        lambda: SQUARE.implies(True),
        lambda: SQUARE.check([0, 0]),
        lambda: SQUARE.check({"a": t, "b": 0}),
        lambda: SQUARE.substitute({"z": 1}),
        lambda: SQUARE.image_dimension([t]),
        lambda: simplex(""),
        lambda: simplex([a + b]),
        lambda: Space.from_data([1]),
        lambda: time_limit("1").__enter__(),
        lambda: time_limit(math.nan).__enter__(),
        lambda: Space([equal(x * x, x) for x in parameters(map(str, range(40)))]).points(),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(errors.FiberprodError):
        call()


def test_a_hard_question_is_undecided_and_not_guessed():
    x = parameters([f"x{i}" for i in range(9)])
    squares = sum((x[i] * x[i - 1] - x[i - 3] ** 2 + x[i - 5] - 1) ** 2 for i in range(9))
    with time_limit(0.3), pytest.raises(errors.UndecidedError, match=r"0\.3 s"):
        Space().implies(squares >= 0)
    assert Space(Constraint.any([])).is_empty


def test_the_solver_gives_irrational_witnesses_in_one_field():
    space = Space([(a**2 - 2) ** 2 + (b**3 - 3) ** 2 + c**2 <= 0, a < 0])
    point = space.witness()
    assert (point["a"], point["b"] ** 3, point["c"]) == (-ROOT, 3, 0)
    assert space.points() == [point]


def test_points_that_the_first_linear_forms_confuse(without_z3):
    space = Space([equal(a**2 + b**2, 4), equal(a**4 + b**4, 8)])
    expected = [{"a": x, "b": y} for x in (-ROOT, ROOT) for y in (-ROOT, ROOT)]
    assert space.points() == expected


def test_a_dimension_without_a_certificate_is_undecided():
    sphere = a**2 + b**2 + c**2
    touching = Space([equal(sphere, 1), equal(sphere + c**2, 1)])  # They touch in a circle.
    with pytest.raises(errors.UndecidedError, match="between 0 and 1"):
        touching.image_dimension([a, b])
    with pytest.raises(errors.UndecidedError, match="certified"):
        touching.points()
    with time_limit(0), pytest.raises(errors.UndecidedError):
        simplex("a b").implies(a <= 1)


def test_ctrl_c_stops_a_hard_question():
    x = parameters([f"x{i}" for i in range(9)])
    squares = sum((x[i] * x[i - 1] - x[i - 3] ** 2 + x[i - 5] - 1) ** 2 for i in range(9))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    press = threading.Timer(0.7, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    try:
        press.start()
        with pytest.raises(KeyboardInterrupt):
            Space().implies(squares >= 0)
    finally:
        press.cancel()
        signal.signal(signal.SIGINT, previous)


SIDES = st.sampled_from([a, a - b, 1 / a, b / (1 - a), 1 / (a + b), (a - b) ** -2, a - a])
CLAIMS = st.recursive(
    st.builds(lambda f, g, relate: relate(f, g), SIDES, SIDES, st.sampled_from([equal, ge, gt])),
    lambda parts: st.builds(and_, parts, parts) | st.builds(or_, parts, parts) | parts.map(invert),
    max_leaves=4,
)


@drawn(CLAIMS, st.lists(st.tuples(*[st.integers(-1, 1)] * 2), min_size=1, max_size=3))
def test_implies_agrees_with_holds(claim, pairs):
    space = Space(Constraint.any(equal(a, x) & equal(b, y) for x, y in pairs))
    assert space.implies(claim) == all(claim.holds({a: x, b: y}) for x, y in pairs)


def root_by_z3(n):
    return Space([(a**2 - n) ** 2 + (b**3 - 3) ** 2 + c**2 <= 0, a < 0]).witness()["a"] ** 2 == n


def test_z3_is_stopped_if_it_does_not_look_at_the_clock(monkeypatch):
    assert root_by_z3(2)
    process, x = solver._Z3._process, parameters([f"x{i}" for i in range(9)])
    squares = sum((x[i] * x[i - 1] - x[i - 3] ** 2 + x[i - 5] - 1) ** 2 for i in range(9))
    ask = solver._Z3.ask
    with monkeypatch.context() as patch, time_limit(0.5):
        # z3 is told that it has an hour, so only the alarm can end the question.
        patch.setattr(worker, "GRACE_SECONDS", -3600)
        patch.setattr(solver._Z3, "ask", lambda *parts: ask(*parts[:-1], parts[-1] + 3600))
        with pytest.raises(errors.UndecidedError, match=r"0\.5 s"):
            Space().implies(squares >= 0)
    assert process.poll() is not None
    assert root_by_z3(3)


def test_threads_and_forks_get_their_own_answers():
    with ThreadPoolExecutor(3) as threads:
        assert all(threads.map(root_by_z3, [2, 3, 5]))
    with multiprocessing.Pool(2) as processes:
        assert all(processes.map(root_by_z3, [2, 3, 5, 6]))
    assert root_by_z3(7)
