"""What makes an operation a Markov combination.

Each law is about an operation shaped like `markov`: `star(p, q)(f, g)` is a vector on
`Pullback(p, q)`. The margins and conditional independence together admit only one.
"""

from collections.abc import Iterator

from fiberprod.combinations import markov
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.sets import Map, Pullback, associator, braiding, unitor


@law(about=markov)
def margins(some: Source, star: Operation) -> Iterator[Sides]:
    """The aggregates of f ⋆ g are f and g."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    joint, square = star(p, q)(f, g), Pullback(p, q)
    yield joint.aggregate(square.fst), f
    yield joint.aggregate(square.snd), g


@law(about=markov)
def commutativity(some: Source, star: Operation) -> Sides:
    """f ⋆ g is g ⋆ f, through the braiding."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    return star(p, q)(f, g).aggregate(braiding(p, q)), star(q, p)(g, f)


@law(about=markov)
def associativity(some: Source, star: Operation) -> Sides:
    """(f ⋆ g) ⋆ h is f ⋆ (g ⋆ h) over two bases, through the associator (section 4.1)."""
    p, q, r, s = some.zigzag()
    f, g, h = some.chain(p, q, r, s)
    left = star(Pullback(p, q).snd >> r, s)(star(p, q)(f, g), h)
    right = star(p, Pullback(r, s).fst >> q)(f, star(r, s)(g, h))
    return left.aggregate(associator(p, q, r, s)), right


@law(about=markov)
def unit(some: Source, star: Operation) -> Sides:
    """f ⋆ f_M is f, through the unitor."""
    p = some.surjection()
    (f,) = some.operands(p)
    return star(p, Map.identity(p.cod))(f, f.aggregate(p)).aggregate(unitor(p)), f


@law(about=markov)
def remarginalization(some: Source, star: Operation) -> Sides:
    """Combining the two aggregates of f ⋆ g gives it again (Remark 15)."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    joint, square = star(p, q)(f, g), Pullback(p, q)
    return star(p, q)(joint.aggregate(square.fst), joint.aggregate(square.snd)), joint


@law(about=markov)
def invariance(some: Source, star: Operation) -> Sides:
    """Permuting the entries of f and g compatibly permutes those of f ⋆ g."""
    p, q = some.cospan()
    a, b = some.symmetry(p, q)
    f, g = some.operands(p, q)
    square = Pullback(p, q)
    moved = star(p, q)(f, g).aggregate(square.map(a, b, into=square))
    return star(p, q)(f.aggregate(a), g.aggregate(b)), moved


@law(about=markov)
def conditional_independence(some: Source, star: Operation) -> Sides:
    """Every block of f ⋆ g has rank at most one."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    joint, square = star(p, q)(f, g), Pullback(p, q)
    corners = Pullback(square.base, square.base)
    x, y = corners.fst, corners.snd
    crossed = [square.lift(a >> square.fst, b >> square.snd) for a, b in [(x, y), (y, x)]]
    return joint.pull(x) * joint.pull(y), joint.pull(crossed[0]) * joint.pull(crossed[1])
