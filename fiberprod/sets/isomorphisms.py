"""The canonical bijections between pullbacks. Each is a `lift`, so no weight can influence it."""

from fiberprod.sets.maps import Bijection, Map
from fiberprod.sets.pullback import Pullback
from fiberprod.text import require


def associator(p: Map, q: Map, r: Map, s: Map) -> Bijection:
    """((i, j), k) ↦ (i, (j, k)), for the zigzag I –p→ M ←q– J –r→ N ←s– K.

    >>> p = fp.Surjection({"a": 0, "b": 0})
    >>> associator(p, p, p, p)((("a", "b"), "a"))
    ('a', ('b', 'a'))
    """
    ij, jk = Pullback(p, q), Pullback(r, s)
    ij_k, i_jk = Pullback(ij.snd >> r, s), Pullback(p, jk.fst >> q)
    return Bijection(i_jk.lift(ij_k.fst >> ij.fst, jk.lift(ij_k.fst >> ij.snd, ij_k.snd)))


def braiding(p: Map, q: Map) -> Bijection:
    """(i, j) ↦ (j, i), from `Pullback(p, q)` to `Pullback(q, p)`.

    >>> braiding(fp.Surjection({"a": 0}), fp.Surjection({"x": 0}))(("a", "x"))
    ('x', 'a')
    """
    square = Pullback(p, q)
    return Bijection(Pullback(q, p).lift(square.snd, square.fst))


def unitor(p: Map) -> Bijection:
    """(i, p(i)) ↦ i, from the pullback of p along the identity of its codomain.

    >>> unitor(fp.Surjection({"a": 0, "b": 0}))(("b", 0))
    'b'
    """
    require(p, Map, "The argument of `unitor`")
    return Bijection(Pullback(p, Map.identity(p.cod)).lift(Map.identity(p.dom), p)).inverse
