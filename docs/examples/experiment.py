"""A formal experiment: what can imperfect tests tell about a disease that nobody observes?

Each test is a model on (sick, result), and the tests err independently, so together they are the
Markov combination over `sick`. Every answer below is exact, and about the whole parameter space.
"""

from functools import reduce

import fiberprod as fp

(r,) = fp.parameters("r")  # The prevalence.


def diagnostic(name):
    """A test that is positive with probability hit_NAME if sick, and false_NAME if not."""
    hit, false = fp.parameters(f"hit_{name} false_{name}")
    cells = [[(1 - r) * (1 - false), (1 - r) * false], [r * (1 - hit), r * hit]]
    inside = [(x > 0) & (x < 1) for x in (r, hit, false)]
    return fp.Model(cells, where=inside, on=fp.Grid({"sick": [0, 1], name: [0, 1]}))


def results(names):
    """The model of what is observed: the results, with `sick` summed out."""
    return reduce(fp.glue, map(diagnostic, names)).marginal(*names)


def show(point):
    return ", ".join(f"{name} = {value}" for name, value in point.items())


def main():
    two = results("ab")
    covariance = two[1, 1] * two[0, 0] - two[0, 1] * two[1, 0]
    print("The covariance of two results is", covariance)
    print("Conjecture: it is positive. Refuted at", show(two.space.counterexample(covariance > 0)))

    hit_a, false_a, hit_b, false_b = fp.parameters("hit_a false_a hit_b false_b")
    useful = two.restrict([hit_a > false_a, hit_b > false_b])
    print("It is, if both tests beat chance:", useful.space.implies(covariance > 0))

    print("\nHow many tests does it take to pin the parameters down?")
    for names in "a", "ab", "abc":
        model = results(names)
        free, seen = model.space.dimension, model.dimension
        print(f"  {len(names)}: {free} parameters, and results of dimension {seen}")

    print("\nWhich parameters explain the results of three tests?")
    three = results("abc")
    hits = {"hit_a": "9/10", "hit_b": "4/5", "hit_c": "3/4"}
    truth = three.at(hits, r="1/10", false_a="1/5", false_b="1/10", false_c="1/4")
    fitting = three.restrict([fp.equal(three[cell], mass) for cell, mass in truth.items()])
    # The list is complete: the truth, and its mirror image with sick and healthy swapped.
    for point in fitting.space.points():
        print(" ", show(point))


if __name__ == "__main__":
    main()
