"""One rule says what looks alike, at every entry point."""

import pickle

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel
from fiberprod.fusion import Fusion, fuse
from fiberprod.sets.lookalikes import difference, twins, twins_among
from fiberprod.staged import StagedTree


def survey(shared, own, levels=("n", "s")):
    return fp.Vector([4, 1, 1, 4], on=fp.Grid({shared: levels, own: [0, 1]})).normalize()


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("Oslo", "OSLO", "case"),
        ("No", "no", "case"),
        ("Straße", "STRASSE", "case"),
        ("18-24", "18 - 24", "spacing"),
        ("a", "a\t", "spacing"),
        ("", " ", "spacing"),
        ("18-24", "18–24", "the kind of dash or quote"),
        ("id", "\ufeffid", "invisible characters"),
        ("❤", "❤\ufe0f", "invisible characters"),
        ("Léon", "Le\u0301on", "Unicode form"),
        ("New", "Ｎew", "Unicode form"),
        ("a b", "a\xa0b", "Unicode form"),
        ("Agree", "agree. ", "spacing and a final stop and case"),
    ],
)
def test_what_looks_alike(first, second, cause):
    assert twins_among([first, 1, second]) == (first, second)
    assert difference(first, second).endswith(f"differ only in {cause}")


def test_what_does_not():
    codes = ["A", "a", "Aa", "aa", "X1", "x1", "AaBb", "aabb", "", ".", "..", "..."]
    assert twins_among([*codes, "1 1/2", "11/2", "1.5", "15", "-15", "Leon", "Léon"]) is None


def test_a_group_vouches_only_for_the_spellings_that_it_holds():
    assert twins([["age"], ["Age", "age"], ["Age"]]) is None
    assert twins([["Age", "age"], ["AGE"]]) == ("Age", "AGE")


@pytest.mark.parametrize("join", [fp.glue, fuse, lambda f, g: fp.glue(f, survey("y", "w"), g)])
def test_variables_that_look_alike(join):
    with pytest.raises(fp.InputValueError, match=r"'re\\u0301gion'.*Unicode form.*rename"):
        join(survey("région", "y"), survey("re\u0301gion", "z"))


def test_the_parts_of_one_value_may_have_such_variables():
    both = survey("age", "Age", [0, 1])
    assert DecomposableModel([["age"], ["Age"]]).fit(both).dist[0, 0] == mpq(1, 4)
    dropped = fuse(survey("a", "y"), survey("b", "z")).dropped
    fusion = Fusion(survey("age", "y"), survey("Age", "z"), dropped)  # As old files can hold.
    assert pickle.loads(pickle.dumps(fusion)).joint.prob({"y": 0, "z": 0}) == mpq(1, 4)


@pytest.mark.parametrize("drop", [False, True])
def test_fusion_drops_no_stratum_over_its_spelling(drop):
    f, g = survey("town", "y", ["Oslo", "Bodø"]), survey("town", "z", ["OSLO", "Bodø"])
    with pytest.raises(fp.CarrierError, match=r"'town'.*'Oslo' and 'OSLO'.*recode"):
        fuse(f, g, drop=drop)
    same = {"Oslo": 0, "OSLO": 0, "Bodø": 1}
    assert fuse(f, g, recode={"town": (same, same)}).joint.prob({"y": 0, "z": 0}) == mpq(17, 50)


@pytest.mark.parametrize("levels", [[0.0, 1.0], [False, True]])
def test_equal_labels_match_everywhere(levels):
    f, g = survey("grade", "y", levels), survey("grade", "z", [0, 1])
    assert fuse(f, g).joint == fp.glue(f, g)
    assert fp.glue(f, g).prob({"y": 0, "z": 0}) == mpq(17, 50)


F, G = survey("town", "y", ["Oslo", "Bergen"]), survey("town", "y", ["oslo", "Bergen"])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: F["oslo", 0],
        lambda: F.prob({"town": "oslo"}),
        lambda: F.marginal("Town"),
        lambda: fp.Dist({"Oslo": 1})["oslo"],
        lambda: fp.glue(F, G),
        lambda: F.kl_divergence(survey("Town", "y", ["Oslo", "Bergen"])),
        lambda: StagedTree.from_counts(F).fit(G),
        lambda: fuse(F, F, recode={"Town": ({}, {})}),
        lambda: fuse(F, F, recode={"town": ({"oslo": 0, "Bergen": 1},) * 2}),
    ],
)
def test_errors_show_a_lookalike(mistake):
    with pytest.raises(fp.FiberprodError, match=r"Note that .* differ only in case\.$"):
        mistake()
