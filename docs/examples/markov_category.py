"""Three facts from Fritz, "A synthetic approach to Markov kernels" (arXiv:1908.07021)."""

import fiberprod as fp
from fiberprod import Kernel, laws


def paired(k, l):
    """Both kernels on copies of one input."""
    return Kernel.copy(k.dom) >> (k @ l)


# Bayes' inversion: the prior with the kernel, and the result with the dagger, are one joint.
@laws.law
def bayes(some):
    prior = some.dist(some.finset(), positive=True)
    k = some.kernel(prior.carrier, some.finset())
    back = k.dagger(prior)
    result = fp.Map.from_function(back.dom, lambda y: y, cod=k.cod)  # Those that can occur.
    forwards = paired(Kernel.identity(k.dom), k)
    return prior >> forwards, prior >> k >> paired(back, Kernel.from_map(result))


# Positivity: if k >> l is deterministic, its result is independent of the one in between.
@laws.law
def positivity(some):
    k = some.kernel(some.finset(), some.finset())
    l = some.kernel(k.cod, some.finset())
    some.assume((k >> l).is_deterministic)
    return k >> paired(l, Kernel.identity(k.cod)), paired(k >> l, k)


@laws.law
def without_the_hypothesis(some):
    first = some.kernel(some.finset(), some.finset())
    second = some.kernel(first.cod, some.finset())
    return first >> paired(second, Kernel.identity(first.cod)), paired(first >> second, first)


scope = laws.Scope(metacategories=2, fiber=2, denominator=2)
for law in bayes, positivity:
    print(law.name, "holds:", laws.check(law, by="enumeration", scope=scope).passed)
print(laws.check(without_the_hypothesis, by="enumeration", scope=scope))

# A statistic is sufficient if one kernel, free of the parameter, recovers the data from it.
(t,) = fp.parameters("t")
coin = fp.Model({0: 1 - t, 1: t})
tosses = coin @ coin @ coin
statistics = {
    "the number of heads": lambda tossed: sum(tossed[0]) + tossed[1],
    "the last toss": lambda tossed: tossed[1],
}
for name, function in statistics.items():
    statistic = Kernel.from_map(fp.Map.from_function(tosses.carrier, function))
    recover = statistic.dagger(tosses.at(t="1/2"))
    print(name, "is sufficient:", tosses >> statistic >> recover == tosses)
