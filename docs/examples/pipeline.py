"""A functional pipeline: from a marketing mix to renewals, through three teams' tables.

No team has the whole customer record. Each table becomes an arrow between distributions, and the
arrows compose. That assumes that each step depends on the one before it alone.
"""

from functools import reduce
from operator import rshift

import fiberprod as fp

LEVELS = {
    "channel": ["ad", "friend"],
    "plan": ["free", "pro"],
    "use": ["rare", "daily"],
    "outcome": ["leaves", "renews"],
}


def table(rows, columns, counts):
    return fp.Vector(counts, on=fp.Grid({x: LEVELS[x] for x in (rows, columns)})).normalize()


def step(joint):
    """The arrow from a distribution on a table's rows to the one on its columns."""
    row, column = map(joint.carrier.coordinate, joint.carrier.variables)
    star = fp.right_markov(fp.Map.identity(row.cod), row)  # It keeps the input's margin.
    return star.with_second(joint) >> fp.aggregate(star.pullback.snd >> column)


def main():
    marketing = table("channel", "plan", [[240, 60], [40, 60]])
    product = table("plan", "use", [[450, 150], [30, 120]])
    billing = table("use", "outcome", [[70, 30], [9, 81]])
    channel = marketing.carrier.coordinate("channel")

    funnel = reduce(rshift, map(step, [marketing, product, billing]))
    print("Half ads and half friends give", funnel(fp.Dist.uniform(channel.cod)), sep="\n")

    # The same arrow takes a model, and gives the answer for every mix at once.
    (ads,) = fp.parameters("ads")
    any_mix = fp.Model({"ad": ads, "friend": 1 - ads})
    print("\nRenewals for any share of ads:", funnel(any_mix)["renews"])

    try:
        step(marketing) >> step(billing)
    except fp.CarrierError as error:
        print("A missing stage is refused before any data flows:", type(error).__name__)

    # Gluing keeps every variable, so questions can run backwards too.
    joint = fp.glue(marketing, product, billing, margin="first")
    renewed = joint.given({"outcome": "renews"})
    print("Of those who renew, sent by a friend:", renewed.prob({"channel": "friend"}))

    outcome = joint.aggregate(joint.carrier.coordinate("outcome"))
    print(
        "The arrows and the joint agree exactly:", funnel(marketing.aggregate(channel)) == outcome
    )


if __name__ == "__main__":
    main()
